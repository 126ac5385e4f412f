import type { Call, Clause, Collection, Constant, Entry, Expression, Keyword, Name, Parameter, TextPart } from "./ast";
import { maxExpressionDepth } from "./limits";
import { parseRaw, type RawNode } from "./parser";
import type { Shape } from "./shape";

/** The line is not valid or is too deep, so its shape cannot stand for it. */
export class BrokenShape extends Error {}

/** Until `parseLine` sets it. */
const parent = undefined;

const dot = ".".charCodeAt(0);
const noKeywords: readonly Keyword[] = [];

/** A node of tree-sitter's, and the lowering of the shape that it is in. */
interface Part {
  readonly lowering: ExpressionLowering;
  readonly node: RawNode;
}

/** Turns tree-sitter's nodes for one shape into our own, with the line's own words and the file's offsets. */
export class ExpressionLowering {
  constructor(
    private readonly text: string,
    /** Where that text starts in the file. */
    private readonly offset: number,
    private readonly shape: Shape,
    /** How many characters tree-sitter read before the shape's code. */
    private readonly lead = 0,
    /** That of the shapes around this one, which bounds the recursion. */
    private readonly depth = 0,
  ) {}

  /** The offset in the file of a position of tree-sitter's. */
  at(position: number): number {
    const { offsets } = this.shape;
    return this.offset + (offsets[Math.min(position - this.lead, offsets.length - 1)] as number);
  }

  textOf(node: RawNode): string {
    return this.text.slice(this.at(node.start) - this.offset, this.at(node.end) - this.offset);
  }

  /** The text of a node that cannot be a chain of names. */
  wordOf(node: RawNode): string {
    const word = this.textOf(node);
    if (node.type === "identifier" && word.includes(".")) throw new BrokenShape();
    return word;
  }

  name(node: RawNode): Name {
    return { kind: "name", start: this.at(node.start), end: this.at(node.end), parent, id: this.wordOf(node) };
  }

  all(nodes: readonly RawNode[]): Expression[] {
    return nodes.map((node) => this.expression(node));
  }

  /** Expressions with commas between them and no brackets around. */
  bareTuple(nodes: readonly RawNode[], whole: RawNode): Expression {
    if (nodes[0] && nodes.length === 1 && !whole.tokens.includes(",")) return this.expression(nodes[0]);
    return this.collection(whole, "tuple");
  }

  /** The brackets that open at a position, parsed as an expression: alone, or after a name. */
  private groupAt(position: number, lead: "" | "a"): Part | undefined {
    const shape = this.shape.groups[position - this.lead];
    if (!shape) return undefined;
    const { root, hasError, depth } = parseRaw(lead + shape.code);
    const node = root.children[0]?.children[0];
    if (hasError || !node || this.depth + depth > maxExpressionDepth) throw new BrokenShape();
    return { lowering: new ExpressionLowering(this.text, this.offset, shape, lead.length, this.depth + depth), node };
  }

  expression(node: RawNode): Expression {
    const start = this.at(node.start);
    const end = this.at(node.end);
    if (node.type === "identifier") return this.chain(undefined, start, start, start, end);
    return (
      this.operation(node, start, end) ??
      this.atom(node, start, end) ?? {
        kind: "opaque",
        start,
        end,
        parent,
        type: node.type,
        parts: this.all(node.children),
      }
    );
  }

  private atom(node: RawNode, start: number, end: number): Expression | undefined {
    const { type, children } = node;
    switch (type) {
      case "integer":
      case "float":
      case "true":
      case "false":
      case "none":
        return { kind: "constant", start, end, parent, value: constantIn(this.textOf(node)) };
      case "string":
        return { kind: "string", start, end, parent, parts: this.stringParts(node) };

      case "concatenated_string":
        return { kind: "string", start, end, parent, parts: children.flatMap((child) => this.stringParts(child)) };
      case "dictionary":
        return { kind: "dictionary", start, end, parent, entries: children.map((child) => this.entry(child)) };
      case "tuple":
      case "expression_list":
      case "pattern_list":
        return this.collection(node, "tuple");
      case "list":
      case "list_pattern":
        return this.grouped(node) ?? this.collection(node, "list");
      case "set":
        return this.grouped(node) ?? this.collection(node, "set");
      case "tuple_pattern":
      case "parenthesized_expression":
        return this.grouped(node) ?? this.bareTuple(children, node);
      default:
        return undefined;
    }
  }

