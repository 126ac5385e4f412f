import type { Expression, Node } from "../../../syntax/ast";
import { lastName } from "../../../syntax/walk";
import { isDtype, placementFor } from "../../domain/devices";
import { Scope } from "../../domain/store";
import { isNone, type Place, type Placement, tensor, tensorOf, type Value } from "../../domain/values";
import type { Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";

/** Holds a tensor that is where new ones go. */
export const defaultDevice = new Scope("object").own("default device");
const start: Node = { kind: "pass", start: 0, end: 0, parent: undefined, values: [] };
defaultDevice.initial = tensor({ place: "cpu", by: start, asCuda: false });

export function forgetDefaultDevice({ store }: Interpreter): void {
  store.set(defaultDevice, tensor(undefined));
}

export function placedBy({ context, node }: Invocation, place: Place): Placement {
  return { place: place === "cuda" && context.transfer ? "npu" : place, by: node, asCuda: place === "cuda" };
}

/** Where `device=` sends a result, or else `otherwise`. */
export function requestedPlacement(call: Invocation, otherwise: Placement | undefined): Placement | undefined {
  const device = call.keywords.get("device")?.value;
  if (device) return isNone(device) ? otherwise : placementFor(device, call.node, call.context.transfer);
  const mayHideDevice = !call.isWhole && call.node.keywords.some((keyword) => !keyword.name);
  return mayHideDevice ? undefined : otherwise;
}

/** Where `*_like` and `new_*` put a tensor. One that takes the NPU from another is put there by its own call. */
export function placementLike(call: Invocation, model: Placement | undefined): Placement | undefined {
  return requestedPlacement(
    call,
    model?.place === "npu" ? { place: "npu", by: call.node, asCuda: model.asCuda } : model,
  );
}

/** Where a new tensor goes when no device is given. */
export function defaultPlacement(interpreter: Interpreter, call: Invocation): Placement | undefined {
  const at = tensorOf(interpreter.read(defaultDevice))?.at;
  return at && { place: at.place, by: call.node, asCuda: at.asCuda };
}

export function isMove(method: string | undefined): boolean {
  return method === "npu" || method === "cuda" || method === "cpu" || method === "to";
}

/** Where `.npu()`, `.cuda()`, `.cpu()`, `.to(...)` or `.type(...)` sends what is now at `at`. */
export function destinationOf(call: Invocation, at: Placement | undefined): Placement | undefined {
  const { method } = call;
  if (method === "npu" || method === "cuda" || method === "cpu") return placedBy(call, method);
  const target = call.keywords.get("device") ?? call.args[0];
  const soundsLikeDtype =
    method === "to" && target?.value.kind === "unknown" && /dtype$/i.test(lastName(target.node) ?? "");
  if (!target || isNone(target.value) || isDtype(target.value) || soundsLikeDtype) return call.isWhole ? at : undefined;
  return placementFor(target.value, call.node, call.context.transfer);
}

/** `with torch.device(...)`. */
export function withDefaultDevice(
  interpreter: Interpreter,
  device: Value,
  manager: Expression,
  body: () => void,
): void {
  interpreter.events.deviceScopes.push({ node: manager, value: device, context: interpreter.context });
  const outer = interpreter.read(defaultDevice);
  interpreter.store.set(defaultDevice, tensor(placementFor(device, manager, interpreter.context.transfer)));
  body();
  interpreter.store.set(defaultDevice, outer);
}
