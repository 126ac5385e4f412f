import type { CallEvent } from "../../analysis/flow";
import type { Call, Expression, FunctionDefinition, Node, Statement } from "../../syntax/ast";
import { callOf, descendants, dottedName, enclosing, lastName, statementOf } from "../../syntax/walk";

/** unittest's, NumPy's and PyTorch's assertions, and the `checkScript` and `compare_with_numpy` kind of helper. */
const assertionName = /^_*(assert|check|compare|grad(grad)?check|opcheck|raises|warns)/;

function isAssertion(node: Node): boolean {
  return node.kind === "assert" || (node.kind === "call" && assertionName.test(lastName(node) ?? ""));
}

function isExpectedToRaise(node: Node): boolean {
  return node.kind === "with" && node.items.some(({ manager }) => isAssertion(manager));
}

/** The variables that a statement leaves holding something of an expression in it. */
function receiversOf(statement: Statement, expression: Node): Expression[] {
  if (statement.kind === "assignment") return expression.start >= statement.value.start ? [...statement.targets] : [];
  if (statement.kind === "for") return statement.arms.flatMap(({ target }) => target ?? []);
  if (statement.kind === "with") return statement.items.flatMap(({ target }) => target ?? []);
  // `x.fill_(1)` and `results.append(y)` are called for what they do to their receiver, `init.eye_(x)` to its argument.
  if (statement.kind !== "expression" || statement.value.kind !== "call") return [];
  const { callee, args, keywords } = statement.value;
  const out = keywords.find(({ name }) => name === "out");
  if (out) return [out.value];
  const isInPlace = lastName(callee)?.endsWith("_") && expression === callee;
  return [...(callee.kind === "attribute" ? [callee.object] : []), ...(isInPlace ? args.slice(0, 1) : [])];
}

function variablesIn(target: Expression): string[] {
  if (target.kind === "collection") return target.items.flatMap(variablesIn);
  if (target.kind === "subscript") return variablesIn(target.object);
  const name = dottedName(target.kind === "starred" ? target.value : target);
  return name === undefined || name === "self" || /^torch(_npu)?(\.|$)/.test(name) ? [] : [name];
}

/** Follows a value to an assertion within one test: through variables, and into and out of the file's own helpers. */
export class Assertions {
  /** `calls` are those that the test makes, in its helpers too. */
  constructor(private readonly calls: readonly CallEvent[]) {}

  reach(expression: Node, seen = new Set<Node>()): boolean {
    if (seen.has(expression)) return false;
    seen.add(expression);
    const statement = statementOf(expression);
    const scope = enclosing(expression, "function");
    for (let outer: Node | undefined = expression; outer && outer !== scope; outer = outer.parent) {
      if (isAssertion(outer) || isExpectedToRaise(outer)) return true;
    }
    if (!statement) return false;
    const next = [
      ...receiversOf(statement, expression)
        .flatMap(variablesIn)
        .flatMap((name) => readsOf(name, scope ?? enclosing(statement, "module"), statement, expression.end)),
      ...(statement.kind === "return" && scope ? this.callsOf(scope) : []),
      ...this.parameterReads(expression),
    ];
    return next.some((each) => this.reach(each, seen));
  }

  private callsOf(helper: FunctionDefinition): Call[] {
    return this.calls
      .filter(({ callee }) => callee.kind === "function" && callee.node === helper)
      .map(({ node }) => node);
  }

  /** For an argument of a helper, where the helper reads it. */
  private parameterReads(expression: Node): Node[] {
    const argument = callOf(expression) ?? expression;
    const call = enclosing(argument, "call");
    const callee = this.calls.find(({ node }) => node === call)?.callee;
    if (!call || callee?.kind !== "function") return [];
    const holds = (node: Node): boolean => node.start <= argument.start && argument.end <= node.end;
    const position = call.args.findIndex(holds);
    const name =
      position < 0
        ? call.keywords.find(holds)?.name
        : callee.node.parameters[position + (callee.receiver ? 1 : 0)]?.name;
    return name === undefined ? [] : readsOf(name, callee.node, undefined, 0);
  }
}

/** Where a variable is read after an offset, until a statement of the same block as `origin` gives it another value. */
function readsOf(name: string, scope: Node | undefined, origin: Statement | undefined, offset: number): Node[] {
  const later = scope ? descendants(scope).filter((node) => node.start >= offset) : [];
  const overwrite = later.find(
    (node) =>
      node.kind === "assignment" &&
      node.parent === (origin?.parent ?? scope) &&
      !node.operator &&
      node.targets.some((target) => dottedName(target) === name),
  );
  return later.filter(
    (node) =>
      (node.kind === "name" || node.kind === "attribute") &&
      node.end <= (overwrite?.end ?? Infinity) &&
      dottedName(node) === name,
  );
}
