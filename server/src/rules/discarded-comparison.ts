import type { AnalyzedFile } from "../analysis/file";
import type { CallEvent, EventTypes, ExecutionContext, Operation } from "../analysis/flow";
import { hasTestCaseSelf } from "../analysis/queries/test-cases";
import { selfAssertionFix } from "../fixes/assertions";
import type { Fix } from "../fixes/fix";
import type { Expression, ExpressionStatement, Node } from "../syntax/ast";
import { appendCall, standsAlone } from "../syntax/edits";
import { callOf, enclosing, lastName } from "../syntax/walk";
import { type Edit, insert } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

const wholeComparison =
  /^(torch\.(Tensor\.)?(allclose|equal)|numpy\.(allclose|array_equal|array_equiv)|math\.isclose|torch\._dynamo\.(testing|utils)\.same)$/;
const elementwiseComparison = /^(torch\.(Tensor\.)?(isclose|eq)|numpy\.(isclose|equal))$/;

/** Under these, a test makes a comparison for the warning, the trace or the dispatch that it causes. */
const observer = /warn|profil|record|trac(e|ing)|captur|Mode$|graph/i;

interface Comparison {
  readonly node: Expression;
  readonly context: ExecutionContext;
  /** Its result is a tensor of verdicts. */
  readonly isElementwise: boolean;
  /** It is also an ordinary operation, which code under test may make for its own sake. */
  readonly isOperation: boolean;
}

function mayCompare({ path, method, receiver }: CallEvent): boolean {
  if (method === "allclose" && receiver?.value.kind === "unknown") return true;
  return path !== undefined && (wholeComparison.test(path) || elementwiseComparison.test(path));
}

function comparisonIn({ node, path = "", receiver, args, keywords, context }: CallEvent): Comparison[] {
  const isElementwise = elementwiseComparison.test(path);
  const [left, right] = receiver ? [receiver, ...args] : args;
  // With `out=` the result is kept, and comparing a value with itself only shows that the call works.
  const isSelf = left?.node.kind === "name" && right?.node.kind === "name" && left.node.id === right.node.id;
  return keywords.has("out") || isSelf ? [] : [{ node, context, isElementwise, isOperation: isElementwise }];
}

/** Only an operation on a tensor is an event. */
function comparesTensors({ node, operator }: Operation): boolean {
  return node.kind === "comparison" && !/is|in/.test(operator) && isDropped(node);
}

/** Goes out through `.all()`, `.item()` and `torch.all(...)`, which only hand the verdict on. */
function verdictOf(node: Expression): Expression {
  const { parent } = node;
  const isReduction = (name: string | undefined): boolean => /^(all|any|item)$/.test(name ?? "");
  const method = parent?.kind === "attribute" && isReduction(parent.name) ? callOf(parent) : undefined;
  if (method) return verdictOf(method);
  const isSoleArgument = parent?.kind === "call" && parent.args[0] === node && parent.keywords.length === 0;
  return isSoleArgument && isReduction(lastName(parent)) ? verdictOf(parent) : node;
}

/** The statement that is just this verdict, or `verdict, "message"` as a lost `assert` leaves it. */
function statementDropping(verdict: Expression): ExpressionStatement | undefined {
  const { parent } = verdict;
  const isPair = parent?.kind === "collection" && parent.items.length === 2 && parent.items[1]?.kind === "string";
  const holder = isPair && parent.start === parent.parent?.start ? parent.parent : parent;
  return holder?.kind === "expression" ? holder : undefined;
}

function isDropped(node: Expression): boolean {
  return statementDropping(verdictOf(node)) !== undefined;
}

function isDroppedCall(call: CallEvent): boolean {
  return isDropped(call.node) && mayCompare(call);
}

/** `key in table` alone is how a test shows that a look-up works. */
function isDroppedComparison({ node }: EventTypes["comparisons"]): boolean {
  return isDropped(node) && !node.operators.some((operator) => operator.endsWith("in"));
}

function isObserved(node: Node): boolean {
  const block = enclosing(node, "with");
  if (!block) return false;
  return block.items.some(({ manager }) => observer.test(lastName(manager) ?? "")) || isObserved(block);
}

function mayBeUnderTest(node: Node): boolean {
  const own = enclosing(node, "function");
  return own !== undefined && (own.name.id === "forward" || enclosing(own, "function") !== undefined);
}

function assertionFix(file: AnalyzedFile, statement: ExpressionStatement, verdict: Expression, needsAll: boolean): Fix {
  const hasSelf = hasTestCaseSelf(file.flow, statement);
  const isEquality = verdict.kind === "comparison" && verdict.operators.join() === "==" && statement.value === verdict;
  // assertEqual compares tensors by itself.
  if (hasSelf && (!needsAll || isEquality)) return selfAssertionFix(file.module, statement, verdict);
  const reduction: Edit[] = needsAll ? appendCall(verdict, "all()") : [];
  const edits = hasSelf
    ? [insert(statement.start, "self.assertTrue("), ...reduction, insert(statement.end, ")")]
    : [insert(statement.start, "assert "), ...reduction];
  return { title: say("Assert the result", "断言该结果"), safe: false, changes: () => edits };
}

function problemsAt(file: AnalyzedFile, { node, context, isElementwise, isOperation }: Comparison): Problem[] {
  const { module } = file;
  const verdict = verdictOf(node);
  const statement = statementDropping(verdict);
  if (!statement || !standsAlone(module, statement)) return [];
  if (context.tolerates.length > 0 || isObserved(node) || (isOperation && verdict === node && mayBeUnderTest(node)))
    return [];
  const message = say(
    "The result of this comparison is thrown away, so the test passes either way. Assert it.",
    "此比较的结果被丢弃了，无论结果如何测试都会通过。请对它做断言。",
  );
  const fixes = [assertionFix(file, statement, verdict, isElementwise && verdict === node)];
  return [{ start: verdict.start, end: verdict.end, message, fixes }];
}

export const discardedComparison: Rule = {
  name: "discarded-comparison",
  severity: "warning",
  summary: say("A comparison is made and its result is thrown away.", "做了比较，却丢弃了结果。"),
  check(file): Problem[] {
    const { flow } = file;
    const elementwise = new Set(flow.where("operations", comparesTensors).map(({ node }) => node));
    return [
      ...flow.where("calls", isDroppedCall).flatMap(comparisonIn),
      ...flow
        .where("comparisons", isDroppedComparison)
        .map(({ node, context }) => ({ node, context, isElementwise: elementwise.has(node), isOperation: true })),
    ].flatMap((comparison) => problemsAt(file, comparison));
  },
};
