import type { Span } from "../text/edits";
import type { Arm, ClassDefinition, Compound, Expression, FunctionDefinition, Module, Node, Statement } from "./ast";
import { LazyFunction } from "./lazy-function";
import { maxBlockDepth, tooDeep } from "./limits";
import { parseLine } from "./line";
import { endOfBlock, type Line, outlineOf } from "./outline";
import { forEachChild } from "./walk";

const laterArms: Readonly<Record<Compound["kind"], readonly string[]>> = {
  if: ["elif", "else"],
  while: ["else"],
  for: ["else"],
  try: ["except", "else", "finally"],
};

/** With the star of `except*`. */
const afterKeyword = /[\s\\*]*/y;

/** Until `adopt` sets it. */
const parent = undefined;

/**
 * Never fails on bad syntax: a line that is not Python becomes an `unfinished` statement. The nodes' offsets start at
 * `base`, which keeps those of an imported file apart from the checked file's.
 */
export function parseModule(text: string, base = 0): Module {
  const { lines, comments, isWhole } = outlineOf(text);
  const body: Statement[] = [];
  const module: Module = {
    kind: "module",
    start: base,
    end: base + text.length,
    parent,
    text,
    body,
    lines,
    comments,
    isWhole,
  };
  for (const statement of new BlockReader(module).block(0, lines.length, 0)) body.push(statement);
  return adopt(module);
}

function setParent(child: Node, owner: Node): void {
  child.parent = owner;
}

function adopt<T extends Node>(node: T): T {
  forEachChild(node, setParent);
  return node;
}

/** A logical line and the lines indented under it, as indexes into the outline. */
interface Section {
  readonly line: Line;
  readonly from: number;
  readonly to: number;
  /** As a node has them. */
  readonly start: number;
  readonly end: number;
  readonly depth: number;
}

class BlockReader {
  constructor(private readonly module: Module) {}

  block(from: number, to: number, depth: number): Statement[] {
    const pending = this.sections(from, to, depth).reverse();
    const statements: Statement[] = [];
    let decorators: Line[] = [];
    for (let section = pending.pop(); section; section = pending.pop()) {
      const { line } = section;
      if (this.module.text[line.start] === "@") {
        decorators.push(line);
        continue;
      }
      if (line.header) statements.push(this.compound(section, pending, decorators));
      else for (const statement of this.parse(line, line.closers)) statements.push(statement);
      decorators = [];
    }
    return statements;
  }

  private sections(from: number, to: number, depth: number): Section[] {
    if (depth > maxBlockDepth) throw tooDeep("block");
    const sections: Section[] = [];
    for (let index = from; index < to; ) {
      const section = this.sectionAt(index, depth);
      sections.push(section);
      index = section.to;
    }
    return sections;
  }

  private sectionAt(index: number, depth: number): Section {
    const { lines, start: base } = this.module;
    const line = lines[index] as Line;
    const to = endOfBlock(lines, index);
    return { line, from: index + 1, to, start: base + line.start, end: base + (lines[to - 1] as Line).end, depth };
  }

  private parse(span: Span, completion: string): Statement[] {
    return parseLine(this.module.text, span, completion, this.module.start);
  }

  private bodyOf({ from, to, depth }: Section): Statement[] {
    return this.block(from, to, depth + 1);
  }

  private parseHeader({ start, end, closers }: Line): Statement | undefined {
    const hasColon = this.module.text[end] === ":";
    return this.parse({ start, end: hasColon ? end + 1 : end }, hasColon ? "" : `${closers}:`)[0];
  }

  /** What follows a line's keyword or `@`. */
  private expressionAfter(line: Line, keyword: string): Expression | undefined {
    afterKeyword.lastIndex = line.start + keyword.length;
    const start = afterKeyword.test(this.module.text) ? afterKeyword.lastIndex : line.end;
    const statement = start < line.end ? this.parse({ start, end: line.end }, line.closers)[0] : undefined;
    if (!statement || statement.kind === "expression") return statement?.value;
    const parts = statement.kind === "unfinished" ? statement.values : [];
    return adopt({ kind: "opaque", start: statement.start, end: statement.end, parent, type: "ERROR", parts });
  }

  private compound(section: Section, pending: Section[], decoratorLines: readonly Line[]): Statement {
    const { line, start, end } = section;
    const { header } = line;
    if (header === "if" || header === "while" || header === "try") {
      return this.withLaterArms(header, this.arm(section), pending);
    }
    const subject = header === "match" && this.expressionAfter(line, header);
    if (subject) {
      const cases = this.sections(section.from, section.to, section.depth + 1);
      const arms = cases.filter((each) => each.line.header === "case").map((each) => this.arm(each));
      return adopt({ kind: "match", start, end, parent, subject, arms });
    }
    const head = this.parseHeader(line);
    if (head?.kind === "function" || head?.kind === "class") return this.definition(head, section, decoratorLines);
    const body = this.bodyOf(section);
    if (head?.kind === "with") return adopt({ kind: "with", start, end, parent, items: head.items, body });
    if (head?.kind !== "for" || !head.arms[0])
      return adopt({ kind: "unfinished", start, end, parent, values: [], body });
    const { test, target } = head.arms[0];
    const arm: Arm = adopt({ kind: "arm", start, end, parent, keyword: "for", test, target, body });
    return this.withLaterArms("for", arm, pending);
  }

  private definition(head: FunctionDefinition | ClassDefinition, section: Section, above: readonly Line[]): Statement {
    const start = this.module.start + (above[0] ?? section.line).start;
    const { end } = section;
    const decorators = above.map((each) => this.expressionAfter(each, "@")).filter((each) => each !== undefined);
    if (head.kind === "function") return new LazyFunction(start, end, decorators, head, () => this.bodyOf(section));
    const { name, bases } = head;
    return adopt({ kind: "class", start, end, parent, decorators, name, bases, body: this.bodyOf(section) });
  }

  private withLaterArms(kind: Compound["kind"], first: Arm, pending: Section[]): Compound {
    const arms = [first];
    for (let next = pending.at(-1); next && laterArms[kind].includes(next.line.header ?? ""); next = pending.at(-1)) {
      arms.push(this.arm(next));
      pending.pop();
    }
    return adopt({ kind, start: first.start, end: (arms.at(-1) ?? first).end, parent, arms });
  }

  private arm(section: Section): Arm {
    const { line, start, end } = section;
    const keyword = line.header as Arm["keyword"];
    const test = this.expressionAfter(line, keyword);
    const caught = keyword === "except" ? /\bas\s+(\w+)\s*$/.exec(this.module.text.slice(line.start, line.end)) : null;
    const target: Expression | undefined = caught?.[1]
      ? {
          kind: "name",
          start: start + caught.index + caught[0].lastIndexOf(caught[1]),
          end: this.module.start + line.end,
          parent,
          id: caught[1],
        }
      : undefined;
    return adopt({ kind: "arm", start, end, parent, keyword, test, target, body: this.bodyOf(section) });
  }
}
