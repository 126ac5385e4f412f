import { transferModule } from "../../../facts/transfer";
import { isTestName } from "../../../semantic/tests";
import type { Node, Statement } from "../../../syntax/ast";
import { modulesOf } from "../../../syntax/imports";
import { descendants, dottedName, lastName, siblingsOf } from "../../../syntax/walk";
import { isForcedByCuda } from "../../domain/flags";
import type { Flag } from "../../domain/values";
import { contextWith, type ExecutionContext, type Guard } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { Sides } from "../../interpreter/models";
import { suppliesReference } from "./reference";

const npuName = /(?<![a-z])npu|privateuse|accelerator|hccl/i;

export function spellsNpu(nodes: readonly Node[]): boolean {
  return nodes.some((root) =>
    descendants(root).some((node) => {
      if (node.kind === "name" || node.kind === "attribute") return npuName.test(lastName(node) ?? "");
      if (node.kind === "import") return modulesOf(node).includes(transferModule);
      return node.kind === "text" && /^(npu(:\d*)?|hccl|privateuse1)$/.test(node.text);
    }),
  );
}

function lastStatement(nodes: readonly Node[]): Node | undefined {
  const last = nodes.at(-1);
  return last?.kind === "arm" && last.keyword === "else" ? last.body.at(-1) : last;
}

/** How a block gives up on the test, if that is how it ends. */
export function givingUp(nodes: readonly Node[]): "skips" | "returns" | undefined {
  const last = lastStatement(nodes);
  if (last?.kind === "continue" || (last?.kind === "return" && last.values.length === 0)) return "returns";
  const value =
    last?.kind === "expression"
      ? last.value
      : last?.kind === "raise" || last?.kind === "return"
        ? last.values[0]
        : undefined;
  if (/^(skipTest|SkipTest|skip|exit)$/.test((value && lastName(value)) ?? "")) return "skips";
  return last?.kind === "raise" ? "skips" : undefined;
}

/** A call that makes a decorator or a mark from a condition on which to skip. */
export function isSkipCall(node: Node): boolean {
  const name = node.kind === "call" && node.callee.kind !== "call" ? lastName(node) : undefined;
  return /^skip(If|Unless|if|_but_pass_in_sandcastle_if)$/.test(name ?? "");
}

function assignedNames(nodes: readonly Node[]): (string | undefined)[] {
  return nodes.flatMap((node) => (node.kind === "assignment" ? node.targets.map(dottedName) : []));
}

function isForNpu(node: Node): boolean {
  return node.kind === "arm" && node.test !== undefined && spellsNpu([node.test]) && !givingUp(node.body);
}

/** Whether the NPU has a way of its own beside one side of a condition, which is then only another device's. */
export function hasNpuAlternative({ test, statement }: Sides, side: readonly Node[], other: readonly Node[]): boolean {
  if (!givingUp(other) && spellsNpu(other)) return true;
  // `elif npu: ... else: skip` gives up only after the NPU has had its turn.
  const arms = other
    .flatMap((node): readonly Node[] => (node.kind === "arm" && node.keyword === "else" ? node.body : [node]))
    .flatMap((node): readonly Node[] => (node.kind === "if" ? node.arms : [node]));
  if (arms.some(isForNpu)) return true;
  if (!statement) return false;
  const earlierTests = statement.arms.flatMap((arm) => (arm.test && arm.end < test.start ? [arm.test] : []));
  if (spellsNpu(earlierTests)) return true;
  const outer =
    statement.parent?.kind === "arm" && statement.parent.keyword === "else" ? statement.parent.parent : undefined;
  if (outer?.kind === "if" && spellsNpu(outer.arms.flatMap((arm) => arm.test ?? []))) return true;
  if (givingUp(other)) return false;

  const siblings = siblingsOf(statement);
  const index = siblings.indexOf(statement);
  const asksForNpu = (sibling: Statement): boolean =>
    sibling.kind === "if" && sibling !== statement && sibling.arms.some(isForNpu);
  if (siblings.slice(Math.max(0, index - 3), index + 4).some(asksForNpu)) return true;
  if (lastStatement(side)?.kind === "return") return spellsNpu(siblings.slice(index + 1));
  const overridden = assignedNames(side);
  const previous = siblings.slice(Math.max(0, index - 3), index);
  return spellsNpu(previous.filter((sibling) => assignedNames([sibling]).some((name) => overridden.includes(name))));
}

export function noteProbes(interpreter: Interpreter, condition: Flag, isBesideNpu = false): void {
  for (const { node } of condition.probes) interpreter.events.decisions.push({ probe: node, isBesideNpu });
}

/** The condition keeps CUDA's own case off an NPU host, so what it asks about the host must stay as it is. */
export function noteCudaCase(interpreter: Interpreter, condition: Flag): void {
  noteProbes(interpreter, { ...condition, probes: condition.probes.filter(({ about }) => about === "host") }, true);
}

/** The context of code that a false condition keeps from running. It may come with a new guard. */
export function contextBehind(
  interpreter: Interpreter,
  condition: Flag,
  node: Node,
  effect: Guard["effect"] | undefined,
  isMark = false,
): ExecutionContext {
  const { context } = interpreter;
  const unreachable: ExecutionContext = contextWith(context, { reach: "unreachable" });
  if (context.hasNpuTwin && context.reach !== "unreachable") noteCudaCase(interpreter, condition);
  if (context.reach === "unreachable" || context.hasNpuTwin || context.isOffNpu || !isForcedByCuda(condition))
    return unreachable;
  if (condition.follows && condition.probes.length === 0)
    return contextWith(context, { reach: "dormant", guard: condition.follows });
  if (!effect || context.reach === "dormant")
    return context.guard ? contextWith(context, { reach: "dormant" }) : unreachable;
  const guard: Guard = { node, effect, probes: condition.probes, isBare: condition.isBare, isMark, context };
  interpreter.events.guards.push(guard);
  return contextWith(context, { reach: "guarded", guard });
}

/** What a decided condition does to its test, or undefined if it only keeps out another device's code. */
export function effectOf(interpreter: Interpreter, condition: Flag, sides: Sides): Guard["effect"] | undefined {
  if (!isForcedByCuda(condition)) return undefined;
  const [taken, untaken] = condition.actual ? [sides.ifTrue, sides.ifFalse] : [sides.ifFalse, sides.ifTrue];
  const effect = givingUp(taken);
  if ((!effect && givingUp(untaken)) || hasNpuAlternative(sides, untaken, taken)) return undefined;
  if (!effect && suppliesReference(interpreter.context.root, untaken, taken, spellsNpu)) return undefined;
  if (condition.probes.some((probe) => probe.about === "host")) return effect ?? "falls-back";
  // Asking where one tensor is, is a guard only when the test itself gives up on the answer.
  const isInTest = interpreter.frame.depth === 1 && isTestName(interpreter.context.root?.name.id ?? "");
  const last = lastStatement(taken);
  const isSkip =
    effect === "skips" && (last?.kind !== "raise" || /Skip/.test((last.values[0] && lastName(last.values[0])) ?? ""));
  return isSkip || (isInTest && last?.kind === "return" && effect) ? effect : undefined;
}
