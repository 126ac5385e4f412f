/** Counted from 0, in UTF-16 units, as in LSP. */
export interface Position {
  readonly line: number;
  readonly character: number;
}

/** The lines of a text. LF, CRLF and a lone CR all end one, as they do for Python and for LSP. */
export class Lines {
  private readonly starts: number[] = [0];

  constructor(private readonly text: string) {
    const lineEnd = /\r\n?|\n/g;
    while (lineEnd.test(text)) this.starts.push(lineEnd.lastIndex);
  }

  get count(): number {
    return this.starts.length;
  }

  positionAt(offset: number): Position {
    let line = 0;
    let above = this.starts.length;
    while (above - line > 1) {
      const middle = (line + above) >>> 1;
      if (this.startOf(middle) <= offset) line = middle;
      else above = middle;
    }
    return { line, character: offset - this.startOf(line) };
  }

  /** Past the last line, the end of the text. */
  startOf(line: number): number {
    return this.starts[line] ?? this.text.length;
  }

  /** Without its line end. */
  textOf(line: number): string {
    return this.text.slice(this.startOf(line), this.startOf(line + 1)).replace(/[\r\n]+$/, "");
  }

  /** The line end to write near an offset: that line's own, or else the one above it. */
  endingAt(offset: number): string {
    const next = Math.min(this.positionAt(offset).line + 1, this.count - 1);
    const end = this.startOf(next);
    return /\r\n$|[\r\n]$/.exec(this.text.slice(Math.max(0, end - 2), end))?.[0] ?? "\n";
  }
}
