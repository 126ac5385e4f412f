import { isCudaBinding } from "../../facts/cuda-names";
import type { Node } from "../../syntax/ast";
import { callOf, descendants, lastName } from "../../syntax/walk";
import type { ReferenceMention } from "../flow";

/** Given to a profiler, where it might also be only compared or looked up. */
function isRequested({ parent }: Node): boolean {
  if (parent?.kind === "call") return /^(append|add)$/.test(lastName(parent) ?? "");
  if (parent?.kind !== "collection") return false;
  if (descendants(parent).some((node) => node.kind === "attribute" && /^(NPU|PrivateUse1)$/.test(node.name)))
    return false;
  const holder = parent.parent;
  if (holder?.kind === "assignment")
    return holder.targets.some((target) => /activit|^acts$/i.test(lastName(target) ?? ""));
  return holder?.kind === "keyword"
    ? holder.name === "activities"
    : holder?.kind === "call" && lastName(holder) === "profile";
}

export function profilesCuda({ node, value }: ReferenceMention): boolean {
  return value.path.endsWith(".ProfilerActivity.CUDA") && value.path.startsWith("torch.") && isRequested(node);
}

export function usesCudaBinding({ node, value }: ReferenceMention): boolean {
  return isCudaBinding(value.path) && (value.node === node || callOf(node) !== undefined);
}
