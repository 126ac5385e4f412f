import { createHash } from "node:crypto";
import { answerOf, type FileTree, type RecordingTree } from "../../semantic/files";
import { remembered } from "../../text/remembered";

/** What a check asked of other files, and a digest of the answers: fit for JSON and for another thread. */
export interface Fingerprint {
  readonly queries: readonly string[];
  readonly digest: string;
}

export function digestOf(text: string | undefined): string {
  return text === undefined ? "" : createHash("sha1").update(text).digest("base64");
}

/** Takes and compares fingerprints on a tree that does not change. It asks each query once. */
export class Fingerprints {
  private readonly answerTo: (query: string) => string;

  constructor(tree: FileTree) {
    this.answerTo = remembered((query: string) => digestOf(answerOf(tree, query)));
  }

  of({ reads }: RecordingTree): Fingerprint {
    const queries = [...reads.answers.keys()];
    return { queries, digest: this.digestFor(queries) };
  }

  isValid({ queries, digest }: Fingerprint): boolean {
    return digest === this.digestFor(queries);
  }

  private digestFor(queries: readonly string[]): string {
    return queries.length === 0 ? "" : digestOf(queries.map(this.answerTo).join());
  }
}
