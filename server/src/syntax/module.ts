import type { Span } from "../text/edits";
import type {
  Arm,
  ClassDefinition,
  Compound,
  Expression,
  FunctionDefinition,
  Module,
  Node,
  Section,
  Statement,
} from "./ast";
import { LazyFunction } from "./lazy-function";
import { maxBlockDepth, tooDeep, withinLimits } from "./limits";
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

/** Never fails on bad syntax: a line that is not Python becomes an `unfinished` statement. */
export function parseModule(text: string): Module {
  const module = new LazyModule(text, 0);
  // A top level that is past the limits is refused at once.
  void module.body;
  return module;
}

/**
 * For an imported file, of which a check reads little. Its offsets start at `base`, which keeps them apart from those
 * of every other file. A statement that is past the limits reads as none.
 */
export function parseLazily(text: string, base: number): Module {
  return new LazyModule(text, base, withinLimits);
}

const definitionName = /(?:async\s+)?(?:def|class)[\s\\]+([^\s(:[]+)/y;
const laterArm = /^(elif|else|except|finally)$/;

class LazyModule implements Module {
  readonly kind = "module";
  readonly parent = undefined;
  readonly end: number;
  readonly sections: Section[] = [];
  readonly lines: readonly Line[];
  readonly comments: readonly Span[];
  readonly isWhole: boolean;
  private statements: readonly Statement[] | undefined = undefined;

  constructor(
    readonly text: string,
    readonly start: number,
    private readonly attempt = (read: () => Statement[]): Statement[] | undefined => read(),
  ) {
    const { lines, comments, isWhole } = outlineOf(text);
    [this.end, this.lines, this.comments, this.isWhole] = [start + text.length, lines, comments, isWhole];
    for (let from = 0, to = 0; from < lines.length; from = to) {
      let head = from;
      while (head < lines.length - 1 && text[(lines[head] as Line).start] === "@") head++;
      to = endOfBlock(lines, head);
      while (laterArm.test(lines[to]?.header ?? "")) to = endOfBlock(lines, to);
      this.sections.push(this.sectionOf(from, head, to));
    }
  }

  get body(): readonly Statement[] {
    this.statements ??= this.sections.flatMap((section) => section.statements());
    return this.statements;
  }

  private sectionOf(from: number, head: number, to: number): Section {
    const { text, start: base } = this;
    const lineAt = (index: number): Line => this.lines[index] as Line;
    let parsed: Statement[] | undefined;
    definitionName.lastIndex = lineAt(head).start;
    return {
      start: base + lineAt(from).start,
      end: base + lineAt(to - 1).end,
      defines: lineAt(head).header && definitionName.exec(text)?.[1],
      statements: (): readonly Statement[] => {
        if (parsed) return parsed;
        parsed = this.attempt(() => new BlockReader(this).statements(from, to, 0)) ?? [];
        for (const statement of parsed) statement.parent = this;
        return parsed;
      },
    };
  }
}

function setParent(child: Node, owner: Node): void {
  child.parent = owner;
}

function adopt<T extends Node>(node: T): T {
  forEachChild(node, setParent);
  return node;
}

/** A logical line and the lines indented under it, as indexes into the outline. */
interface Block {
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

  statements(from: number, to: number, depth: number): Statement[] {
    const pending = this.blocks(from, to, depth).reverse();
    const statements: Statement[] = [];
    let decorators: Line[] = [];
    for (let block = pending.pop(); block; block = pending.pop()) {
      const { line } = block;
      if (this.module.text[line.start] === "@") {
        decorators.push(line);
        continue;
      }
      if (line.header) statements.push(this.compound(block, pending, decorators));
      else for (const statement of this.parse(line, line.closers)) statements.push(statement);
      decorators = [];
    }
    return statements;
  }

  private blocks(from: number, to: number, depth: number): Block[] {
    if (depth > maxBlockDepth) throw tooDeep("block");
    const blocks: Block[] = [];
    for (let index = from; index < to; ) {
      const block = this.blockAt(index, depth);
      blocks.push(block);
      index = block.to;
    }
    return blocks;
  }

  private blockAt(index: number, depth: number): Block {
    const { lines, start: base } = this.module;
    const line = lines[index] as Line;
    const to = endOfBlock(lines, index);
    return { line, from: index + 1, to, start: base + line.start, end: base + (lines[to - 1] as Line).end, depth };
  }

  private parse(span: Span, completion: string): Statement[] {
    return parseLine(this.module.text, span, completion, this.module.start);
  }

  private bodyOf({ from, to, depth }: Block): Statement[] {
    return this.statements(from, to, depth + 1);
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

  private compound(block: Block, pending: Block[], decoratorLines: readonly Line[]): Statement {
    const { line, start, end } = block;
    const { header } = line;
    if (header === "if" || header === "while" || header === "try") {
      return this.withLaterArms(header, this.arm(block), pending);
    }
    const subject = header === "match" && this.expressionAfter(line, header);
    if (subject) {
      const cases = this.blocks(block.from, block.to, block.depth + 1);
      const arms = cases.filter((each) => each.line.header === "case").map((each) => this.arm(each));
      return adopt({ kind: "match", start, end, parent, subject, arms });
    }
    const head = this.parseHeader(line);
    if (head?.kind === "function" || head?.kind === "class") return this.definition(head, block, decoratorLines);
    const body = this.bodyOf(block);
    if (head?.kind === "with") return adopt({ kind: "with", start, end, parent, items: head.items, body });
    if (head?.kind !== "for" || !head.arms[0])
      return adopt({ kind: "unfinished", start, end, parent, values: [], body });
    const { test, target } = head.arms[0];
    const arm: Arm = adopt({ kind: "arm", start, end, parent, keyword: "for", test, target, body });
    return this.withLaterArms("for", arm, pending);
  }

  private definition(head: FunctionDefinition | ClassDefinition, block: Block, above: readonly Line[]): Statement {
    const start = this.module.start + (above[0] ?? block.line).start;
    const { end } = block;
    const decorators = above.map((each) => this.expressionAfter(each, "@")).filter((each) => each !== undefined);
    if (head.kind === "function") return new LazyFunction(start, end, decorators, head, () => this.bodyOf(block));
    const { name, bases } = head;
    return adopt({ kind: "class", start, end, parent, decorators, name, bases, body: this.bodyOf(block) });
  }

  private withLaterArms(kind: Compound["kind"], first: Arm, pending: Block[]): Compound {
    const arms = [first];
    for (let next = pending.at(-1); next && laterArms[kind].includes(next.line.header ?? ""); next = pending.at(-1)) {
      arms.push(this.arm(next));
      pending.pop();
    }
    return adopt({ kind, start: first.start, end: (arms.at(-1) ?? first).end, parent, arms });
  }

  private arm(block: Block): Arm {
    const { line, start, end } = block;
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
    return adopt({ kind: "arm", start, end, parent, keyword, test, target, body: this.bodyOf(block) });
  }
}
