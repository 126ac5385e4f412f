import { maxBracketDepth } from "./limits";
import { endOfText, quoteOpening } from "./outline";

/**
 * Code with all that cannot change its syntax taken out: each name is `a`, each number `1`, each string `"a"`, and
 * what brackets hold is a shape of its own. A test suite has few shapes, so tree-sitter has little to parse.
 */
export interface Shape {
  readonly text: string;
  /** For each position in `text`, and for its end, the position in the line. */
  readonly offsets: readonly number[];
  /** By the position of their opening bracket in `text`. */
  readonly groups: ReadonlyMap<number, Shape> | undefined;
}

const keyword =
  /(?:True|False|None|and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield)\b/y;
const word = /\w+/y;
const number = /(?:0[xob]\w+|\d[\d_]*\.?[\d_]*(?:e[+-]?\d+)?j?)(?![\w.])/iy;
const gap = /(?:[ \t\f\r\n]|\\[\r\n]|#[^\r\n]*)+/y;
const stringPrefix = /^(?:[rbuft]|[bft]r|r[bft])$/i;
/** Their outer brackets hold no expression. */
const hasOwnBrackets = /^(?:from|def|async|with)\b/;
const closerOf: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };

/** The line as it stands. */
export function literalShape(line: string): Shape {
  return { text: line, offsets: Array.from({ length: line.length + 1 }, (_, index) => index), groups: undefined };
}

/** Undefined for a line that does not split cleanly into words, strings and brackets. */
export function shapeOf(line: string): Shape | undefined {
  const reader = new ShapeReader(line, 0, 0, hasOwnBrackets.test(line));
  return reader.read(undefined) ? reader : undefined;
}

class ShapeReader implements Shape {
  text = "";
  readonly offsets: number[] = [];
  groups: Map<number, Shape> | undefined = undefined;

  constructor(
    private readonly line: string,
    private at: number,
    private readonly depth: number,
    private readonly keepsBrackets: boolean,
  ) {}

  /** Reads through a closing bracket, or else to the end of the line. */
  read(closer: string | undefined): boolean {
    const { line } = this;
    if (closer) this.copyTo(this.at + 1);
    while (this.at < line.length) {
      const character = line[this.at] as string;
      if (!this.readToken(character)) return false;
      if (character !== closer) continue;
      this.offsets.push(this.at);
      return true;
    }
    this.offsets.push(this.at);
    return closer === undefined;
  }

  private readToken(character: string): boolean {
    switch (character) {
      case "(":
      case "[":
      case "{":
        return this.keepsBrackets ? this.copyTo(this.at + 1) : this.readGroup(character);
      case '"':
      case "'":
        return this.readString(this.at);
      case " ":
      case "\t":
      case "\f":
      case "\r":
      case "\n":
      case "\\":
      case "#":
        return this.put(" ", this.after(gap));
    }
    const code = character.charCodeAt(0);
    if (code >= 0x30 && code <= 0x39) return this.put("1", this.after(number));
    const isLetter = (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;
    return isLetter || character === "_" ? this.readWord() : this.copyTo(this.at + 1);
  }

  private readWord(): boolean {
    const { line, at } = this;
    const end = this.after(word);
    if (this.after(keyword) === end) return this.copyTo(end);
    const isPrefix = (line[end] === '"' || line[end] === "'") && stringPrefix.test(line.slice(at, end));
    return isPrefix ? this.readString(end) : this.put("a", end);
  }

  private readString(quoteAt: number): boolean {
    const { line, at } = this;
    const quote = quoteOpening(line, quoteAt);
    const start = quoteAt + quote.length;
    const end = endOfText(line, start, quote);
    if (line[end] !== line[quoteAt]) return false;
    const hasFields = quoteAt > at && /^r?[ft][^{}]*[{}]/i.test(line.slice(at, end));
    if (hasFields) return this.copyTo(end + quote.length);
    this.text += '"a"';
    this.offsets.push(at, start, end);
    this.at = end + quote.length;
    return true;
  }

  private readGroup(opener: string): boolean {
    const closer = closerOf[opener];
    if (this.line[this.at + 1] === closer) return this.copyTo(this.at + 2);
    const group = new ShapeReader(this.line, this.at, this.depth + 1, false);
    if (this.depth > maxBracketDepth || !group.read(closer)) return false;
    this.groups ??= new Map();
    this.groups.set(this.text.length, group);
    this.text += `${opener}a${closer}`;
    this.offsets.push(this.at, this.at + 1, group.at - 1);
    this.at = group.at;
    return true;
  }

  private after(pattern: RegExp): number {
    pattern.lastIndex = this.at;
    return pattern.test(this.line) ? pattern.lastIndex : this.at;
  }

  private put(character: string, end: number): boolean {
    if (end === this.at) return false;
    this.text += character;
    this.offsets.push(this.at);
    this.at = end;
    return true;
  }

  private copyTo(end: number): boolean {
    while (this.at < end) this.put(this.line[this.at] as string, this.at + 1);
    return true;
  }
}
