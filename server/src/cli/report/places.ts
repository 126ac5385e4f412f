import type { Span } from "../../text/edits";
import { Lines } from "../../text/lines";

/** Counted from 1, in UTF-16 units as in the editor; the end is excluded. */
export interface Place {
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

/** A text's lines as an editor shows them, which is without a BOM. */
export class Places {
  private readonly skipped: number;
  private readonly lines: Lines;

  constructor(text: string) {
    this.skipped = text.startsWith("\uFEFF") ? 1 : 0;
    this.lines = new Lines(text.slice(this.skipped));
  }

  of(span: Span): Place {
    const start = this.lines.positionAt(Math.max(0, span.start - this.skipped));
    const end = this.lines.positionAt(Math.max(0, span.end - this.skipped));
    return { line: start.line + 1, column: start.character + 1, endLine: end.line + 1, endColumn: end.character + 1 };
  }

  textOf(line: number): string {
    return this.lines.textOf(line - 1);
  }
}
