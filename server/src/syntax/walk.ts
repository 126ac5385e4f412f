import { byEnd, contains, indexAt, type Span } from "../text/edits";
import { rememberedWeakly } from "../text/remembered";
import type { Call, Expression, FunctionDefinition, Module, Node, Statement } from "./ast";

type Visit = (child: Node, parent: Node) => void;

/** In text order, but for a call's keywords, which follow its other arguments. */
export function forEachChild(node: Node, visit: Visit): undefined {
  switch (node.kind) {
    case "name":
    case "constant":
    case "text":
    case "alias":
      return;
    case "attribute":
      return visitAll(visit, node, node.object);
    case "call":
      return visitAll(visit, node, node.callee, node.args, node.keywords);
    case "keyword":
    case "starred":
    case "expression":
      return visitAll(visit, node, node.value);
    case "subscript":
      return visitAll(visit, node, node.object, node.indices);
    case "string":
    case "opaque":
      return visitAll(visit, node, node.parts);
    case "collection":
      return visitAll(visit, node, node.items);
    case "entry":
      return visitAll(visit, node, node.key, node.value);
    case "dictionary":
      return visitAll(visit, node, node.entries);
    case "clause":
      return visitAll(visit, node, node.target, node.source);
    case "comprehension":
      return visitAll(visit, node, node.element, node.clauses);
    case "unary":
      return visitAll(visit, node, node.operand);
    case "binary":
    case "logical":
      return visitAll(visit, node, node.left, node.right);
    case "comparison":
      return visitAll(visit, node, node.operands);
    case "conditional":
      return visitAll(visit, node, node.ifTrue, node.test, node.ifFalse);
    case "lambda":
      return visitAll(visit, node, node.parameters, node.result);
    case "walrus":
      return visitAll(visit, node, node.target, node.value);
    case "parameter":
      return visitAll(visit, node, node.fallback);
    case "assignment":
      return visitAll(visit, node, node.targets, node.value);
    case "import":
      return visitAll(visit, node, node.aliases);
    case "unfinished":
      return visitAll(visit, node, node.values, node.body);
    case "arm":
      return visitAll(visit, node, node.target, node.test, node.body);
    case "if":
    case "while":
    case "for":
    case "try":
      return visitAll(visit, node, node.arms);
    case "match":
      return visitAll(visit, node, node.subject, node.arms);
    case "with-item":
      return visitAll(visit, node, node.manager, node.target);
    case "with":
      return visitAll(visit, node, node.items, node.body);
    case "function":
      return visitAll(visit, node, node.decorators, node.name, node.parameters, node.body);
    case "class":
      return visitAll(visit, node, node.decorators, node.name, node.bases, node.body);
    case "module":
      return visitAll(visit, node, node.body);
    default:
      return visitAll(visit, node, node.values);
  }
}

type Children = Node | readonly Node[] | undefined;

function visitAll(visit: Visit, parent: Node, a: Children, b?: Children, c?: Children, d?: Children): undefined {
  if (a) visitSome(visit, parent, a);
  if (b) visitSome(visit, parent, b);
  if (c) visitSome(visit, parent, c);
  if (d) visitSome(visit, parent, d);
}

function visitSome(visit: Visit, parent: Node, children: Node | readonly Node[]): void {
  if (Array.isArray(children)) for (const child of children) visit(child, parent);
  else visit(children as Node, parent);
}

function childrenOf(node: Node): readonly Node[] {
  const children: Node[] = [];
  forEachChild(node, (child) => children.push(child));
  return children;
}

/** The node and all under it, parents first. `enter` can keep the walk out of a node's children. */
export function descendants(root: Node, enter: (node: Node) => boolean = () => true): Node[] {
  const found: Node[] = [];
  const visit = (node: Node): void => {
    found.push(node);
    if (node === root || enter(node)) forEachChild(node, visit);
  };
  visit(root);
  return found;
}

