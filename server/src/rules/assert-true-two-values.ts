import { isDtype } from "../analysis/domain/devices";
import { optionsOf, wholeText } from "../analysis/domain/values";
import type { Argument, CallEvent } from "../analysis/flow";
import type { Fix } from "../fixes/fix";
import type { Expression } from "../syntax/ast";
import { nameSpan } from "../syntax/edits";
import { descendants, dottedName, enclosing, lastName, literalText } from "../syntax/walk";
import { replace } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

const conditionName =
  /(^|_)(is|has|are|was|can|should|all|any|ok|same|equal|eq|exists?|contains?|match(es|ed)?|check|compare|verify|success(ful)?|passed|found|valid|flag|cond(ition)?|enabled|available|called|requires)(_|$|[A-Z])|^(is[a-z]+|hasattr|callable|bool|allclose|search|fullmatch|(starts|ends)with|training|wasSuccessful)$/;

const messageName =
  /(^|_)(msg|message|reason|why|err|error|desc|description|details?|hint|info|note|file|label|name|log|report|stdout|stderr|traceback|e|exc?)s?\d*(_|$)|Msg|Message/i;

/** A truthy value that is written out: the check passes whatever the second argument is. */
function isConstant({ node, value }: Argument): boolean {
  if (node.kind === "constant") return Boolean(node.value);
  return Boolean(literalText(node)) || (node.kind === "attribute" && isDtype(value));
}

function isConditionInForm(node: Expression): boolean {
  if (node.kind === "unary") return node.operator === "not";
  return node.kind === "comparison" || node.kind === "logical" || node.kind === "constant";
}

function isCondition({ node, value }: Argument, second: Argument): boolean {
  if (isConditionInForm(node)) return true;
  // Whatever a variable is called, a number after it is a count to compare with.
  if (node.kind === "name" && second.node.kind === "constant" && typeof second.node.value === "number") return false;
  if (value.kind === "flag" && !value.isCount) return true;
  return conditionName.test(lastName(node) ?? "") || (second.value.kind !== "tensor" && holdsCondition(node));
}

/** A variable that its function sets to a condition. */
function holdsCondition(node: Expression): boolean {
  const scope = node.kind === "name" ? enclosing(node, "function") : undefined;
  return (scope ? descendants(scope) : []).some(
    (each) =>
      each.kind === "assignment" &&
      each.targets.some((target) => dottedName(target) === dottedName(node)) &&
      (each.value.kind === "constant"
        ? typeof each.value.value === "boolean"
        : isConditionInForm(each.value) || conditionName.test(lastName(each.value) ?? "")),
  );
}

function isString({ node, value }: Argument): boolean {
  if (optionsOf(value).some(({ kind }) => kind === "text")) return true;
  if (node.kind === "binary") return descendants(node).some(({ kind }) => kind === "string");
  return node.kind === "call" && /^(str|repr|p?format\w*|join|dumps|dedent)$/.test(lastName(node) ?? "");
}

/** `assertTrue(x.device.type, "npu")` and `assertTrue(str(a), str(b))` compare two strings. */
function isComparedString(first: Argument, second: Argument): boolean {
  const isName = first.value.kind === "device" || /^(type|device|(__)?name(__)?)$/.test(lastName(first.node) ?? "");
  if (!isName && !isString(first)) return false;
  const isTwin =
    second.node.kind !== "name" &&
    lastName(second.node) !== undefined &&
    lastName(second.node) === lastName(first.node);
  return isTwin || [first, second].some(({ value }) => /^[\w.:]+$/.test(wholeText(value) ?? ""));
}

function isMessage(first: Argument, second: Argument): boolean {
  const isSentence =
    second.node.kind === "string" && second.node.parts.some((part) => part.kind === "text" && /\s/.test(part.text));
  if (isSentence) return true;
  if (isComparedString(first, second)) return false;
  if (isString(second) || messageName.test(lastName(second.node) ?? "")) return true;
  // `assertTrue(supports(op), op)` shows what was asked about.
  return descendants(first.node).some((each) => each.kind === "name" && each.id === dottedName(second.node));
}

function assertsTwoValues({ node, args }: CallEvent): boolean {
  return args.length > 1 && lastName(node) === "assertTrue";
}

function problemsAt({ node, args }: CallEvent): Problem[] {
  const { callee } = node;
  const [first, second] = args;
  if (callee.kind !== "attribute" || !first || !second) return [];
  if (first.isUnpacked || second.isUnpacked) return [];
  const hasMessage = isMessage(first, second);
  if (!isConstant(first) && (hasMessage || isCondition(first, second))) return [];
  const name = nameSpan(callee);
  const isAboutKind = /(Exception|Error|Warning)$/.test(lastName(second.node) ?? "") && first.node.kind === "name";
  const method = isAboutKind ? "assertIsInstance" : "assertEqual";
  const message = isConstant(first)
    ? say(
        "assertTrue checks only its first argument, a constant here, so this cannot fail. To compare two values, use assertEqual.",
        "assertTrue 只检查第一个参数，而它是常量，所以这里永远不会失败。要比较两个值，请用 assertEqual。",
      )
    : say(
        `assertTrue takes its second argument as the message, and compares nothing. Use ${method}.`,
        `assertTrue 把第二个参数当作失败消息，不会做任何比较。请改用 ${method}。`,
      );
  const title = say(`Use ${method}`, `改用 ${method}`);
  const fixes: Fix[] = hasMessage ? [] : [{ title, safe: false, changes: () => [replace(name, method)] }];
  return [{ start: name.start, end: node.end, message, fixes }];
}

export const assertTrueTwoValues: Rule = {
  name: "assert-true-two-values",
  severity: "warning",
  summary: say("assertTrue(a, b) does not compare a with b.", "assertTrue(a, b) 不会比较 a 和 b。"),
  check: ({ flow }): Problem[] => flow.where("calls", assertsTwoValues).flatMap(problemsAt),
};
