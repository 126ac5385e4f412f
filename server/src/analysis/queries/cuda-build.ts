import { isCudaBinding } from "../../facts/cuda-names";
import { callOf } from "../../syntax/walk";
import { contentsOf, type Reference } from "../domain/values";
import type { CallEvent, ReferenceMention } from "../flow";

function activitiesOf({ path = "", args, keywords, wasFollowed }: CallEvent): Reference[] {
  const given =
    !wasFollowed && /^torch.*\.(_KinetoProfile|profile)$/.test(path) && (keywords.get("activities") ?? args[0]);
  return given ? contentsOf(given.value).filter((each) => each.kind === "reference") : [];
}

/** The CUDA activity that a call gives to a profiler, unless it gives the NPU's too. */
export function cudaActivityOf(call: CallEvent): Reference | undefined {
  const activities = activitiesOf(call);
  if (activities.some(({ path }) => /\.(NPU|PrivateUse1)$/.test(path))) return undefined;
  return activities.find(({ path }) => /^torch\..*\.ProfilerActivity\.CUDA$/.test(path));
}

export function profilesCuda(call: CallEvent): boolean {
  return cudaActivityOf(call) !== undefined;
}

export function usesCudaBinding({ node, value }: ReferenceMention): boolean {
  return isCudaBinding(value.path) && (value.node === node || callOf(node) !== undefined);
}
