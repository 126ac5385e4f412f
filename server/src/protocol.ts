import type { Position, Range, TextEdit } from "vscode-languageserver";

// What the extension and its server say to each other beyond LSP. Every text is in the display language,
// and a request that the user can mend fails with a message that is fit to show.

export interface InitializationOptions {
  /** False in a workspace where no program may be run. */
  readonly trusted?: boolean;
}

/** The command behind the last quick fix. Its argument is the document's URI. */
export const turnOffCommand = "npukit.turnOff";

export interface InDocument {
  readonly uri: string;
}

export interface AtPosition extends InDocument {
  readonly position: Position;
}

/** Names the text that a code action or an edit was made for. */
export interface DocumentVersion extends InDocument {
  readonly version: number;
}

export interface DocumentEdit extends DocumentVersion {
  readonly edits: TextEdit[];
}

/** A long request reports to this token with `$/progress`, and can be cancelled. */
export interface WithProgress {
  readonly workDoneToken?: string;
}

export interface FileStatus {
  readonly state: "transfer" | "no-transfer" | "not-a-test" | "off" | "failed";
  readonly detail: string;
}

export interface Migration extends DocumentEdit {
  readonly text: string;
  /** Ranges are in the migrated text. */
  readonly leftovers: readonly { readonly range: Range; readonly rule: string; readonly reason: string }[];
}

export interface WorkspaceSummary {
  readonly files: number;
  /** Less hints, which the Problems panel does not list. */
  readonly findings: number;
  /** Why each file that could not be checked was not. */
  readonly refusals: readonly string[];
}

/** The folders that the configuration names or the workspace holds. The user is asked for one that is missing. */
export interface Checkouts {
  /** torch_npu's. */
  readonly checkout?: string;
  /** PyTorch's. */
  readonly upstream?: string;
}

export interface PatchRequest extends InDocument {
  readonly checkout: string;
  /** Go on even if work is lost. */
  readonly force: boolean;
}

export type PatchAnswer = { readonly message: string; readonly patchUri: string } | { readonly wouldLose: string };

export interface ApiUse extends InDocument {
  readonly range: Range;
  readonly test: string | undefined;
  readonly evidence: string;
  readonly code: string;
}

/** A range of a scaffold, once it is written, and the same text as a snippet with a tab stop on each blank. */
export interface WithBlanks {
  readonly range: Range;
  readonly snippet: string;
}

export interface TestNode {
  readonly name: string;
  readonly range: Range;
}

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
}

export type RunEvent = { readonly output: string } | { readonly outcome: TestOutcome };

export interface RunRequest extends InDocument {
  /** Empty for the whole file. */
  readonly tests: readonly TestName[];
  /** Empty for all. */
  readonly environments: readonly string[];
  /** Each RunEvent is sent to this token with `$/progress`. */
  readonly partialResultToken: string;
}

export interface Requests {
  "npukit/status"(params: InDocument): FileStatus;
  "npukit/fixAll"(params: InDocument): DocumentEdit;
  "npukit/addTransferImport"(params: InDocument): DocumentEdit;
  "npukit/moveTensors"(params: AtPosition): DocumentEdit;
  "npukit/migrate"(params: InDocument & { strategy: "explicit" | "transfer"; moveTensors: boolean }): Migration;
  /** Turns the `review` group on until the document is closed, and gives the number of its findings. */
  "npukit/review"(params: InDocument): number;
  "npukit/checkWorkspace"(params: WithProgress): WorkspaceSummary;

  "npukit/apiNames"(params: Partial<AtPosition>): { names: string[]; atCursor: string | undefined };
  "npukit/findTests"(params: WithProgress & { name: string; folder: string }): { uses: ApiUse[]; summary: string };
  /** Gives the path that is proposed for a new test file. */
  "npukit/proposeTest"(params: Partial<InDocument> & { names: string[] }): string;
  "npukit/createTest"(params: { names: string[]; path: string }): InDocument & WithBlanks;
  "npukit/addTest"(params: InDocument & { names: string[] }): DocumentEdit & WithBlanks;

  "npukit/checkouts"(params: Partial<InDocument>): Checkouts;
  "npukit/applyPatch"(params: PatchRequest): PatchAnswer;
  "npukit/exportPatch"(params: PatchRequest): PatchAnswer;
  /** Gives Markdown. */
  "npukit/patchStatus"(params: WithProgress & Required<Checkouts>): string;
  "npukit/draftPullRequest"(params: { checkout: string; base: string | undefined }): {
    text: string;
    note: string;
    blankMark: string;
  };

  /** Gives the URIs of the workspace's files that seem to hold tests. */
  "npukit/testFiles"(params: object): string[];
  "npukit/tests"(params: InDocument): TestClassNode[];
  "npukit/environments"(params: object): string[];
  /** Gives the table of release by result, in Markdown. */
  "npukit/run"(params: RunRequest): string;
}

export type Params<M extends keyof Requests> = Parameters<Requests[M]>[0];
export type Result<M extends keyof Requests> = ReturnType<Requests[M]>;
