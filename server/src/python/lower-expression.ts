import type { Clause, Entry, Expression, Keyword, Name, Parameter, TextPart } from "./ast";
import type { RawNode } from "./parser";

const collectionTypes: Readonly<Record<string, "list" | "tuple" | "set">> = {
  list: "list",
  list_pattern: "list",
  set: "set",
  tuple: "tuple",
  tuple_pattern: "tuple",
  expression_list: "tuple",
  pattern_list: "tuple",
};

/** Turns tree-sitter's nodes for one line into our own. */
export class ExpressionLowering {
  constructor(private readonly source: string) {}

  textOf(node: RawNode): string {
    return this.source.slice(node.start, node.end);
  }

  name(node: RawNode): Name {
    return { kind: "name", start: node.start, end: node.end, id: this.textOf(node) };
  }

  all(nodes: readonly RawNode[]): Expression[] {
    return nodes.map((node) => this.expression(node));
  }

  /** Expressions with commas between them and no brackets around. */
  bareTuple(nodes: readonly RawNode[], whole: RawNode): Expression {
    if (nodes[0] && nodes.length === 1 && !whole.tokens.includes(",")) return this.expression(nodes[0]);
    return {
      kind: "collection",
      start: nodes[0]?.start ?? whole.start,
      end: whole.end,
      type: "tuple",
      items: this.all(nodes),
    };
  }

  expression(node: RawNode): Expression {
    const { start, end, type, children } = node;
    return this.atom(node) ?? this.operation(node) ?? { kind: "opaque", start, end, type, parts: this.all(children) };
  }

  private atom(node: RawNode): Expression | undefined {
    const { start, end, type, children } = node;
    switch (type) {
      case "identifier":
        return this.name(node);
      case "integer":
      case "float":
        return { kind: "constant", start, end, value: Number(this.textOf(node).replaceAll("_", "")) };
      case "true":
      case "false":
        return { kind: "constant", start, end, value: type === "true" };
      case "none":
        return { kind: "constant", start, end, value: null };
      case "string":
        return { kind: "string", start, end, parts: this.stringParts(node) };
      case "concatenated_string":
        return { kind: "string", start, end, parts: children.flatMap((child) => this.stringParts(child)) };
      case "dictionary":
        return { kind: "dictionary", start, end, entries: children.map((child) => this.entry(child)) };
    }
    const collection = collectionTypes[type];
    if (!collection) return undefined;
    if (type === "tuple_pattern") return this.bareTuple(children, node);
    return { kind: "collection", start, end, type: collection, items: this.all(children) };
  }

  private operation(node: RawNode): Expression | undefined {
    const { start, end, children, tokens } = node;
    const [first, second, third] = children;
    if (!first) return undefined;
    const operator = tokens[0] ?? "";
    switch (node.type) {
      case "parenthesized_expression":
      case "as_pattern":
      case "as_pattern_target":
        return this.expression(first);
      case "list_splat":
      case "list_splat_pattern":
        return { kind: "starred", start, end, value: this.expression(first) };
      case "not_operator":
      case "unary_operator":
        return { kind: "unary", start, end, operator, operand: this.expression(first) };
      case "lambda": {
        const parameters = second ? this.parameters(first) : [];
        return { kind: "lambda", start, end, parameters, result: this.expression(second ?? first) };
      }
    }
    if (!second) return undefined;
    switch (node.type) {
      case "attribute":
        return this.postfix(node, first, (object, from) => {
          const name = this.textOf(children.at(-1) ?? second);
          return { kind: "attribute", start: from, end, object, name, objectLength: first.end - from };
        });
      case "call":
        return this.postfix(node, first, (callee, from) => {
          const [args, keywords] = this.argumentsOf(second);
          return { kind: "call", start: from, end, callee, args, keywords };
        });
      case "subscript":
        return this.postfix(node, first, (object, from) => {
          return { kind: "subscript", start: from, end, object, indices: this.all(children.slice(1)) };
        });
      case "binary_operator":
        return { kind: "binary", start, end, operator, left: this.expression(first), right: this.expression(second) };
      case "boolean_operator": {
        const [left, right] = [this.expression(first), this.expression(second)];
        return { kind: "logical", start, end, operator: operator === "or" ? "or" : "and", left, right };
      }
      case "comparison_operator":
        return { kind: "comparison", start, end, operators: tokens, operands: this.all(children) };
      case "conditional_expression": {
        if (!third) return undefined;
        const [ifTrue, test, ifFalse] = [this.expression(first), this.expression(second), this.expression(third)];
        return { kind: "conditional", start, end, ifTrue, test, ifFalse };
      }
      case "named_expression":
        return { kind: "walrus", start, end, target: this.name(first), value: this.expression(second) };
      case "list_comprehension":
      case "set_comprehension":
      case "dictionary_comprehension":
      case "generator_expression": {
        const element = first.type === "pair" ? this.entry(first) : this.expression(first);
        const clauses = children.slice(1).map((child) => this.clause(child));
        return { kind: "comprehension", start, end, element, clauses };
      }
    }
    return undefined;
  }

