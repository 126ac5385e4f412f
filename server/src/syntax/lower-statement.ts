import type { Alias, Command, Expression, Statement, WithItem } from "./ast";
import type { ExpressionLowering } from "./lower-expression";
import type { RawNode, RawTree } from "./parser";

const commands: ReadonlyMap<string, Command["kind"]> = new Map([
  ["return_statement", "return"],
  ["raise_statement", "raise"],
  ["assert_statement", "assert"],
  ["delete_statement", "del"],
  ["global_statement", "global"],
  ["nonlocal_statement", "nonlocal"],
  ["pass_statement", "pass"],
  ["break_statement", "break"],
  ["continue_statement", "continue"],
]);

/** Until `parseLine` sets it. */
const parent = undefined;

/** The statements of one logical line. A `def`, `class`, `for` or `with` header comes with an empty body. */
export function lowerLine({ root, hasError }: RawTree, lowering: ExpressionLowering): Statement[] {
  // A definition is worth keeping with a half-typed signature: its body still belongs to it.
  if (hasError && !root.children[0]?.type.endsWith("_definition")) return [unfinished(root, lowering)];
  return root.children.map((node) => lowerStatement(node, lowering) ?? unfinished(node, lowering));
}

function unfinished({ start, end, children }: RawNode, lowering: ExpressionLowering): Statement {
  return {
    kind: "unfinished",
    start: lowering.at(start),
    end: lowering.at(end),
    parent,
    values: lowering.all(children),
    body: [],
  };
}

function isAssignment({ type }: RawNode): boolean {
  return type === "assignment" || type === "augmented_assignment";
}

function lowerStatement(node: RawNode, lowering: ExpressionLowering): Statement | undefined {
  const { children } = node;
  const start = lowering.at(node.start);
  const end = lowering.at(node.end);
  const command = commands.get(node.type);
  if (command) return { kind: command, start, end, parent, values: lowering.all(children) };
  const first = children[0];
  if (!first) return undefined;
  switch (node.type) {
    case "expression_statement":
      return isAssignment(first)
        ? lowerAssignment(first, lowering)
        : { kind: "expression", start, end, parent, value: lowering.bareTuple(children, node) };
    case "import_statement":
    case "future_import_statement":
    case "import_from_statement": {
      const namesModule = node.type === "import_from_statement";
      const aliases = children.slice(namesModule ? 1 : 0).map((child) => lowerAlias(child, lowering));
      const from = namesModule ? dotted(first, lowering) : node.type === "import_statement" ? undefined : "__future__";
      return { kind: "import", start, end, parent, from, aliases };
    }
    case "for_statement": {
      const second = children[1];
      if (!second) return undefined;
      const [target, test] = [lowering.expression(first), lowering.expression(second)];
      return {
        kind: "for",
        start,
        end,
        parent,
        arms: [{ kind: "arm", start, end, parent, keyword: "for", test, target, body: [] }],
      };
    }
    case "with_statement":
      return {
        kind: "with",
        start,
        end,
        parent,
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
        parent,
        decorators: [],
        name: lowering.name(first),
        parameters,
        isAsync,
        body: [],
      };
    }
    case "class_definition": {
      const list = children.find((child) => child.type === "argument_list");
      const bases = list ? lowering.argumentsOf(list).args : [];
      return { kind: "class", start, end, parent, decorators: [], name: lowering.name(first), bases, body: [] };
    }
  }
  return undefined;
}

function lowerAssignment(node: RawNode, lowering: ExpressionLowering): Statement {
  const start = lowering.at(node.start);
  const end = lowering.at(node.end);
  const targets: Expression[] = [];
  let rest: RawNode | undefined = node;
  while (rest && isAssignment(rest)) {
    targets.push(lowering.expression(rest.children[0] ?? rest));
    rest = rest.children.at(-1);
  }
  // `name: type` alone binds nothing.
  if (!rest || rest.type === "type") return { kind: "pass", start, end, parent, values: [] };
  const operator = node.type === "augmented_assignment" ? node.tokens[0]?.slice(0, -1) : undefined;
  return { kind: "assignment", start, end, parent, targets, operator, value: lowering.expression(rest) };
}

function dotted(node: RawNode, lowering: ExpressionLowering): string {
  return lowering.textOf(node).replace(/[\s\\]/g, "");
}

function lowerAlias(node: RawNode, lowering: ExpressionLowering): Alias {
  const [name = node, as] = node.children;
  return {
    kind: "alias",
    start: lowering.at(node.start),
    end: lowering.at(node.end),
    parent,
    name: dotted(name, lowering),
    as: as && lowering.wordOf(as),
  };
}

function lowerWithItems(item: RawNode, lowering: ExpressionLowering): WithItem[] {
  const inner = item.type === "with_item" ? (item.children[0] ?? item) : item;
  if (inner.type === "tuple" || inner.type === "parenthesized_expression") {
    return inner.children.flatMap((child) => lowerWithItems(child, lowering));
  }
  const name = inner.type === "as_pattern" ? inner.children[1] : undefined;
  const target = name && lowering.expression(name);
  return [
    {
      kind: "with-item",
      start: lowering.at(inner.start),
      end: lowering.at(inner.end),
      parent,
      manager: lowering.expression(inner),
      target,
    },
  ];
}
