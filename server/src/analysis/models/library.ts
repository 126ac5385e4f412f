import { placementFor } from "../device-names";
import {
  observedText,
  reference,
  retyped,
  someNumber,
  tensor,
  tensorOf,
  text,
  unknown,
  type Value,
} from "../domain/values";
import { type Argument, allArguments, type Invocation } from "../flow";
import { containerMethod, isInstance, libraryResult } from "../interpreter/builtins";
import type { Interpreter } from "../interpreter/interpreter";
import { hostAnswer } from "../interpreter/references";
import { creationResult } from "./creation";
import { callLayer, forgetPlacement, layerResult, moveModule } from "./modules";
import { packingResult } from "./packed";
import { destinationOf, isMove } from "./placing";
import { functionResult, operationResult } from "./tensors";

/** What an imported function gives, if we know it. */
export function functionOfLibrary(machine: Interpreter, call: Invocation, path: string): Value | undefined {
  if (!path.startsWith("torch")) return libraryResult(machine, call, path);
  const first = (call.args[0] ?? call.keywords.get("device") ?? call.keywords.get("type"))?.value ?? unknown;
  if (path === "torch.is_tensor") return isInstance(first, reference("torch.Tensor"));
  if (path === "torch.device") return deviceFrom(first, call.args.length + call.keywords.size > 1);
  if (path === "torch.set_default_device" || path === "torch.set_default_tensor_type") {
    const isReset = first.kind === "scalar" && first.value === null;
    const at = isReset
      ? { place: "cpu" as const, by: call.node, asCuda: false }
      : placementFor(first, call.node, call.context.transfer);
    machine.store.set(machine.defaultDevice, tensor(at));
    return unknown;
  }
  if (/^torch(_npu)?\.(npu|accelerator)\.current_device(_index)?$/.test(path)) return someNumber;
  if (path === "torch.distributed.get_backend") return observedText("", false);
  if (/\.(FakeTensorMode|FakeCopyMode)$/.test(path)) return { kind: "setting", tolerates: "*" };
  return (
    hostAnswer(call) ??
    creationResult(machine, call) ??
    packingResult(call) ??
    layerResult(machine, call) ??
    functionResult(call)
  );
}

function deviceFrom(name: Value, hasIndex: boolean): Value {
  if (name.kind === "union")
    return { kind: "union", options: name.options.map((option) => deviceFrom(option, hasIndex)) };
  if (name.kind === "device") return name;
  if (name.kind !== "text") return { kind: "device", name: text(name.kind === "scalar" ? "npu:" : "", false) };
  return { kind: "device", name: hasIndex && name.isWhole ? retyped(name, `${name.text}:`, false) : name };
}

const returnsItself = /^(train|eval|float|double|half|bfloat16|requires_grad_|apply|share_memory)$/;

export function methodResult(machine: Interpreter, call: Invocation, { value: receiver }: Argument): Value | undefined {
  const { method = "" } = call;
  if (receiver.kind === "instance" && receiver.isModule) {
    if (method === "forward") return callLayer(machine, receiver, call, allArguments(call));
    if (isMove(method) || method === "to_empty") moveModule(machine, receiver, (at) => destinationOf(call, at));
    else if (/^(apply|type|_apply|load_state_dict|add_module|append|extend|register_\w+)$/.test(method))
      forgetPlacement(machine, receiver);
    return isMove(method) || method === "to_empty" || returnsItself.test(method) ? receiver : undefined;
  }
  const source = tensorOf(receiver);
  if (isMove(method) && (source || method === "cpu" || call.path?.startsWith("torch."))) {
    forgetPlacement(machine, receiver);
    const at = destinationOf(call, source?.at);
    return at || source ? tensor(at, source?.rank, source?.type ?? "any") : unknown;
  }
  if (source) return operationResult(call, method, source, call.args);
  if (call.path?.startsWith("torch.Tensor.new_") && call.keywords.has("device"))
    return operationResult(call, method, tensor(undefined), call.args);
  return creationResult(machine, call) ?? containerMethod(machine, call, receiver);
}