  /** The grammar can read `*a.b()` as `(*a).b()`; the star belongs outside. */
  private postfix(node: RawNode, inner: RawNode, build: (inner: Expression, start: number) => Expression): Expression {
    const lowered = this.expression(inner);
    if (lowered.kind !== "starred") return build(lowered, node.start);
    return { kind: "starred", start: node.start, end: node.end, value: build(lowered.value, node.start + 1) };
  }

  argumentsOf(list: RawNode): [Expression[], Keyword[]] {
    if (list.type !== "argument_list") return [[this.expression(list)], []];
    const args: Expression[] = [];
    const keywords: Keyword[] = [];
    for (const node of list.children) {
      const {
        start,
        end,
        children: [first, second],
      } = node;
      if (node.type === "keyword_argument" && first && second) {
        keywords.push({ kind: "keyword", start, end, name: this.textOf(first), value: this.expression(second) });
      } else if (node.type === "dictionary_splat" && first) {
        keywords.push({ kind: "keyword", start, end, name: undefined, value: this.expression(first) });
      } else args.push(this.expression(node));
    }
    return [args, keywords];
  }

  parameters(list: RawNode): Parameter[] {
    const parameters: Parameter[] = [];
    let mode: Parameter["mode"] = "plain";
    for (const node of list.children) {
      const { start, end } = node;
      const hasDefault = node.type.endsWith("default_parameter");
      const head = hasDefault || node.type === "typed_parameter" ? (node.children[0] ?? node) : node;
      const [, stars = "", name = ""] = /^(\**)\s*(.*)$/s.exec(this.textOf(head)) ?? [];
      if (name !== "" && name !== "/") {
        const fallback = hasDefault ? this.expression(node.children.at(-1) ?? node) : undefined;
        const own = stars === "*" || stars === "**" ? stars : mode;
        parameters.push({ kind: "parameter", start, end, name, mode: own, fallback });
      }
      if (stars) mode = "keyword-only";
    }
    return parameters;
  }

  private stringParts(string: RawNode): (TextPart | Expression)[] {
    return string.children.map((node) =>
      node.type === "string_content"
        ? { kind: "text", start: node.start, end: node.end, text: this.textOf(node) }
        : this.expression(node.children[0] ?? node),
    );
  }

  private entry(node: RawNode): Entry {
    const {
      start,
      end,
      children: [first, second],
    } = node;
    const key = first && second && this.expression(first);
    return { kind: "entry", start, end, key, value: this.expression(second ?? first ?? node) };
  }

  private clause(node: RawNode): Clause {
    const {
      start,
      end,
      children: [first, second],
    } = node;
    const target = first && second && this.expression(first);
    return { kind: "clause", start, end, target, source: this.expression(second ?? first ?? node) };
  }
}
