import type { AskingPython } from "./apis";
import type { InDocument, WithProgress } from "./common";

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

export interface PortAnswer {
  /** Markdown. */
  readonly page: string;
  /** One line. */
  readonly summary: string;
  readonly needsAttention: boolean;
  readonly pushCommands: readonly string[];
  readonly drafts: readonly { readonly branch: string; readonly uri: string }[];
}

export interface SupportRequest extends AskingPython {
  readonly checkout: string;
  readonly name: string;
  /** With none, the kept logs decide. */
  readonly hardware: readonly string[];
  /** The documents with unsaved edits, which are not written over. */
  readonly unsaved: readonly string[];
}

/** What the author says of a branch's task, as `npukit pr` takes it. */
export interface TaskAnswers {
  readonly apis?: readonly string[];
  readonly issue?: string;
  readonly base?: string;
  readonly upstream?: string;
  /** Run the tests for an audit. */
  readonly audit?: boolean;
}

export interface ContributionRequests {
  /** Empty while HEAD is detached. */
  "npukit/branch"(params: { checkout: string }): string;
  "npukit/tableHardware"(params: object): string[];
  /** Gives Markdown. */
  "npukit/addSupport"(params: SupportRequest): string;
  /** The release branches to choose from. An earlier port has made the branch of one that `isPorted`. */
  "npukit/portChoices"(params: {
    checkout: string;
  }): { name: string; remote: string; isPorted: boolean; isMaintained: boolean }[];
  "npukit/port"(
    params: AskingPython & TaskAnswers & { checkout: string; targets: readonly string[]; verify?: boolean },
  ): PortAnswer;
  "npukit/checkouts"(params: Partial<InDocument>): Checkouts;
  /** The torch_npu checkout, if it has a patch for this file of PyTorch's and the file is still as released. */
  "npukit/unappliedPatch"(params: InDocument): string | null;
  "npukit/applyPatch"(params: PatchRequest): PatchAnswer;
  "npukit/exportPatch"(params: PatchRequest): PatchAnswer;
  /** Gives Markdown. */
  "npukit/patchStatus"(params: WithProgress & Required<Checkouts>): string;
  "npukit/draftPullRequest"(params: AskingPython & TaskAnswers & { checkout: string }): {
    text: string;
    note: string;
    blankMark: string;
  };
}
