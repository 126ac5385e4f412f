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
  readonly findings: number;
  /** Why each file that could not be checked was not. */
  readonly refusals: readonly string[];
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
}

export type Params<M extends keyof Requests> = Parameters<Requests[M]>[0];
export type Result<M extends keyof Requests> = ReturnType<Requests[M]>;
