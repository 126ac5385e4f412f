import { maxBracketDepth } from "./limits";
import { endOfText, quoteOpening } from "./strings";

/**
 * Code with all that cannot change its syntax taken out: each name or chain of names is `a`, each constant `1`, each
 * string `"a"`, and what brackets hold is a shape of its own. Tests have few shapes, so tree-sitter has little to parse.
 */
export interface Shape {
  readonly code: string;
  /** For each position in `code`, and for its end, the offset in the text that it is of. */
  readonly offsets: readonly number[];
  /** By the position of their opening bracket in `code`. */
  readonly groups: readonly (Shape | undefined)[];
}

const keywords = `and as assert async await break class continue def del elif else except finally for from global if
  import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/);
const constants = ["True", "False", "None"];
/** By the code of their first letter. */
const reservedWords = Array.from({ length: 128 }, (_, code) =>
  [...keywords, ...constants].filter((word) => word.charCodeAt(0) === code),
);
const number = /(?:0[xob]\w+|\d[\d_]*(?:\.[\d_]*)?(?:e[+-]?\d+)?j?)(?![\w.])/iy;
const gap = /(?:[ \t\f\r\n]|\\[\r\n]|#[^\r\n]*)+/y;
const stringPrefix = /^(?:[rbuft]|[bft]r|r[bft])$/i;
/** Their outer brackets hold no expression. */
const hasOwnBrackets = /(?:async\s+)?(?:(?:from|def)\b|with[\s\\]*\()/y;

/** The line as it stands. */
export function literalShape(line: string): Shape {
  return { code: line, offsets: Array.from({ length: line.length + 1 }, (_, index) => index), groups: [] };
}

/** Undefined for a line that does not split cleanly into words, strings and brackets. */
export function shapeOf(text: string, start: number, end: number): Shape | undefined {
  hasOwnBrackets.lastIndex = start;
  const reader = new ShapeReader(text, start, end, 0, hasOwnBrackets.test(text));
  return reader.read(undefined) ? reader : undefined;
}

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

/** An ASCII letter or `_`. Other letters are kept as they are, for tree-sitter to judge. */
function isLetter(code: number): boolean {
  return ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a) || code === 0x5f;
}

function endOfWord(text: string, start: number): number {
  let end = start;
  while (end < text.length && (isLetter(text.charCodeAt(end)) || isDigit(text.charCodeAt(end)))) end++;
  return end;
}

function reservedWordAt(text: string, start: number, end: number): string | undefined {
  for (const word of reservedWords[text.charCodeAt(start)] ?? []) {
    if (word.length === end - start && text.startsWith(word, start)) return word;
  }
  return undefined;
}

/** Each method that reads says whether it could. */
class ShapeReader implements Shape {
  code = "";
  readonly offsets: number[] = [];
  readonly groups: (Shape | undefined)[] = [];
  private isInOwnBrackets = false;

  constructor(
    private readonly text: string,
    private at: number,
    private readonly end: number,
    private readonly depth: number,
    private readonly keepsBrackets: boolean,
  ) {}

  /** Reads through a closing bracket, or else to the end of the line. */
  read(closer: string | undefined): boolean {
    const { text } = this;
    if (closer) this.copyTo(this.at + 1);
    let isClosed = false;
    while (!isClosed && this.at < this.end) {
      const character = text.charAt(this.at);
      if (!this.readToken(character)) return false;
      isClosed = character === closer;
    }
    this.offsets.push(this.at);
    return closer ? isClosed : this.at === this.end;
  }

  private readToken(character: string): boolean {
    const code = character.charCodeAt(0);
    if (isLetter(code)) return this.readWord();
    if (isDigit(code)) return this.put("1", this.after(number));
    switch (character) {
      case " ":
        return this.put(" ", isLetter(this.text.charCodeAt(this.at + 1)) ? this.at + 1 : this.after(gap));
      case "(":
        return this.readGroup("(a)");
      case "[":
        return this.readGroup("[a]");
      case "{":
        return this.readGroup("{a}");
      case '"':
      case "'":
        return this.readString(this.at);
      case "\t":
      case "\f":
      case "\r":
      case "\n":
      case "\\":
      case "#":
        return this.put(" ", this.after(gap));
      case ")":
      case "]":
      case "}":
        this.isInOwnBrackets = false;
        return this.put(character, this.at + 1);
      case ";":
        // The next statement may be one with brackets of its own.
        return false;
      default:
        return this.put(character, this.at + 1);
    }
  }

  private readWord(): boolean {
    const { text, at } = this;
    let end = endOfWord(text, at);
    const reserved = reservedWordAt(text, at, end);
    const next = text.charAt(end);
    if (reserved) return constants.includes(reserved) && next !== "." ? this.put("1", end) : this.copyTo(end);
    if ((next === '"' || next === "'") && stringPrefix.test(text.slice(at, end))) return this.readString(end);
    while (text.charAt(end) === "." && isLetter(text.charCodeAt(end + 1))) {
      const start = end + 1;
      end = endOfWord(text, start);
      if (reservedWordAt(text, start, end)) return false;
    }
    return this.put("a", end);
  }

  private readString(quoteAt: number): boolean {
    const { text, at } = this;
    const quote = quoteOpening(text, quoteAt);
    const start = quoteAt + quote.length;
    const end = endOfText(text, start, quote);
    if (text.charAt(end) !== text.charAt(quoteAt)) return false;
    const hasFields = quoteAt > at && /^r?[ft][^{}]*[{}]/i.test(text.slice(at, end));
    if (hasFields) return this.copyTo(end + quote.length);
    this.code += '"a"';
    this.offsets.push(at, start, end);
    this.at = end + quote.length;
    return true;
  }

  private readGroup(placeholder: string): boolean {
    const closer = placeholder.charAt(2);
    if (this.keepsBrackets && !this.isInOwnBrackets) {
      this.isInOwnBrackets = true;
      return this.copyTo(this.at + 1);
    }
    if (this.text.charAt(this.at + 1) === closer) return this.copyTo(this.at + 2);
    const group = new ShapeReader(this.text, this.at, this.end, this.depth + 1, false);
    if (this.depth > maxBracketDepth || !group.read(closer)) return false;
    this.groups[this.code.length] = group;
    this.code += placeholder;
    this.offsets.push(this.at, this.at + 1, group.at - 1);
    this.at = group.at;
    return true;
  }

  private after(pattern: RegExp): number {
    pattern.lastIndex = this.at;
    return pattern.test(this.text) ? pattern.lastIndex : this.at;
  }

  private put(character: string, end: number): boolean {
    if (end === this.at) return false;
    this.code += character;
    this.offsets.push(this.at);
    this.at = end;
    return true;
  }

  private copyTo(end: number): boolean {
    while (this.at < end) this.put(this.text.charAt(this.at), this.at + 1);
    return true;
  }
}
