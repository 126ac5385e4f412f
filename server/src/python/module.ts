import type {
  Arm,
  ClassDefinition,
  Compound,
  Expression,
  FunctionDefinition,
  Module,
  Name,
  Node,
  Parameter,
  Statement,
} from "./ast";
import { maxBlockDepth, tooDeep } from "./limits";
import { parseLine } from "./line";
import { type Line, outlineOf } from "./outline";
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

/** Never fails on bad syntax: a line that is not Python becomes an `unfinished` statement. */
export function parseModule(text: string): Module {
  const { lines, comments, isWhole } = outlineOf(text);
  const body = new BlockReader(text, lines).block(0, lines.length, 0);
  return adopt({ kind: "module", start: 0, end: text.length, parent, text, body, lines, comments, isWhole });
}

function setParent(child: Node, owner: Node): void {
  child.parent = owner;
}

function adopt<T extends Node>(node: T): T {
  forEachChild(node, setParent);
  return node;
}

class LazyFunction implements FunctionDefinition {
  readonly kind = "function";
  parent: Node | undefined = undefined;
  readonly name: Name;
  readonly parameters: readonly Parameter[];
  readonly isAsync: boolean;
  private statements: readonly Statement[] | undefined = undefined;

  constructor(
    readonly start: number,
    readonly end: number,
    readonly decorators: readonly Expression[],
    head: FunctionDefinition,
    private readonly readBody: () => Statement[],
  ) {
    this.name = head.name;
    this.parameters = head.parameters;
    this.isAsync = head.isAsync;
    for (const child of [...decorators, head.name, ...head.parameters]) child.parent = this;
  }

  get body(): readonly Statement[] {
    if (!this.statements) {
      this.statements = this.readBody();
      for (const statement of this.statements) statement.parent = this;
    }
    return this.statements;
  }
}

/** A logical line and the lines indented under it, as indexes into the outline. */
interface Section {
  readonly line: Line;
  readonly from: number;
  readonly to: number;
  readonly end: number;
  readonly depth: number;
}

class BlockReader {
  constructor(
    private readonly text: string,
    private readonly lines: readonly Line[],
  ) {}

  block(from: number, to: number, depth: number): Statement[] {
    const pending = this.sections(from, to, depth).reverse();
    const statements: Statement[] = [];
    let decorators: Line[] = [];
    for (let section = pending.pop(); section; section = pending.pop()) {
      const { line } = section;
      if (this.text[line.start] === "@") {
        decorators.push(line);
        continue;
      }
      if (line.header) statements.push(this.compound(section, pending, decorators));
      else for (const statement of parseLine(this.text, line.start, line.end, line.closers)) statements.push(statement);
      decorators = [];
    }
    return statements;
  }

  private sections(from: number, to: number, depth: number): Section[] {
    if (depth > maxBlockDepth) throw tooDeep("block");
    const sections: Section[] = [];
    for (let index = from; index < to; ) {
      const line = this.lines[index++] as Line;
      const first = index;
      while (line.header && index < to && (this.lines[index] as Line).indent > line.indent) index++;
      sections.push({ line, from: first, to: index, end: (this.lines[index - 1] as Line).end, depth });
    }
    return sections;
  }

  private bodyOf({ from, to, depth }: Section): Statement[] {
    return this.block(from, to, depth + 1);
  }

  private parseHeader({ start, end, closers }: Line): Statement | undefined {
    const hasColon = this.text[end] === ":";
    return parseLine(this.text, start, hasColon ? end + 1 : end, hasColon ? "" : `${closers}:`)[0];
  }

  /** What follows a line's keyword or `@`. */
  private expressionAfter(line: Line, keyword: string): Expression | undefined {
    afterKeyword.lastIndex = line.start + keyword.length;
    const start = afterKeyword.test(this.text) ? afterKeyword.lastIndex : line.end;
    const statement = start < line.end ? parseLine(this.text, start, line.end, line.closers)[0] : undefined;
    if (!statement || statement.kind === "expression") return statement?.value;
    const parts = statement.kind === "unfinished" ? statement.values : [];
    return adopt({ kind: "opaque", start: statement.start, end: statement.end, parent, type: "ERROR", parts });
  }

  private compound(section: Section, pending: Section[], decoratorLines: readonly Line[]): Statement {
    const { line, end } = section;
    const { start, header } = line;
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
    const { start } = above[0] ?? section.line;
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
    const { line, end } = section;
    const keyword = line.header as Arm["keyword"];
    const test = this.expressionAfter(line, keyword);
    const caught = keyword === "except" ? /\bas\s+(\w+)\s*$/.exec(this.text.slice(line.start, line.end)) : null;
    const target: Expression | undefined = caught?.[1]
      ? {
          kind: "name",
          start: line.start + caught.index + caught[0].lastIndexOf(caught[1]),
          end: line.end,
          parent,
          id: caught[1],
        }
      : undefined;
    return adopt({ kind: "arm", start: line.start, end, parent, keyword, test, target, body: this.bodyOf(section) });
  }
}
