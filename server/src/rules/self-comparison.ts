import type { AnalyzedFile } from "../analysis/file";
import { type CallEvent, type EventTypes, type ExecutionContext, isMocked, wouldFail } from "../analysis/flow";
import { polarityOf } from "../analysis/queries/polarity";
import type { Expression, FunctionDefinition, Node } from "../syntax/ast";
import { lineEnd, textOf } from "../syntax/edits";
import { descendants, enclosing, lastName, literalText, siblingsOf, statementOf } from "../syntax/walk";
import { contains } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

const equalityAssertion = /^assert(?!.*Not)\w*Equals?$|^assert_(close|allclose|(array_)?(almost_)?equal)$/;
const equalityFunction = /^(torch|numpy)\.(Tensor\.)?(equal|allclose|array_equal)$/;
/** Methods that give the same numbers in another place or type. */
const move = /^(cpu|npu|cuda|to|numpy|detach|item|tolist|float|half|double|astype|contiguous)$/;

type Aliases = ReadonlyMap<string, string>;

/** A spelling of an expression that only reads or moves a value. Undefined for one that computes. */
function keyOf(node: Expression, aliases: Aliases): string | undefined {
  const joined = (parts: readonly Expression[]): string | undefined => {
    const keys = parts.map((part) => keyOf(part, aliases));
    return keys.includes(undefined) ? undefined : keys.join();
  };
  const after = (head: Expression, tail: string | undefined, open: string): string | undefined => {
    const key = tail === undefined ? undefined : keyOf(head, aliases);
    return key && `${key}${open}${tail};`;
  };
  switch (node.kind) {
    case "name":
      return aliases.get(node.id) ?? node.id;
    case "constant":
      return `${node.value}`;
    case "string":
      return JSON.stringify(literalText(node));
    case "attribute":
      return after(node.object, node.name, ".");
    case "subscript":
      return after(node.object, joined(node.indices), "[");
    case "call": {
      if (node.callee.kind !== "attribute" || !move.test(node.callee.name)) return undefined;
      const values = joined([...node.args, ...node.keywords.map(({ value }) => value)]);
      return after(node.callee, values, `(${node.keywords.map(({ name }) => name).join()}=`);
    }
    default:
      return undefined;
  }
}

function isMovedName(node: Expression): boolean {
  return node.kind === "call" && node.callee.kind === "attribute"
    ? isMovedName(node.callee.object)
    : node.kind === "name";
}

/** What the moves just above an assertion have named. Any other statement may change a value, and so ends them. */
function aliasesAt(node: Node): Aliases {
  const statement = statementOf(node);
  const block = statement ? siblingsOf(statement) : [];
  const moves: { readonly name: string; readonly value: Expression }[] = [];
  const aliases = new Map<string, string>();
  for (let index = statement ? block.indexOf(statement) - 1 : -1; index >= 0; index--) {
    const each = block[index];
    if (each?.kind !== "assignment" || each.operator || each.targets.length > 1) break;
    const { targets, value } = each;
    if (targets[0]?.kind !== "name" || value.kind !== "call" || !isMovedName(value) || !keyOf(value, aliases)) break;
    moves.unshift({ name: targets[0].id, value });
  }
  for (const { name, value } of moves) aliases.set(name, keyOf(value, aliases) ?? name);
  return aliases;
}

function areSame(left: Expression | undefined, right: Expression | undefined): boolean {
  if (!left || !right || left.kind === "constant" || left.kind === "string") return false;
  const aliases = aliasesAt(left);
  const key = keyOf(left, aliases);
  // In `x.npu()` against `y`, where `y = x.npu()`, the move is what is tested.
  return key !== undefined && left.kind === right.kind && key === keyOf(right, aliases);
}

function assertsSelfEquality({ node, args }: CallEvent): boolean {
  // Reading something imported twice, such as `torch.default_generator`, tests that it is stable.
  if (args[0]?.value.kind === "reference" && args[0].value.node === args[0].node) return false;
  return equalityAssertion.test(lastName(node) ?? "") && areSame(node.args[0], node.args[1]);
}

function callsSelfEquality({ node, path = "", receiver }: CallEvent): boolean {
  if (!equalityFunction.test(path) || polarityOf(node) !== "asserted") return false;
  return receiver ? areSame(receiver.node, node.args[0]) : areSame(node.args[0], node.args[1]);
}

function writesSelfEquality({ node }: EventTypes["comparisons"]): boolean {
  const [left, right] = node.operands;
  return node.operators.join() === "==" && polarityOf(node) === "asserted" && areSame(left, right);
}

/** A result that is assigned and never read is most likely what the other side was meant to be. */
function leavesResultUnread(owner: FunctionDefinition, assertion: Node): boolean {
  const names = descendants(owner).filter((node) => node.kind === "name");
  return names.some(
    (name) =>
      name.parent?.kind === "assignment" &&
      name.parent.targets.includes(name) &&
      name.start < assertion.start &&
      !name.id.startsWith("_") &&
      !names.some((other) => other.id === name.id && other.start > name.start),
  );
}

interface Candidate {
  readonly node: Expression;
  readonly context: ExecutionContext;
}

/** `x == x` is how one looks for NaN, and how one tests `==` itself. */
function isMistake({ module }: AnalyzedFile, { node, context }: Candidate, isAssertion: boolean): boolean {
  const owner = enclosing(node, "function");
  if (!owner || !contains(module, node) || !wouldFail(context, "AssertionError")) return false;
  const line = textOf(module, { start: node.start, end: lineEnd(module.text, node.end).start });
  if (/(?<![a-z])nans?(?![a-z])/i.test(`${owner.name.id} ${line}`)) return false;
  if (/^test_?assert/i.test(owner.name.id)) return false;
  const testsEquality = /(^|_)(eq|equals?|equality|(all|is)close|hash\w*|compar\w+|reflexiv\w+|identity)(_|$)/i.test(
    owner.name.id,
  );
  return (isAssertion && !testsEquality) || leavesResultUnread(owner, node);
}

const message = say(
  "Both sides are the same value, so this check does not notice a wrong result. Compare it with the expected one.",
  "两边是同一个值，此检查发现不了错误的结果。请与期望值比较。",
);

export const selfComparison: Rule = {
  name: "self-comparison",
  severity: "warning",
  summary: say("An assertion compares a value with itself.", "断言把一个值与它自己比较。"),
  check(file): Problem[] {
    const { flow } = file;
    const isReal = ({ context, path = "" }: CallEvent): boolean => !isMocked(context, path);
    const assertions = [...flow.where("calls", assertsSelfEquality), ...flow.where("calls", callsSelfEquality)].filter(
      isReal,
    );
    const others = flow.where("comparisons", writesSelfEquality);
    return [
      ...assertions.filter((each) => isMistake(file, each, true)),
      ...others.filter((each) => isMistake(file, each, false)),
    ].map(({ node: { start, end } }) => ({ start, end, message }));
  },
};
