import { contentsOf, type Place, type Value } from "../../analysis/domain/values";
import { allArguments, type CallEvent, type Mention } from "../../analysis/flow";
import type { Node } from "../../syntax/ast";
import { callOf } from "../../syntax/walk";

/**
 * Where a use computes on an NPU host. `none`: no tensor is in sight, as with a pure-Python API.
 * `skipped`: such a host does not get to it.
 */
export type UseDevice = "npu" | "cuda" | "cpu" | "unknown" | "none" | "skipped";

function operandsOf(call: CallEvent): Value[] {
  const given = [...(call.receiver ? [call.receiver] : []), ...allArguments(call)];
  return [call.callee, call.result, ...given.map(({ value }) => value)].flatMap(contentsOf);
}

function placesOf(values: readonly Value[]): (Place | undefined)[] {
  return values.flatMap((each) => (each.kind === "tensor" ? [each.at?.place] : []));
}

function isWithin(inner: Node, outer: Node): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

/** An object is made in one call and computes in others: a layer when it is called, an optimizer on what it was given. */
function callsAround(made: readonly CallEvent[], calls: readonly CallEvent[]): CallEvent[] {
  const found = new Set(made);
  const objects = new Set<Value>();
  for (const call of found) {
    const added = operandsOf(call).filter(
      (each) => each.kind === "instance" && typeof each.of === "string" && !objects.has(each),
    );
    for (const each of added) objects.add(each);
    for (const other of added.length > 0 ? calls : []) {
      if ([other.result, other.callee, other.receiver?.value].some((each) => each && added.includes(each)))
        found.add(other);
    }
  }
  return [...found];
}

/** `calls` and `inTest`, the mentions that have a place, are those of the test that the mention is in. */
export function deviceOf(mention: Mention, calls: readonly CallEvent[], inTest: readonly Mention[]): UseDevice {
  const { node, context, owner, value } = mention;
  if (context.reach !== "live") return "skipped";
  const made = calls.filter((call) => call.node === callOf(node));
  const own = placesOf([...[value, ...(owner ? [owner] : [])].flatMap(contentsOf), ...made.flatMap(operandsOf)]);
  const around = callsAround(made, calls);
  // A module's place is known only where it is mentioned, as in `SGD(model.parameters())`.
  const modules = inTest.filter(
    (each) => each.value.kind === "instance" && around.some((call) => isWithin(each.node, call.node)),
  );
  const places =
    own.length > 0 ? own : [...placesOf(around.flatMap(operandsOf)), ...modules.map(({ at }) => at?.place)];
  const place = (["npu", "cuda"] as const).find((each) => places.includes(each));
  if (place) return place;
  const path = value.kind === "reference" ? value.path : "";
  if (/^torch(_npu)?\.npu\./.test(path)) return "npu";
  if (places.some((each) => each !== "cpu")) return "unknown";
  if (places.length > 0) return "cpu";
  const isOnHccl = calls.some(
    (call) =>
      call.path?.endsWith(".init_process_group") &&
      operandsOf(call).some((each) => each.kind === "text" && each.text.includes("hccl")),
  );
  if (isOnHccl && around.some((call) => call.path?.startsWith("torch.distributed."))) return "npu";
  const isOpaque = around.some(
    (call) => !call.isWhole || allArguments(call).some((each) => each.value.kind === "unknown"),
  );
  // An API that is only passed on is called out of sight, and one that takes no tensor may still reach the test's.
  const isPassedOn = made.length === 0 && value.kind === "reference";
  return isOpaque || isPassedOn || inTest.some(({ at }) => at?.place === "npu") ? "unknown" : "none";
}