  private grouped(node: RawNode): Expression | undefined {
    const group = this.groupAt(node.start, "");
    return group?.lowering.expression(group.node);
  }

  private collection(node: RawNode, type: Collection["type"]): Collection {
    const items = this.all(node.children);
    return { kind: "collection", start: this.at(node.start), end: this.at(node.end), parent, type, items };
  }

  private operation(node: RawNode, start: number, end: number): Expression | undefined {
    const { children, tokens } = node;
    const first = children[0];
    if (!first) return undefined;
    switch (node.type) {
      case "attribute":
      case "call":
      case "subscript": {
        if (children.length < 2) return undefined;
        const head = this.expression(first);
        // The grammar can read `*a.b()` as `(*a).b()`; the star belongs outside.
        if (head.kind !== "starred") return this.postfix(node, head, start, end);
        const afterStar = start + this.textOf(node).search(/[^*\s]/);
        return { kind: "starred", start, end, parent, value: this.postfix(node, head.value, afterStar, end) };
      }
      case "as_pattern":
      case "as_pattern_target":
        return this.expression(first);
      case "list_splat":
      case "list_splat_pattern":
        return { kind: "starred", start, end, parent, value: this.expression(first) };
      case "not_operator":
      case "unary_operator":
        return { kind: "unary", start, end, parent, operator: tokens[0] ?? "", operand: this.expression(first) };
    }
    const second = children[1];
    if (node.type === "lambda") {
      const parameters = second ? this.parameters(first) : [];
      return { kind: "lambda", start, end, parent, parameters, result: this.expression(second ?? first) };
    }
    if (!second) return undefined;
    switch (node.type) {
      case "binary_operator": {
        const left = this.expression(first);
        return { kind: "binary", start, end, parent, operator: tokens[0] ?? "", left, right: this.expression(second) };
      }
      case "boolean_operator": {
        const operator = tokens[0] === "or" ? "or" : "and";
        const left = this.expression(first);
        return { kind: "logical", start, end, parent, operator, left, right: this.expression(second) };
      }
      case "comparison_operator":
        return { kind: "comparison", start, end, parent, operators: tokens, operands: this.all(children) };
      case "conditional_expression": {
        const [ifTrue, test, ifFalse] = this.all(children);
        return ifTrue && test && ifFalse && { kind: "conditional", start, end, parent, ifTrue, test, ifFalse };
      }
      case "named_expression":
        return { kind: "walrus", start, end, parent, target: this.name(first), value: this.expression(second) };
      case "list_comprehension":
      case "set_comprehension":
      case "dictionary_comprehension":
      case "generator_expression": {
        const element = first.type === "pair" ? this.entry(first) : this.expression(first);
        const clauses = children.slice(1).map((child) => this.clause(child));
        return { kind: "comprehension", start, end, parent, element, clauses };
      }
    }
    return undefined;
  }

  /** The names from one offset to another, with dots between them. With a `head`, all of them are attributes. */
  private chain(head: Expression | undefined, start: number, headEnd: number, from: number, to: number): Expression {
    const { text, offset } = this;
    let object = head;
    let objectEnd = headEnd;
    for (let next = from; ; ) {
      let end = next;
      while (end < to && text.charCodeAt(end - offset) !== dot) end++;
      const name = text.slice(next - offset, end - offset);
      object = object
        ? { kind: "attribute", start, end, parent, object, name, objectLength: objectEnd - start }
        : { kind: "name", start, end, parent, id: name };

      if (end === to) return object;
      objectEnd = end;
      next = end + 1;
    }
  }

