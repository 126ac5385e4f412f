import { createHash } from "node:crypto";
import { answerOf, type FileTree } from "../../semantic/files";
import { Reads } from "../../semantic/reads";
import { remembered } from "../../text/remembered";

/** What a check read of other files, with a digest for each answer: small, and fit for JSON and for another thread. */
export type Fingerprint = readonly (readonly [question: string, digest: string])[];

export function digestOf(text: string | undefined): string {
  return text === undefined ? "" : createHash("sha1").update(text).digest("base64");
}

export function fingerprintOf({ answers }: Reads<string>): Fingerprint {
  return [...answers].map(([question, answer]) => [question, digestOf(answer)]);
}

/** Tells which fingerprints a tree still has. It asks each question once, so make a new one when files have changed. */
export function fingerprintMatcher(tree: FileTree): (fingerprint: Fingerprint) => boolean {
  const ask = remembered((question: string) => digestOf(answerOf(tree, question)));
  return (fingerprint: Fingerprint): boolean => new Reads(new Map(fingerprint)).stand(ask);
}
