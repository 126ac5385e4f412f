import type { Range } from "vscode-languageserver";
import type { InDocument } from "./common";

export interface TestNode {
  readonly name: string;
  readonly range: Range;
}

/** The functions that pytest collects are in one with no name. */
export interface TestClassNode extends TestNode {
  readonly tests: readonly TestNode[];
}

/** A test method, or with no `test` its whole class. */
export interface TestName {
  readonly className: string;
  readonly test?: string;
}

export interface TestOutcome {
  /** Undefined for what befell the file as a whole. */
  readonly name: Required<TestName> | undefined;
  readonly status: "passed" | "failed" | "errored" | "skipped";
  /** Its failures, or why it was skipped. Lines count from 0. */
  readonly notes: readonly { readonly text: string; readonly line?: number }[];
  /** What to show beside it, with the environment's name. */
  readonly label?: string;
}

/** A test may get several outcomes in a run, and each failure comes once. */
export type RunEvent =
  | { readonly output: string }
  | { readonly outcome: TestOutcome }
  /** Slow work has begun, which lasts until the next event. */
  | { readonly preparing: string }
  /** What a dry run lacks, and how to install it. */
  | { readonly obstacle: string };

export interface RunRequest extends InDocument {
  /** Empty for the whole file. */
  readonly tests: readonly TestName[];
  /** Empty for all. */
  readonly environments: readonly string[];
  /** On the stand-in, and in no environment. */
  readonly dryRun?: boolean;
  /** The Python extension's interpreter, for a dry run. */
  readonly editorPython?: string;
  /** Each RunEvent is sent to this token with `$/progress`. */
  readonly partialResultToken: string;
}

export interface RunRequests {
  /** Gives the URIs of the workspace's files that seem to hold tests. */
  "npukit/testFiles"(params: object): string[];
  "npukit/tests"(params: InDocument): TestClassNode[];
  "npukit/environments"(params: object): string[];
  /** Gives the table of release by result, in Markdown. */
  "npukit/run"(params: RunRequest): string;
}
