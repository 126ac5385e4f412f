import type { Alias, Command, Expression, Statement, WithItem } from "./ast";
import { ExpressionLowering } from "./lower-expression";
import type { RawNode, RawTree } from "./parser";

const commands: Readonly<Record<string, Command["kind"]>> = {
  return_statement: "return",
  raise_statement: "raise",
  assert_statement: "assert",
  delete_statement: "del",
  global_statement: "global",
  nonlocal_statement: "nonlocal",
  pass_statement: "pass",
  break_statement: "break",
  continue_statement: "continue",
};

/** The statements of one logical line. A `def`, `class`, `for` or `with` header comes with an empty body. */
export function lowerLine(source: string, { root, hasError }: RawTree): Statement[] {
  const lowering = new ExpressionLowering(source);
  const unfinished = (node: RawNode): Statement => {
    const end = Math.min(node.end, source.length - 1);
    return { kind: "unfinished", start: node.start, end, values: lowering.all(node.children), body: [] };
  };
  // A definition is worth keeping with a half-typed signature: its body still belongs to it.
  const isDefinition = root.children[0]?.type.endsWith("_definition");
  if (hasError && !isDefinition) return [unfinished(root)];
  return root.children.map((node) => lowerStatement(node, lowering) ?? unfinished(node));
}

function lowerStatement(node: RawNode, lowering: ExpressionLowering): Statement | undefined {
  const { start, end, children } = node;
  const command = commands[node.type];
  if (command) return { kind: command, start, end, values: lowering.all(children) };
  const [first, second] = children;
  if (!first) return undefined;
  switch (node.type) {
    case "expression_statement":
      return first.type.endsWith("assignment")
        ? lowerAssignment(first, lowering)
        : { kind: "expression", start, end, value: lowering.bareTuple(children, node) };
    case "import_statement":
    case "future_import_statement":
    case "import_from_statement": {
      const namesModule = node.type === "import_from_statement";
      const aliases = children.slice(namesModule ? 1 : 0).map((child) => lowerAlias(child, lowering));
      const from = namesModule ? dotted(first, lowering) : node.type === "import_statement" ? undefined : "__future__";
      return { kind: "import", start, end, from, aliases };
    }
    case "for_statement": {
      if (!second) return undefined;
      const [target, test] = [lowering.expression(first), lowering.expression(second)];
      return { kind: "for", start, end, arms: [{ kind: "arm", start, end, keyword: "for", test, target, body: [] }] };
    }
    case "with_statement":
      return {
        kind: "with",
        start,
        end,
        items: first.children.flatMap((item) => lowerWithItems(item, lowering)),
        body: [],
      };
    case "function_definition": {
      const list = children.find((child) => child.type === "parameters");
      const parameters = list ? lowering.parameters(list) : [];
      const isAsync = node.tokens.includes("async");
      return {
        kind: "function",
        start,
        end,
        decorators: [],
        name: lowering.name(first),
        parameters,
        isAsync,
        body: [],
      };
    }
    case "class_definition": {
      const list = children.find((child) => child.type === "argument_list");
      const bases = list ? lowering.argumentsOf(list)[0] : [];
      return { kind: "class", start, end, decorators: [], name: lowering.name(first), bases, body: [] };
    }
  }
  return undefined;
}

function lowerAssignment(node: RawNode, lowering: ExpressionLowering): Statement {
  const { start, end } = node;
  const targets: Expression[] = [];
  let rest: RawNode | undefined = node;
  while (rest?.type.endsWith("assignment")) {
    targets.push(lowering.expression(rest.children[0] ?? rest));
    rest = rest.children.at(-1);
  }
  // `name: type` alone binds nothing.
  if (!rest || rest.type === "type") return { kind: "pass", start, end, values: [] };
  const operator = node.type === "augmented_assignment" ? node.tokens[0]?.slice(0, -1) : undefined;
  return { kind: "assignment", start, end, targets, operator, value: lowering.expression(rest) };
}

function dotted(node: RawNode, lowering: ExpressionLowering): string {
  return lowering.textOf(node).replace(/[\s\\]/g, "");
}

function lowerAlias(node: RawNode, lowering: ExpressionLowering): Alias {
  const [name = node, as] = node.children;
  return {
    kind: "alias",
    start: node.start,
    end: node.end,
    name: dotted(name, lowering),
    as: as && lowering.textOf(as),
  };
}

function lowerWithItems(item: RawNode, lowering: ExpressionLowering): WithItem[] {
  const inner = item.type === "with_item" ? (item.children[0] ?? item) : item;
  if (inner.type === "tuple" || inner.type === "parenthesized_expression") {
    return inner.children.flatMap((child) => lowerWithItems(child, lowering));
  }
  const name = inner.type === "as_pattern" ? inner.children[1] : undefined;
  const target = name && lowering.expression(name);
  return [{ kind: "with-item", start: inner.start, end: inner.end, manager: lowering.expression(inner), target }];
}
