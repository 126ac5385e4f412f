import type { Span } from "../text/edits";
import { maxBracketDepth, tooDeep } from "./limits";
import { endOfText, quoteOpening } from "./strings";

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
/** By character code. A loop over this is several times as fast as a call into a regular expression for each hit. */
const isSignificant = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(`()[]{}"'#\\:\r\n`.includes(String.fromCharCode(code))),
);
const [tab, space] = [0x09, 0x20];
const restOfLine = /[^\r\n]*/y;
const blankSpace = /\s*/y;
const closerOf: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };

/** Splits a file into logical lines, so that each is parsed alone and a half-typed one spoils no other. */
export function outlineOf(text: string): Outline {
  return new Scanner(text).scan();
}

/** The index after a line and, if it is a header, those indented under it. */
export function endOfBlock(lines: readonly Line[], index: number): number {
  const { header, indent } = lines[index] as Line;
  let end = index + 1;
  while (header && end < lines.length && (lines[end] as Line).indent > indent) end++;
  return end;
}

function closersFor(open: readonly string[]): string {
  return open.reduce((inner, bracket) => closerOf[bracket] + inner, "");
}

function nextSignificant(text: string, from: number): number {
  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < 128 && isSignificant[code]) return at;
  }
  return text.length;
}

class Scanner {
  private readonly lines: Line[] = [];
  private readonly comments: Span[] = [];
  private readonly open: string[] = [];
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
    const { text } = this;
    let start = offset;
    while (start > 0 && text.charCodeAt(start - 1) === space) start--;
    if (start === 0 || text.charCodeAt(start - 1) !== tab) return offset - start;
    while (text[start - 1] === " " || text[start - 1] === "\t") start--;
    let width = 0;
    for (let at = start; at < offset; at++) width += text[at] === "\t" ? 8 - (width % 8) : 1;
    return width;
  }

  private scanLine(indent: number): void {
    const { text } = this;
    const start = this.offset;
    headerKeyword.lastIndex = start;
    const keywords = headerKeyword.exec(text);
    const header = keywords?.[1] ?? keywords?.[2];
    const softHeader = keywords?.[3];
    const { open } = this;
    while (open.length > 0) open.pop();
    let openQuote = "";
    let codeEnd: number | undefined;
    let cut: Cut | undefined;

    for (let at = start; ; ) {
      const index = nextSignificant(text, at);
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
      } else if (open.length === 0) {
        this.endLine(start, indent, header, this.cutAt(codeEnd ?? index, index, openQuote));
        return;
      } else {
        const next = this.after(blankSpace, index);
        const givesUp = next >= text.length || this.after(statementOnly, next) > next;
        if (!cut && (givesUp || (!")]}#".includes(text[next] ?? "") && this.indentAt(next) <= indent))) {
          cut = this.cutAt(codeEnd ?? index, index, openQuote + closersFor(open));
        }
        if (givesUp && cut) {
          this.endLine(start, indent, header, cut);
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

  private endLine(start: number, indent: number, header: string | undefined, cut: Cut): void {
    let { end } = cut;
    while (end > start + 1 && " \t\f".includes(this.text[end - 1] ?? "x")) end--;
    this.lines.push({ start, end, indent, header, closers: cut.closers });
    if (cut.closers) this.isWhole = false;
    if (this.comments.length > cut.commentCount) this.comments.length = cut.commentCount;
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