export function blocksOf(statement: Statement): (readonly Statement[])[] {
  if ("arms" in statement) return statement.arms.map((arm) => arm.body);
  return "body" in statement ? [statement.body] : [];
}

/** The statements that run in a block's own scope: those of nested blocks too, but none inside a `def` or `class`. */
export function statementsIn(block: readonly Statement[]): Statement[] {
  const found: Statement[] = [];
  const visit = (statements: readonly Statement[]): void => {
    for (const statement of statements) {
      found.push(statement);
      if (statement.kind !== "function" && statement.kind !== "class") blocksOf(statement).forEach(visit);
    }
  };
  visit(block);
  return found;
}

/** Functions outside any other function: those of the module and of its classes. */
export function outerFunctions(block: readonly Statement[]): FunctionDefinition[] {
  return statementsIn(block).flatMap((statement) => {
    if (statement.kind === "class") return outerFunctions(statement.body);
    return statement.kind === "function" ? [statement] : [];
  });
}

export function enclosing<Kind extends Node["kind"]>(node: Node, kind: Kind): (Node & { kind: Kind }) | undefined {
  let outer = node.parent;
  while (outer && outer.kind !== kind) outer = outer.parent;
  return outer as (Node & { kind: Kind }) | undefined;
}

/** The innermost statement that holds a node. A decorator belongs to its definition. */
export function statementOf(node: Node): Statement | undefined {
  for (let inner: Node | undefined = node; inner; inner = inner.parent) {
    if (isStatement(inner)) return inner;
  }
  return undefined;
}

const statementKinds: ReadonlySet<string> = new Set<Statement["kind"]>([
  ...(["expression", "assignment", "import", "unfinished", "if", "while", "for", "try", "match", "with"] as const),
  ...([
    "function",
    "class",
    "return",
    "raise",
    "assert",
    "del",
    "global",
    "nonlocal",
    "pass",
    "break",
    "continue",
  ] as const),
]);

function isStatement(node: Node): node is Statement {
  return statementKinds.has(node.kind);
}

/** The block that a statement stands in. */
export function siblingsOf(statement: Statement): readonly Statement[] {
  const { parent } = statement;
  return parent && "body" in parent ? parent.body : [statement];
}

const childrenInOrder = rememberedWeakly((node: Node) => childrenOf(node).toSorted(byEnd));

/** The innermost node that covers a span. Only the function bodies on the way are parsed. */
export function nodeAt(module: Module, span: Span): Node {
  let node: Node = module;
  for (;;) {
    const children = childrenInOrder(node);
    const inner: Node | undefined = children[indexAt(children, span.end)];
    if (!inner || !contains(inner, span)) return node;
    node = inner;
  }
}

/** `a.b.c` as written, for a chain of plain names. */
export function dottedName(expression: Expression): string | undefined {
  if (expression.kind === "name") return expression.id;
  const object = expression.kind === "attribute" ? dottedName(expression.object) : undefined;
  return object && expression.kind === "attribute" ? `${object}.${expression.name}` : undefined;
}

/** `c` for `c`, `a.b.c` and `a.b.c(...)`. */
export function lastName(expression: Expression): string | undefined {
  if (expression.kind === "call") return lastName(expression.callee);
  if (expression.kind === "attribute") return expression.name;
  return expression.kind === "name" ? expression.id : undefined;
}

/** The call of which this expression is the callee. */
export function callOf(callee: Node): Call | undefined {
  return callee.parent?.kind === "call" && callee.parent.callee === callee ? callee.parent : undefined;
}

/** A string literal's text, if it has no fields. */
export function literalText(expression: Expression | undefined): string | undefined {
  if (expression?.kind !== "string" || expression.parts.some((part) => part.kind !== "text")) return undefined;
  return expression.parts.map((part) => (part.kind === "text" ? part.text : "")).join("");
}

export function docstringOf(block: readonly Statement[]): Statement | undefined {
  const [first] = block;
  return first?.kind === "expression" && first.value.kind === "string" ? first : undefined;
}
