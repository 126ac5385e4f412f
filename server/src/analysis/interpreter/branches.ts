import type { Arm, Compound, Conditional, Expression, Logical, Match, Name } from "../../syntax/ast";
import { modulesOf } from "../../syntax/imports";
import { descendants, lastName } from "../../syntax/walk";
import { allOf, anyOf, flag, flagOf, isForcedByCuda } from "../domain/flags";
import { join, widen } from "../domain/join";
import type { Changes, Variable } from "../domain/store";
import { type Flag, tensorOf, unknown, type Value } from "../domain/values";
import { contextWith, type ExecutionContext } from "../flow";
import { effectOf, hasNpuAlternative, noteProbes, type Sides, siteBehind, spellsNpu } from "../models/guards";
import { assign } from "./assignment";
import { equality } from "./comparisons";
import { evaluate } from "./expressions";
import type { Interpreter } from "./interpreter";
import { runBlock } from "./statements";

type Side = () => Value | undefined;

function decide(machine: Interpreter, asked: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Value {
  noteProbes(machine, asked);
  const { context } = machine;
  const isBesideNpu = asked.probes.length > 0 && hasNpuAlternative(sides, sides.ifTrue, sides.ifFalse);
  if (isBesideNpu) for (const probe of asked.probes) machine.journal.probesBesideNpu.push(probe.node);
  // A device that the file calls "cuda" is a fault of its own, and does not make the CUDA branch the NPU's.
  const onlyPretends =
    isBesideNpu && asked.here && !asked.probes.some(({ about }) => about === "host") && isCudaBranch(sides);
  const condition = onlyPretends && !context.transfer ? flag(false) : asked;
  if (condition.here === undefined) {
    const inspected = tensorsInspectedBy(machine, sides.test);
    const unsure = (side: Side) => (): Value | undefined => {
      for (const variable of inspected) machine.store.set(variable, widen(machine.read(variable)));
      return side();
    };
    const siteIf = (truth: boolean): ExecutionContext =>
      condition.ifNpu === !truth ? contextWith(context, { isOffNpu: true }) : context;
    return machine.merge([machine.fork(siteIf(true), unsure(ifTrue)), machine.fork(siteIf(false), unsure(ifFalse))]);
  }
  const [taken, other] = condition.here ? [ifTrue, ifFalse] : [ifFalse, ifTrue];
  const behind = siteBehind(machine, condition, sides.test, effectOf(machine, condition, sides));
  if (behind.guard !== context.guard) return machine.merge([machine.fork(context, taken), machine.fork(behind, other)]);
  machine.aside(other, behind);
  return taken() ?? unknown;
}

/** A test that we cannot decide, such as `on_host(x)`, may be about where x is, so neither side can count on that. */
function tensorsInspectedBy(machine: Interpreter, test: Expression): Variable[] {
  const variables: Variable[] = [];
  for (const node of descendants(test)) {
    const variable = node.kind === "name" && isInspected(node) ? machine.scope.variables.get(node.id) : undefined;
    if (variable && tensorOf(machine.read(variable))) variables.push(variable);
  }
  return variables;
}

function isInspected(name: Name): boolean {
  const { parent } = name;
  if (parent?.kind === "attribute") return /^(device|type|get_device|is_\w+)$/.test(parent.name);
  return (
    parent?.kind === "call" &&
    parent.callee !== name &&
    !/^(len|all|any|sum|equal|allclose)$/.test(lastName(parent) ?? "")
  );
}

function isCudaBranch({ test }: Sides): boolean {
  return (
    test.kind !== "unary" &&
    test.kind !== "logical" &&
    !(test.kind === "comparison" && /!=|not/.test(test.operators.join())) &&
    !spellsNpu([test])
  );
}

/** Under transfer_to_npu a CUDA probe is true, so a later test for the NPU is never made. */
function noteHiddenNpuBranch(machine: Interpreter, condition: Flag, { test, ifFalse }: Sides): void {
  if (!condition.here || !machine.context.transfer) return;
  const probes = condition.probes.filter((probe) => probe.about === "host");
  if (probes.length === 0 || spellsNpu([test])) return;
  const laterTests = ifFalse.flatMap((node) => {
    const inner =
      node.kind === "arm" && node.keyword === "else" && node.body[0]?.kind === "if" ? node.body[0].arms : [node];
    return inner.flatMap((each) => (each.kind === "arm" || each.kind === "conditional" ? (each.test ?? []) : []));
  });
  if (spellsNpu(laterTests)) machine.events.hiddenNpuBranches.push({ node: test, probes, context: machine.context });
}

export function runIf(machine: Interpreter, statement: Compound, index = 0): undefined {
  const arm = statement.arms[index];
  if (!arm) return;
  if (arm.keyword === "else") return runBlock(machine, arm.body);
  // Each `elif` is one level of recursion, so a very long chain is taken as plain alternatives.
  if (!arm.test || index > 50) return runAlternatives(machine, statement.arms.slice(index), () => flag(undefined));
  const condition = flagOf(evaluate(machine, arm.test));
  const sides = { test: arm.test, ifTrue: arm.body, ifFalse: statement.arms.slice(index + 1), statement };
  noteHiddenNpuBranch(machine, condition, sides);
  const rest = (): undefined => runIf(machine, statement, index + 1);
  decide(machine, condition, sides, () => runBlock(machine, arm.body), rest);
}

export function evaluateConditional(machine: Interpreter, { test, ifTrue, ifFalse }: Conditional): Value {
  const condition = flagOf(evaluate(machine, test));
  const sides = { test, ifTrue: [ifTrue], ifFalse: [ifFalse] };
  noteHiddenNpuBranch(machine, condition, sides);
  return decide(
    machine,
    condition,
    sides,
    () => evaluate(machine, ifTrue),
    () => evaluate(machine, ifFalse),
  );
}

export function evaluateLogical(machine: Interpreter, node: Logical): Value {
  const left = evaluate(machine, node.left);
  const first = flagOf(left);
  const stopsAt = node.operator === "or";
  let right: Value = unknown;
  const evaluateRight = (): undefined => {
    right = evaluate(machine, node.right);
  };
  if (first.here === stopsAt) {
    const reach = isForcedByCuda(first) && machine.context.reach !== "unreachable" ? "dormant" : "unreachable";
    machine.aside(evaluateRight, contextWith(machine.context, { reach }));
  } else evaluateRight();

  if (left.kind === "flag" || (right as Value).kind === "flag") {
    const both = (stopsAt ? anyOf : allOf)([first, flagOf(right)]);
    // Beside a test for the NPU, a CUDA probe has done its job.
    if (stopsAt && spellsNpu([node])) noteProbes(machine, both);
    const isTaken = first.here === !stopsAt && first.probes.length === 0;
    return isTaken ? right : both;
  }
  if (first.here === undefined) return join([left, right]);
  return first.here === stopsAt ? left : right;
}

/** Runs the first arm that matches, which may be any or none. */
function runAlternatives(machine: Interpreter, arms: readonly Arm[], matches: (arm: Arm) => Flag): undefined {
  const paths = [];
  let isSettled = false;
  for (const arm of arms) {
    const { here } = matches(arm);
    const run = (): undefined => runBlock(machine, arm.body);
    if (isSettled || here === false) machine.aside(run);
    else paths.push(machine.fork(machine.context, run));
    isSettled ||= here === true;
  }
  if (!isSettled) paths.push(machine.fork(machine.context, () => undefined));
  machine.merge(paths);
}

export function runMatch(machine: Interpreter, statement: Match): undefined {
  const subject = evaluate(machine, statement.subject);
  runAlternatives(machine, statement.arms, ({ test }) => {
    const nodes = test ? descendants(test) : [];
    if (test && nodes.every((node) => node.kind === "string" || node.kind === "text" || node.kind === "binary")) {
      const literals = nodes.filter((node) => node.kind === "string");
      const matches = anyOf(
        literals.map((literal) => equality(machine, test, subject, evaluate(machine, literal), true)),
      );
      noteProbes(machine, matches);
      return matches;
    }
    for (const node of nodes) {
      const isCapture =
        node.kind === "name" &&
        node.parent?.kind !== "attribute" &&
        !(node.parent?.kind === "call" && node.parent.callee === node);
      if (isCapture) assign(machine, node, unknown);
    }
    return flag(test?.kind === "name" ? true : undefined);
  });
}

/** The exceptions that a handler lets the test survive. One that raises or fails does not. */
function caughtBy(arm: Arm): string[] {
  const fails = arm.body.some((statement) => {
    if (statement.kind === "raise") return !/Skip/.test((statement.values[0] && lastName(statement.values[0])) ?? "");
    return statement.kind === "expression" && lastName(statement.value) === "fail";
  });
  if (fails) return [];
  const types = !arm.test
    ? ["Exception"]
    : (arm.test.kind === "collection" ? arm.test.items : [arm.test]).map(lastName);
  return types.map((type) => (type === undefined || /^(Base)?Exception$/.test(type) ? "*" : type));
}

/** `try: import torch_npu` does not fail on an NPU host. */
function onlyImportsTorch({ body }: Arm): boolean {
  const modules = body.flatMap((statement) => (statement.kind === "import" ? modulesOf(statement) : []));
  const isPlain = body.every((statement) => statement.kind === "import" || statement.kind === "assignment");
  return isPlain && modules.length > 0 && modules.every((module) => /^torch(_npu(\..*)?)?$/.test(module));
}

export function runTry(machine: Interpreter, { arms }: Compound): undefined {
  const [attempt] = arms;
  if (!attempt) return;
  const handlers = arms.filter((arm) => arm.keyword === "except");
  const bodyOf = (keyword: Arm["keyword"]): Arm["body"] => arms.find((arm) => arm.keyword === keyword)?.body ?? [];
  const { context } = machine;
  const cannotFail = onlyImportsTorch(attempt);
  const tolerates = [...context.tolerates, ...handlers.flatMap(caughtBy)];
  const success = machine.fork(context, () => {
    machine.under({ tolerates }, () => runBlock(machine, attempt.body));
    return runBlock(machine, bodyOf("else"));
  });
  const paths = [success];
  for (const handler of handlers) {
    const run = (): undefined => {
      // The attempt may have got anywhere before it failed.
      for (const [key, value] of success.changes) machine.store.set(key, join([machine.before(key) ?? value, value]));
      if (handler.test) evaluate(machine, handler.test);
      if (handler.target) assign(machine, handler.target, unknown);
      return runBlock(machine, handler.body);
    };
    if (cannotFail) machine.aside(run);
    else paths.push(machine.fork(context, run));
  }
  machine.merge(paths);
  const { exit } = machine;
  if (exit) machine.aside(() => runCleanUp(machine, success.changes, bodyOf("finally")), context);
  else runBlock(machine, bodyOf("finally"));
}

/** A `finally` block after every path has left. */
function runCleanUp(machine: Interpreter, changes: Changes, block: Arm["body"]): void {
  for (const key of changes.keys()) machine.store.set(key, unknown);
  runBlock(machine, block);
}