  /** `head.name`, `head(...)` or `head[...]`. */
  private postfix({ type, children }: RawNode, head: Expression, start: number, end: number): Expression {
    const last = children[children.length - 1] as RawNode;
    if (type === "attribute")
      return this.chain(head, start, this.at((children[0] as RawNode).end), this.at(last.start), end);
    if (type === "call") {
      const { args, keywords } = this.argumentsOf(children[1] as RawNode);
      return { kind: "call", start, end, parent, callee: head, args, keywords };
    }
    const group = this.groupAt(last.start - 1, "a");
    const indices = group ? group.lowering.all(group.node.children.slice(1)) : this.all(children.slice(1));
    return { kind: "subscript", start, end, parent, object: head, indices };
  }

  argumentsOf(list: RawNode): Pick<Call, "args" | "keywords"> {
    const group = this.groupAt(list.start, "a");
    if (group) return group.lowering.argumentsOf(group.node.children[1] ?? group.node);
    if (list.type !== "argument_list") return { args: [this.expression(list)], keywords: noKeywords };
    if (!list.children.some(isKeyword)) return { args: this.all(list.children), keywords: noKeywords };
    return {
      args: this.all(list.children.filter((node) => !isKeyword(node))),
      keywords: list.children.filter(isKeyword).map((node) => this.keyword(node)),
    };
  }

  private keyword({ start, end, children }: RawNode): Keyword {
    const name = children.length > 1 ? this.wordOf(children[0] as RawNode) : undefined;
    const value = this.expression((children[1] ?? children[0]) as RawNode);
    return { kind: "keyword", start: this.at(start), end: this.at(end), parent, name, value };
  }

  parameters(list: RawNode): Parameter[] {
    const parameters: Parameter[] = [];
    let mode: Parameter["mode"] = "plain";
    for (const node of list.children) {
      const hasDefault = node.type === "default_parameter" || node.type === "typed_default_parameter";
      const head = hasDefault || node.type === "typed_parameter" ? (node.children[0] ?? node) : node;
      const written = this.wordOf(head);
      const stars = written[0] !== "*" ? undefined : written[1] === "*" ? "**" : "*";
      const name = stars ? written.replace(/^\*+\s*/, "") : written;
      if (name !== "" && name !== "/") {
        const fallback = hasDefault ? this.expression(node.children.at(-1) ?? node) : undefined;
        const start = this.at(node.start);
        parameters.push({
          kind: "parameter",
          start,
          end: this.at(node.end),
          parent,
          name,
          mode: stars ?? mode,
          fallback,
        });
      }
      if (stars) mode = "keyword-only";
    }
    return parameters;
  }

  private stringParts({ children }: RawNode): (TextPart | Expression)[] {
    const parts = children.map((node): TextPart | Expression =>
      node.type === "string_content"
        ? { kind: "text", start: this.at(node.start), end: this.at(node.end), parent, text: this.textOf(node) }
        : this.expression(node.children[0] ?? node),
    );
    // An empty string has the shape of any other.
    return parts[0]?.kind === "text" && parts[0].text === "" ? [] : parts;
  }

  private entry(node: RawNode): Entry {
    const [first, second] = node.children;
    const key = first && second && this.expression(first);
    const value = this.expression(second ?? first ?? node);
    return { kind: "entry", start: this.at(node.start), end: this.at(node.end), parent, key, value };
  }

  private clause(node: RawNode): Clause {
    const [first, second] = node.children;
    const target = first && second && this.expression(first);
    const source = this.expression(second ?? first ?? node);
    return { kind: "clause", start: this.at(node.start), end: this.at(node.end), parent, target, source };
  }
}

function isKeyword({ type, children }: RawNode): boolean {
  return type === "keyword_argument" ? children.length > 1 : type === "dictionary_splat" && children.length > 0;
}

function constantIn(text: string): Constant["value"] {
  if (text === "None") return null;
  if (text === "True" || text === "False") return text === "True";
  return Number(text.includes("_") ? text.replaceAll("_", "") : text);
}
