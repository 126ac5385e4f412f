import { calledName } from "../../semantic/names";
import type { Arm, Compound, Conditional, Logical, Match } from "../../syntax/ast";
import { modulesOf } from "../../syntax/imports";
import { descendants, lastName } from "../../syntax/walk";
import { allOf, anyOf, flag, flagOf, isForcedByCuda } from "../domain/flags";
import { join } from "../domain/join";
import type { Changes } from "../domain/store";
import { type Flag, unknown, type Value } from "../domain/values";
import { contextWith, type ExecutionContext } from "../flow";
import { assign } from "./assignment";
import { argument, evaluate } from "./expressions";
import type { Interpreter } from "./interpreter";
import { merge, type Outcome } from "./outcomes";
import { runBlock } from "./statements";

export function runIf(interpreter: Interpreter, statement: Compound, index = 0): undefined {
  const arm = statement.arms[index];
  if (!arm) return;
  if (arm.keyword === "else") return runBlock(interpreter, arm.body);
  // Each `elif` is one level of recursion, so a very long chain is taken as plain alternatives.
  if (!arm.test || index > 50) return runAlternatives(interpreter, statement.arms.slice(index), () => flag(undefined));
  const condition = flagOf(evaluate(interpreter, arm.test));
  const sides = { test: arm.test, ifTrue: arm.body, ifFalse: statement.arms.slice(index + 1) };
  const rest = (): undefined => runIf(interpreter, statement, index + 1);
  interpreter.models.branch(interpreter, condition, sides, () => runBlock(interpreter, arm.body), rest);
}

export function evaluateConditional(interpreter: Interpreter, { test, ifTrue, ifFalse }: Conditional): Value {
  const condition = flagOf(evaluate(interpreter, test));
  const sides = { test, ifTrue: [ifTrue], ifFalse: [ifFalse] };
  return interpreter.models.branch(
    interpreter,
    condition,
    sides,
    () => evaluate(interpreter, ifTrue),
    () => evaluate(interpreter, ifFalse),
  );
}

export function evaluateLogical(interpreter: Interpreter, node: Logical): Value {
  const left = evaluate(interpreter, node.left);
  const first = flagOf(left);
  const stopsAt = node.operator === "or";
  let right: Value = unknown;
  const evaluateRight = (): undefined => {
    right = evaluate(interpreter, node.right);
  };
  if (first.actual === stopsAt) {
    const reach = isForcedByCuda(first) && interpreter.context.reach !== "unreachable" ? "dormant" : "unreachable";
    interpreter.runUnreachable(evaluateRight, contextWith(interpreter.context, { reach }));
  } else if (first.actual === undefined) interpreter.withContext({ undecided: node.left }, evaluateRight);
  else evaluateRight();

  if (left.kind === "flag" || (right as Value).kind === "flag") {
    const both = (stopsAt ? anyOf : allOf)([first, flagOf(right)]);
    // Beside a test for the NPU, a CUDA probe has done its job.
    if (stopsAt && both.asksForNpu) interpreter.models.noteCondition(interpreter, node, both);
    const isPlain = first.probes.length === 0 && !(first.asksForNpu && (right as Value).kind === "flag");
    const isTaken = first.actual === !stopsAt && isPlain;
    return isTaken ? right : both;
  }
  if (first.actual === undefined) return join([left, right]);
  return first.actual === stopsAt ? left : right;
}

/** Runs the first arm that matches, which may be any or none. */
function runAlternatives(interpreter: Interpreter, arms: readonly Arm[], matches: (arm: Arm) => Flag): undefined {
  const outcomes = [];
  let isSettled = false;
  const undecidedAt = (undecided: Arm): ExecutionContext => contextWith(interpreter.context, { undecided });
  for (const arm of arms) {
    const { actual } = matches(arm);
    const run = (): undefined => runBlock(interpreter, arm.body);
    if (isSettled || actual === false) interpreter.runUnreachable(run);
    else outcomes.push(interpreter.fork(actual && outcomes.length === 0 ? interpreter.context : undecidedAt(arm), run));
    isSettled ||= actual === true;
  }
  if (!isSettled) outcomes.push(interpreter.fork(interpreter.context, () => undefined));
  merge(interpreter, outcomes);
  if (arms[0]) noteEarlyExits(interpreter, arms[0], outcomes);
}

