import type { Range } from "vscode-languageserver";
import type { AtPosition, DocumentEdit, InDocument } from "./common";

export interface Migration extends DocumentEdit {
  readonly text: string;
  /** Ranges are in the migrated text. */
  readonly leftovers: readonly { readonly range: Range; readonly rule: string; readonly reason: string }[];
}

export interface MigrationRequests {
  "npukit/addTransferImport"(params: InDocument): DocumentEdit;
  "npukit/moveTensors"(params: AtPosition): DocumentEdit;
  "npukit/migrate"(params: InDocument & { strategy: "explicit" | "transfer"; moveTensors: boolean }): Migration;
}
