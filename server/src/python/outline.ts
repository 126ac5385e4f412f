import type { Span } from "../text/edits";
import { maxBracketDepth, tooDeep } from "./limits";

/** A logical line, without its indentation and its last comment. A header ends before its colon. */
export interface Line extends Span {
  readonly indent: number;
  /** The keyword of a compound statement's header. */
  readonly header: string | undefined;
  /** Quotes and brackets that would close a half-typed line. */
  readonly closers: string;
}

export interface Outline {
  readonly lines: readonly Line[];
  readonly comments: readonly Span[];
  readonly isWhole: boolean;
}

/** Where a line would end, were its open bracket never closed. */
interface Cut {
  readonly end: number;
  readonly resume: number;
  readonly closers: string;
  readonly commentCount: number;
}

const headerKeyword =
  /(?:async[ \t]+)?(def|for|with)\b|(if|elif|else|while|try|except|finally|class)\b|(match|case)(?=[ \t]*[^\s:=.,])\b/y;
const statementOnly = /(?:def|class|return|import|with|while|try|raise|assert|del|pass|elif|except|finally)[\s:]/y;
const significant = /[()[\]{}"'#\\:\r\n]/g;
const restOfLine = /[^\r\n]*/y;
const blankSpace = /\s*/y;
const closerOf: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };
const stringStops: Readonly<Record<string, RegExp>> = {
  '"': /["\\\r\n]/g,
  "'": /['\\\r\n]/g,
  '"""': /\\|"(?="")/g,
  "'''": /\\|'(?='')/g,
};

/** Where a string's text stops: at its closing quote or, if it has none, at the end of its line or of the file. */
export function endOfText(text: string, start: number, quote: string): number {
  const stops = stringStops[quote] as RegExp;
  stops.lastIndex = start;
  while (stops.test(text)) {
    const stop = stops.lastIndex - 1;
    if (text[stop] !== "\\") return stop;
    stops.lastIndex += text.startsWith("\r\n", stop + 1) ? 2 : 1;
  }
  return text.length;
}

/** The quote that opens a string: its mark once, or three times. */
export function quoteOpening(text: string, at: number): string {
  if (text[at] === '"') return text[at + 1] === '"' && text[at + 2] === '"' ? '"""' : '"';
  return text[at + 1] === "'" && text[at + 2] === "'" ? "'''" : "'";
}

/** Splits a file into logical lines, so that each is parsed alone and a half-typed one spoils no other. */
export function outlineOf(text: string): Outline {
  return new Scanner(text).scan();
}

class Scanner {
  private readonly lines: Line[] = [];
  private readonly comments: Span[] = [];
  private isWhole = true;
  private offset = 0;

  constructor(private readonly text: string) {}

  scan(): Outline {
    while (this.skipToCode()) this.scanLine(this.indentAt(this.offset));
    return { lines: this.lines, comments: this.comments, isWhole: this.isWhole };
  }

  private after(pattern: RegExp, offset: number): number {
    pattern.lastIndex = offset;
    return pattern.test(this.text) ? pattern.lastIndex : offset;
  }

  private skipComment(start: number): number {
    const end = this.after(restOfLine, start);
    this.comments.push({ start, end });
    return end;
  }

  private skipToCode(): boolean {
    this.offset = this.after(blankSpace, this.offset);
    while (this.text[this.offset] === "#") this.offset = this.after(blankSpace, this.skipComment(this.offset));
    return this.offset < this.text.length;
  }

  /** As in Python, a tab goes to the next multiple of eight and a form feed starts the count again. */
  private indentAt(offset: number): number {
    let start = offset;
    while (this.text[start - 1] === " " || this.text[start - 1] === "\t") start--;
    let width = 0;
    for (let at = start; at < offset; at++) width += this.text[at] === "\t" ? 8 - (width % 8) : 1;
    return width;
  }

  private scanLine(indent: number): void {
    const { text } = this;
    const start = this.offset;
    headerKeyword.lastIndex = start;
    const keywords = headerKeyword.exec(text);
    const header = keywords?.[1] ?? keywords?.[2];
    const softHeader = keywords?.[3];
    const open: string[] = [];
    let openQuote = "";
    let codeEnd: number | undefined;
    let cut: Cut | undefined;

    for (let at = start; ; ) {
      significant.lastIndex = at;
      const index = significant.test(text) ? significant.lastIndex - 1 : text.length;
      const character = text[index] ?? "\n";
      at = index + 1;
      if (character === "(" || character === "[" || character === "{") {
        if (open.push(character) > maxBracketDepth) throw tooDeep("bracket");
      } else if (character === ")" || character === "]" || character === "}") open.pop();
      else if (character === '"' || character === "'") {
        const quote = quoteOpening(text, index);
        at = endOfText(text, index + quote.length, quote);
        openQuote = text[at] === character ? "" : quote;
        if (!openQuote) at += quote.length;
      } else if (character === "\\") at += text.startsWith("\r\n", at) ? 2 : 1;
      else if (character === "#") {
        codeEnd = index;
        at = this.skipComment(index);
      } else if (character === ":") {
        if (!keywords || open.length > 0 || text[at] === "=" || this.endsLambda(start, index)) continue;
        this.lines.push({ start, end: index, indent, header: header ?? softHeader, closers: "" });
        this.scanInlineBlock(at, indent);
        return;
      } else {
        const next = this.after(blankSpace, index);
        const givesUp = open.length === 0 || next >= text.length || this.after(statementOnly, next) > next;
        if (!cut && (givesUp || (!")]}#".includes(text[next] ?? "") && this.indentAt(next) <= indent))) {
          const closers = open.reduce((inner, bracket) => closerOf[bracket] + inner, "");
          cut = this.cutAt(codeEnd ?? index, index, openQuote + closers);
        }
        if (givesUp) {
          const chosen = open.length > 0 && cut ? cut : this.cutAt(codeEnd ?? index, index, openQuote);
          this.endLine({ start, indent, header }, chosen);
          return;
        }
        at = next;
        openQuote = "";
        codeEnd = undefined;
      }
    }
  }

  private cutAt(end: number, resume: number, closers: string): Cut {
    return { end, resume, closers, commentCount: this.comments.length };
  }

  private endLine({ start, indent, header }: Pick<Line, "start" | "indent" | "header">, cut: Cut): void {
    let { end } = cut;
    while (end > start + 1 && " \t\f".includes(this.text[end - 1] ?? "x")) end--;
    this.lines.push({ start, end, indent, header, closers: cut.closers });
    if (cut.closers) this.isWhole = false;
    this.comments.length = cut.commentCount;
    this.offset = cut.resume;
  }

  /** In `if a: b`, `b` is a line of its own, one step further in. */
  private scanInlineBlock(offset: number, indent: number): void {
    this.offset = offset;
    while (" \t\f".includes(this.text[this.offset] ?? "x")) this.offset++;
    const endsHere = "#\r\n".includes(this.text[this.offset] ?? "\n");
    if (!endsHere && this.after(headerKeyword, this.offset) === this.offset) this.scanLine(indent + 1);
  }

  private endsLambda(lineStart: number, colon: number): boolean {
    return /\blambda\b[^:"'()]*$/.test(this.text.slice(Math.max(lineStart, colon - 200), colon));
  }
}
