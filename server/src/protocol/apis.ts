import type { Range } from "vscode-languageserver";
import type { AtPosition, DocumentEdit, InDocument, WithProgress } from "./common";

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

export interface ApiRequests {
  "npukit/apiNames"(params: Partial<AtPosition>): { names: string[]; atCursor: string | undefined };
  "npukit/findTests"(params: WithProgress & { name: string; folder: string }): { uses: ApiUse[]; summary: string };
  /** Gives the path that is proposed for a new test file. */
  "npukit/proposeTest"(params: Partial<InDocument> & { names: string[] }): string;
  "npukit/createTest"(params: { names: string[]; path: string }): InDocument & WithBlanks;
  "npukit/addTest"(params: InDocument & { names: string[] }): DocumentEdit & WithBlanks;
}
