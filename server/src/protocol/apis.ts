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

/** A request that may run the user's PyTorch, in a trusted workspace. */
export interface AskingPython extends WithProgress {
  /** The Python extension's interpreter. */
  readonly editorPython?: string;
}

interface NewTests extends AskingPython {
  readonly names: string[];
  /** Accept a name that seems not to exist. */
  readonly force?: boolean;
}

interface WithRemarks {
  readonly remarks: string[];
}

export interface ApiRequests {
  "npukit/apiNames"(params: Partial<AtPosition>): { names: string[]; atCursor: string | undefined };
  "npukit/describeApi"(
    params: AskingPython & Partial<InDocument> & { name: string },
  ): WithRemarks & { name: string; markdown: string };
  "npukit/findTests"(params: AskingPython & Partial<InDocument> & { name: string; folder: string }): {
    uses: ApiUse[];
    summary: string;
  };
  /** Gives the path that is proposed for the tests: a new file, or the one that tests their module already. */
  "npukit/proposeTest"(params: Partial<InDocument> & { names: string[] }): { file: string; exists: boolean };
  "npukit/createTest"(params: NewTests & { path: string }): InDocument & WithBlanks & WithRemarks;
  "npukit/addTest"(params: NewTests & InDocument): DocumentEdit & WithBlanks & WithRemarks;
}
