import type { Position, TextEdit } from "vscode-languageserver";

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
