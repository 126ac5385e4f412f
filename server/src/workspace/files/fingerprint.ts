import { createHash } from "node:crypto";
import { answerOf, type FileTree } from "../../semantic/files";
import { Reads } from "../../semantic/reads";
import { remembered } from "../../text/remembered";

/** What a check read of other files, with a digest for each answer: small, and fit for JSON and for another thread. */
export type Fingerprint = readonly (readonly [query: string, digest: string])[];

export function digestOf(text: string | undefined): string {
  return text === undefined ? "" : createHash("sha1").update(text).digest("base64");
}

export function fingerprintOf({ answers }: Reads<string>): Fingerprint {
  return [...answers].map(([query, answer]) => [query, digestOf(answer)]);
}

/** Tells which fingerprints a tree still has. It asks each query once, so make a new one when files have changed. */
export function fingerprintMatcher(tree: FileTree): (fingerprint: Fingerprint) => boolean {
  const ask = remembered((query: string) => digestOf(answerOf(tree, query)));
  return (fingerprint: Fingerprint): boolean => new Reads(new Map(fingerprint)).isValid(ask);
}
