import type { Range } from "vscode-languageserver";
import type { InDocument } from "./common";

export interface TestNode {
  readonly name: string;
  readonly range: Range;
  /** Why torch_npu's CI would never run it. */
  readonly neverRuns?: string;
}

/** The functions that pytest collects are in one with no name. A nested class is named `Outer.Inner`. */
export interface TestClassNode extends TestNode {
  readonly tests: readonly TestNode[];
  /** False if the file's runner does not look for these tests, so that they cannot be asked for. */
  readonly isCollected: boolean;
}

/** A test method, or with no `test` its whole class. */
export interface TestName {
  readonly className: string;
  readonly test?: string;
  /** One of the tests that are generated from the method, by the name that it runs under. */
  readonly generated?: string;
}

export interface TestOutcome {
  /** Undefined for what befell the file as a whole. */
  readonly name: TestName | undefined;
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
  /** What this machine's Python lacks, and the cure. No test has an outcome then. */
  | { readonly obstacle: string };

export interface RunRequest extends InDocument {
  /** Empty for the whole file. */
  readonly tests: readonly TestName[];
  /** Empty for all. */
  readonly environments: readonly string[];
  /** On the stand-in, and in no environment. */
  readonly dryRun?: boolean;
  /** The Python extension's interpreter, for a dry run and for a run with no environment. */
  readonly editorPython?: string;
  /** For a dry run under the debugger: where the adapter waits, and the folder that holds debugpy. */
  readonly debug?: { readonly port: number; readonly library: string };
  /** Each RunEvent is sent to this token with `$/progress`. */
  readonly partialResultToken: string;
}

export interface RunRequests {
  /** Gives the URIs of the workspace's files that seem to hold tests. */
  "npukit/testFiles"(params: object): string[];
  "npukit/tests"(params: InDocument): TestClassNode[];
  /** `prefersDryRun` if none is configured, and this machine has no NPU. */
  "npukit/environments"(params: object): { names: string[]; prefersDryRun: boolean };
  /** The Python of a dry run, and the folder that holds debugpy: its own, or else `bundled`. */
  "npukit/debugger"(params: InDocument & { editorPython?: string; bundled?: string }): {
    python: string;
    library: string;
  };
  /** Gives the table of release by result, in Markdown. */
  "npukit/run"(params: RunRequest): string;
}
