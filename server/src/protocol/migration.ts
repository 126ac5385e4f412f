import type { Range } from "vscode-languageserver";
import type { AtPosition, DocumentEdit, InDocument, WithProgress } from "./common";

export interface Migration extends DocumentEdit {
  readonly text: string;
  /** After a verification, what the stand-in made of the changed tests. */
  readonly proof?: string | undefined;
  /** After a verification, the tests that it proved, each on its name in the migrated text. */
  readonly proved: readonly { readonly range: Range; readonly message: string }[];
  /** Ranges are in the migrated text. */
  readonly leftovers: readonly {
    readonly range: Range;
    readonly rule: string;
    readonly reason: string;
    /** The ordinary check of the migrated text reports it too. */
    readonly isFinding: boolean;
  }[];
}

export interface MigrationRequest extends InDocument, WithProgress {
  readonly strategy: "explicit" | "transfer";
  readonly moveTensors: boolean;
  /** Runs the file on the stand-in, which takes a trusted workspace. */
  readonly verify?: boolean;
  /** The Python extension's interpreter, for that. */
  readonly editorPython?: string | undefined;
}

export interface AdaptationRequest extends WithProgress, Pick<MigrationRequest, "verify" | "editorPython"> {
  readonly name: string;
  /** A PyTorch checkout. */
  readonly folder: string;
}

export interface Adaptation {
  /** What was done, or why nothing was. */
  readonly summary: string;
  /** The chosen test's file. Undefined if no test uses the API directly. */
  readonly uri?: string | undefined;
  /** The file need not be open, so its text on the disk stands in for a version. */
  readonly change?: { readonly before: string; readonly migration: Omit<Migration, "version"> } | undefined;
}

export interface MigrationRequests {
  "npukit/adapt"(params: AdaptationRequest): Adaptation;
  "npukit/addTransferImport"(params: InDocument): DocumentEdit;
  "npukit/moveTensors"(params: AtPosition): DocumentEdit;
  "npukit/migrate"(params: MigrationRequest): Migration;
}
