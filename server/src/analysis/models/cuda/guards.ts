import { calledName } from "../../../semantic/names";
import type { Node } from "../../../syntax/ast";
import { isForcedByCuda } from "../../domain/flags";
import type { Flag } from "../../domain/values";
import { contextWith, type ExecutionContext, type Guard } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";

export function lastStatement(nodes: readonly Node[]): Node | undefined {
  const last = nodes.at(-1);
  return last?.kind === "arm" && last.keyword === "else" ? last.body.at(-1) : last;
}

/** How a block gives up on the test, if that is how it ends. */
export function givingUp(nodes: readonly Node[]): "skips" | "returns" | undefined {
  const last = lastStatement(nodes);
  if (last?.kind === "continue" || (last?.kind === "return" && last.values.length === 0)) return "returns";
  if (last?.kind === "raise") return "skips";
  const value = last?.kind === "expression" ? last.value : last?.kind === "return" ? last.values[0] : undefined;
  return /^(skipTest|SkipTest|skip|exit)$/.test(calledName(value)) ? "skips" : undefined;
}

/** A call that makes a decorator or a mark from a condition on which to skip. */
export function isSkipCall(node: Node): boolean {
  const name = node.kind === "call" && node.callee.kind !== "call" ? calledName(node) : "";
  return /^skip(If|Unless|if|_but_pass_in_sandcastle_if)$/.test(name);
}

const noNodes: readonly Node[] = [];

/** A condition that has no sides of its own has decided something. */
export function noteCondition({ events, context }: Interpreter, node: Node, value: Flag, otherSide?: boolean): void {
  if (value.probes.length > 0 || value.asksForNpu)
    events.conditions.push({ node, value, ifTrue: noNodes, ifFalse: noNodes, otherSide, context });
}

/** The condition keeps CUDA's own case off an NPU host, so what it asks about the host must stay as it is. */
export function noteCudaCase(interpreter: Interpreter, node: Node, condition: Flag): void {
  const probes = condition.probes.filter(({ about }) => about === "host");
  noteCondition(interpreter, node, { ...condition, probes }, true);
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
  const { asksForModel } = condition;
  const unreachable = contextWith(context, { reach: "unreachable", isOffNpu: context.isOffNpu || asksForModel });
  if (context.reach === "unreachable") return unreachable;
  if (context.hasNpuTwin || asksForModel) noteCudaCase(interpreter, node, condition);
  if (context.hasNpuTwin || unreachable.isOffNpu || !isForcedByCuda(condition)) return unreachable;
  if (condition.follows && condition.probes.length === 0)
    return contextWith(context, { reach: "dormant", guard: condition.follows });
  if (!effect || context.reach === "dormant")
    return context.guard ? contextWith(context, { reach: "dormant" }) : unreachable;
  const guard: Guard = { node, effect, probes: condition.probes, isBare: condition.isBare, isMark, context };
  interpreter.events.guards.push(guard);
  return contextWith(context, { reach: "guarded", guard });
}

/** The context of code that runs if a condition holds, and is skipped if not, where that cannot be decided. */
export function contextIfRun(context: ExecutionContext, runs: Flag): ExecutionContext {
  // It asks only how many NPUs there are, or which.
  if (runs.asksForNpu && runs.probes.length === 0 && runs.ifNpu !== false) return context;
  const isOffNpu = context.isOffNpu || runs.ifNpu === false || (runs.asksForModel && !context.transfer);
  return contextWith(context, { mayBeSkipped: true, isOffNpu });
}
