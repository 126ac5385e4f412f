import type { Arm, Compound, Conditional, Expression, Logical, Match, Name } from "../../syntax/ast";
import { modulesOf } from "../../syntax/imports";
import { descendants, lastName } from "../../syntax/walk";
import { allOf, anyOf, flag, flagOf, isForcedByCuda } from "../flags";
import { type Site, siteWith } from "../flow";
import { join, loosened } from "../join";
import type { Changes, Slot } from "../store";
import { type Flag, tensorOf, unknown, type Value } from "../values";
import { assign } from "./assignment";
import { equality } from "./comparisons";
import { evaluate } from "./expressions";
import { effectOf, hasNpuAlternative, noteProbes, type Sides, siteBehind, spellsNpu } from "./guards";
import type { Machine } from "./machine";
import { runBlock } from "./statements";

type Side = () => Value | undefined;

function decide(machine: Machine, asked: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Value {
  noteProbes(machine, asked);
  const { site } = machine;
  const isBesideNpu = asked.probes.length > 0 && hasNpuAlternative(sides, sides.ifTrue, sides.ifFalse);
  if (isBesideNpu) for (const probe of asked.probes) machine.journal.probesBesideNpu.push(probe.node);
  // A device that the file calls "cuda" is a fault of its own, and does not make the CUDA branch the NPU's.
  const onlyPretends =
    isBesideNpu && asked.here && !asked.probes.some(({ about }) => about === "host") && isCudaBranch(sides);
  const condition = onlyPretends && !site.transfer ? flag(false) : asked;
  if (condition.here === undefined) {
    const inspected = tensorsInspectedBy(machine, sides.test);
    const unsure = (side: Side) => (): Value | undefined => {
      for (const slot of inspected) machine.store.set(slot, loosened(machine.read(slot)));
      return side();
    };
    const siteIf = (truth: boolean): Site => (condition.ifNpu === !truth ? siteWith(site, { isOffNpu: true }) : site);
    return machine.merge([machine.fork(siteIf(true), unsure(ifTrue)), machine.fork(siteIf(false), unsure(ifFalse))]);
  }
  const [taken, other] = condition.here ? [ifTrue, ifFalse] : [ifFalse, ifTrue];
  const behind = siteBehind(machine, condition, sides.test, effectOf(machine, condition, sides));
  if (behind.guard !== site.guard) return machine.merge([machine.fork(site, taken), machine.fork(behind, other)]);
  machine.aside(other, behind);
  return taken() ?? unknown;
}

/** A test that we cannot decide, such as `on_host(x)`, may be about where x is, so neither side can count on that. */
function tensorsInspectedBy(machine: Machine, test: Expression): Slot[] {
  const slots: Slot[] = [];
  for (const node of descendants(test)) {
    const slot = node.kind === "name" && isInspected(node) ? machine.scope.slots.get(node.id) : undefined;
    if (slot && tensorOf(machine.read(slot))) slots.push(slot);
  }
  return slots;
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
function noteHiddenNpuBranch(machine: Machine, condition: Flag, { test, ifFalse }: Sides): void {
  if (!condition.here || !machine.site.transfer) return;
  const probes = condition.probes.filter((probe) => probe.about === "host");
  if (probes.length === 0 || spellsNpu([test])) return;
  const laterTests = ifFalse.flatMap((node) => {
    const inner =
      node.kind === "arm" && node.keyword === "else" && node.body[0]?.kind === "if" ? node.body[0].arms : [node];
    return inner.flatMap((each) => (each.kind === "arm" || each.kind === "conditional" ? (each.test ?? []) : []));
  });
  if (spellsNpu(laterTests)) machine.events.hiddenNpuBranches.push({ node: test, probes, site: machine.site });
}

export function runIf(machine: Machine, statement: Compound, index = 0): undefined {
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

export function evaluateConditional(machine: Machine, { test, ifTrue, ifFalse }: Conditional): Value {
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

export function evaluateLogical(machine: Machine, node: Logical): Value {
  const left = evaluate(machine, node.left);
  const first = flagOf(left);
  const stopsAt = node.operator === "or";
  let right: Value = unknown;
  const evaluateRight = (): undefined => {
    right = evaluate(machine, node.right);
  };
  if (first.here === stopsAt) {
    const reach = isForcedByCuda(first) && machine.site.reach !== "foreign" ? "dormant" : "foreign";
    machine.aside(evaluateRight, siteWith(machine.site, { reach }));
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
function runAlternatives(machine: Machine, arms: readonly Arm[], matches: (arm: Arm) => Flag): undefined {
  const paths = [];
  let isSettled = false;
  for (const arm of arms) {
    const { here } = matches(arm);
    const run = (): undefined => runBlock(machine, arm.body);
    if (isSettled || here === false) machine.aside(run);
    else paths.push(machine.fork(machine.site, run));
    isSettled ||= here === true;
  }
  if (!isSettled) paths.push(machine.fork(machine.site, () => undefined));
  machine.merge(paths);
}

export function runMatch(machine: Machine, statement: Match): undefined {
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

export function runTry(machine: Machine, { arms }: Compound): undefined {
  const [attempt] = arms;
  if (!attempt) return;
  const handlers = arms.filter((arm) => arm.keyword === "except");
  const bodyOf = (keyword: Arm["keyword"]): Arm["body"] => arms.find((arm) => arm.keyword === keyword)?.body ?? [];
  const { site } = machine;
  const cannotFail = onlyImportsTorch(attempt);
  const tolerates = [...site.tolerates, ...handlers.flatMap(caughtBy)];
  const success = machine.fork(site, () => {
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
    else paths.push(machine.fork(site, run));
  }
  machine.merge(paths);
  const { exit } = machine;
  if (exit) machine.aside(() => runCleanUp(machine, success.changes, bodyOf("finally")), site);
  else runBlock(machine, bodyOf("finally"));
}

/** A `finally` block after every path has left. */
function runCleanUp(machine: Machine, changes: Changes, block: Arm["body"]): void {
  for (const key of changes.keys()) machine.store.set(key, unknown);
  runBlock(machine, block);
}
