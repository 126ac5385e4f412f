import { gpuModelQuestion } from "../../facts/hosts";
import { architectureFlags } from "../../facts/idioms";
import { qualifiedName } from "../../semantic/names";
import type { Module, Node } from "../../syntax/ast";
import { descendants, enclosing, nodeAt } from "../../syntax/walk";
import { contains, type Span } from "../../text/edits";
import type { ExecutionContext, Guard } from "../flow";
import { mentionsNpu } from "../models/cuda/cards";
import { givingUp, isSkipCall } from "../models/cuda/guards";

// CUDA that is no fault, because of what it is there for.

function names(pattern: RegExp): (node: Node) => boolean {
  return (node: Node): boolean => pattern.test(qualifiedName(node) ?? "");
}

/** `torch.manual_seed` seeds the NPU too, so CUDA's own seed in the same function does no harm. */
export function isSpareSeed(module: Module, span: Span): boolean {
  const owner = enclosing(nodeAt(module, span), "function") ?? module;
  return descendants(owner, (node) => node.kind !== "function").some(names(/^torch(\.random)?\.manual_seed$/));
}

/** An `if` whose one branch does nothing but that. */
export function guardsOnlySpareSeeds(module: Module, { parent: arm }: Node): boolean {
  if (arm?.kind !== "arm" || arm.parent?.kind !== "if" || arm.parent.arms.length > 1) return false;
  const isSeed = names(/^torch\.cuda\.(random\.)?manual_seed(_all)?$/);
  return (
    arm.body.every((each) => each.kind === "expression" && each.value.kind === "call" && isSeed(each.value.callee)) &&
    isSpareSeed(module, arm)
  );
}

/** A test or a class that asks which GPU it has, skips on the answer, and never names the NPU. */
export function isForOneGpuModel(owner: Node): boolean {
  if (owner.kind !== "function" && owner.kind !== "class") return false;
  const nodes = (owner.kind === "class" ? owner.decorators : [owner]).flatMap((each) => descendants(each));
  const questions = nodes.filter(names(gpuModelQuestion));
  const answers = nodes.flatMap((each) =>
    each.kind === "assignment" && questions.some((question) => contains(each, question))
      ? each.targets.flatMap((target) => descendants(target)).flatMap((name) => (name.kind === "name" ? name.id : []))
      : [],
  );
  const asks = (node: Node): boolean => questions.includes(node) || (node.kind === "name" && answers.includes(node.id));
  const conditionOf = (node: Node): Node | undefined =>
    isSkipCall(node) ? node : node.kind === "arm" && givingUp(node.body) === "skips" ? node.test : undefined;
  const skips = questions.length > 0 ? nodes.flatMap((each) => conditionOf(each) ?? []) : [];
  return skips.some((condition) => descendants(condition).some(asks)) && !mentionsNpu([owner]);
}

export function asksForArchitecture({ probes }: Guard): boolean {
  return probes.some(({ reference }) => architectureFlags.has(reference?.path ?? ""));
}

/** It stands behind a skip for want of a GPU architecture. */
export function isForArchitecture({ guard }: ExecutionContext): boolean {
  return guard !== undefined && (asksForArchitecture(guard) || isForArchitecture(guard.context));
}