/** What follows is reached only if none of these paths was taken, which cannot be decided. */
function noteEarlyExits(interpreter: Interpreter, undecided: Arm, outcomes: readonly Outcome[]): void {
  for (const { exit } of interpreter.exit ? [] : outcomes)
    if (exit && exit !== "raise")
      interpreter.context = contextWith(interpreter.context, exit === "skip" ? { mayBeSkipped: true } : { undecided });
}

export function runMatch(interpreter: Interpreter, statement: Match): undefined {
  const subject = argument(interpreter, statement.subject);
  runAlternatives(interpreter, statement.arms, ({ test }) => {
    const nodes = test ? descendants(test) : [];
    if (test && nodes.every((node) => node.kind === "string" || node.kind === "text" || node.kind === "binary")) {
      const literals = nodes.filter((node) => node.kind === "string");
      const matches = anyOf(
        literals.map((literal) =>
          flagOf(interpreter.models.comparisonValue(interpreter, test, "==", subject, argument(interpreter, literal))),
        ),
      );
      interpreter.models.noteCondition(interpreter, test, matches);
      return matches;
    }
    for (const node of nodes) {
      const isCapture =
        node.kind === "name" &&
        node.parent?.kind !== "attribute" &&
        !(node.parent?.kind === "call" && node.parent.callee === node);
      if (isCapture) assign(interpreter, node, unknown);
    }
    return flag(test?.kind === "name" ? true : undefined);
  });
}

/** The exceptions that a handler lets the test survive. One that raises or fails does not. */
function caughtBy(arm: Arm): string[] {
  const fails = arm.body.some((statement) => {
    if (statement.kind === "raise") return !/Skip/.test(calledName(statement.values[0]));
    return statement.kind === "expression" && lastName(statement.value) === "fail";
  });
  if (fails) return [];
  const types = !arm.test
    ? ["Exception"]
    : (arm.test.kind === "collection" ? arm.test.items : [arm.test]).map(lastName);
  return types.map((type) => (type === undefined || /^(Base)?Exception$/.test(type) ? "*" : type));
}

/** `try: import torch_npu` does not fail on an NPU host. */
function onlyImportsInstalled(interpreter: Interpreter, { body }: Arm): boolean {
  const modules = body.flatMap((statement) => (statement.kind === "import" ? modulesOf(statement) : []));
  const isPlain = body.every((statement) => statement.kind === "import" || statement.kind === "assignment");
  return isPlain && modules.length > 0 && modules.every((module) => interpreter.models.isInstalled(module));
}

export function runTry(interpreter: Interpreter, { arms }: Compound): undefined {
  const [attempt] = arms;
  if (!attempt) return;
  const handlers = arms.filter((arm) => arm.keyword === "except");
  const bodyOf = (keyword: Arm["keyword"]): Arm["body"] => arms.find((arm) => arm.keyword === keyword)?.body ?? [];
  const { context } = interpreter;
  const cannotFail = onlyImportsInstalled(interpreter, attempt);
  const tolerates = [...context.tolerates, ...handlers.flatMap(caughtBy)];
  const success = interpreter.fork(context, () => {
    interpreter.withContext({ tolerates }, () => runBlock(interpreter, attempt.body));
    return runBlock(interpreter, bodyOf("else"));
  });
  const outcomes = [success];
  for (const handler of handlers) {
    const run = (): undefined => {
      // The attempt may have got anywhere before it failed.
      for (const [key, value] of success.changes)
        interpreter.store.set(key, join([interpreter.before(key, "carried") ?? value, value]));
      if (handler.test) evaluate(interpreter, handler.test);
      if (handler.target) assign(interpreter, handler.target, unknown);
      return runBlock(interpreter, handler.body);
    };
    if (cannotFail) interpreter.runUnreachable(run);
    else outcomes.push(interpreter.fork(contextWith(context, { undecided: handler }), run));
  }
  merge(interpreter, outcomes);
  if (handlers[0]) noteEarlyExits(interpreter, handlers[0], outcomes);
  const { exit } = interpreter;
  if (exit) interpreter.runUnreachable(() => runCleanUp(interpreter, success.changes, bodyOf("finally")), context);
  else runBlock(interpreter, bodyOf("finally"));
}

/** A `finally` block after every path has left. */
function runCleanUp(interpreter: Interpreter, changes: Changes, block: Arm["body"]): void {
  for (const key of changes.keys()) interpreter.store.set(key, unknown);
  runBlock(interpreter, block);
}
