import type { DocumentEdit, InDocument, WithProgress } from "./common";

export interface FileStatus {
  readonly state: "transfer" | "no-transfer" | "not-a-test" | "off" | "failed";
  readonly detail: string;
}

export interface WorkspaceSummary {
  readonly files: number;
  /** Less hints, which the Problems panel does not list. */
  readonly findings: number;
  /** Why each file that could not be checked was not. */
  readonly refusals: readonly string[];
}

export interface CheckRequests {
  "npukit/status"(params: InDocument): FileStatus;
  "npukit/fixAll"(params: InDocument): DocumentEdit;
  /** Turns the `review` group on until the document is closed, and gives the number of its findings. */
  "npukit/review"(params: InDocument): number;
  "npukit/checkWorkspace"(params: WithProgress): WorkspaceSummary;
}
