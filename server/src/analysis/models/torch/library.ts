import { npuOperatorAt, operatorAt } from "../../../facts/operators";
import { nameOf, placementFor, placeNamed } from "../../domain/devices";
import {
  contentsOf,
  observedText,
  reference,
  retyped,
  someNumber,
  tensor,
  tensorOf,
  text,
  unknown,
  type Value,
} from "../../domain/values";
import { allArguments, argumentAt, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { isInstance } from "./builtins";
import { callLayer, forgetPlacement, moveModule } from "./modules";
import { arrayMethodResult, isArray } from "./numpy";
import { defaultDevice, destinationOf, isMove } from "./placing";
import { npuOperatorResult, operatorResult, tensorMethodResult } from "./tensors";

/** Devices, and the settings of the process that choose one. */
function deviceResult(interpreter: Interpreter, call: Invocation, path: string): Value | undefined {
  const first = (call.args[0] ?? call.keywords.get("device") ?? call.keywords.get("type"))?.value ?? unknown;
  if (path === "torch.is_tensor") return isInstance(first, reference("torch.Tensor"));
  if (path === "torch.device") return deviceFrom(first, call.args.length + call.keywords.size > 1);
  if (path === "torch.set_default_device" || path === "torch.set_default_tensor_type") {
    const isReset = first.kind === "scalar" && first.value === null;
    const at = isReset
      ? { place: "cpu" as const, by: call.node, asCuda: false }
      : placementFor(first, call.node, call.context.transfer);
    interpreter.store.set(defaultDevice, tensor(at));
    return unknown;
  }
  if (/^torch(_npu)?\.(npu|accelerator)\.current_device(_index)?$/.test(path)) return someNumber;
  if (path === "torch.distributed.get_backend") return observedText("", false);
  return /\.Fake(Tensor|Copy)Mode$/.test(path) ? { kind: "setting", tolerates: "*" } : undefined;
}

function functionResult(_: Interpreter, call: Invocation, path: string): Value | undefined {
  if (call.receiver) return undefined;
  const own = npuOperatorAt(path);
  if (own) return npuOperatorResult(call, own);
  if (/^torch\.ops\.(?!(aten|prims|npu|higher_order|c10d\w*|_c10d\w*|profiler)\.)/.test(path))
    return ownOperatorResult(call);
  if (path === "torch.compile") return compiled(call);
  const operator = operatorAt(path);
  const input = argumentAt(call, 0, "input") ?? call.keywords.get("tensors");
  // `torch.Tensor.to(x, ...)` is a move.
  if (!operator || !input || path.endsWith(".to")) return undefined;
  return operatorResult(call, operator, input.value, call.args.slice(1));
}

/** With `dynamic` and the rest it still computes what it is given. A backend of the test's own may do anything. */
function compiled(call: Invocation): Value | undefined {
  const backend = call.keywords.get("backend")?.value;
  if (!call.isWhole || (backend && backend.kind !== "text")) return undefined;
  // With no function it gives a decorator.
  return argumentAt(call, 0, "model")?.value ?? call.callee;
}

/** An operator that a project registers is taken to run where its tensors are, and to leave its results there. */
function ownOperatorResult(call: Invocation): Value | undefined {
  const given = allArguments(call).flatMap(({ value }) => contentsOf(value));
  const at = given.map((each) => tensorOf(each)?.at).find((each) => each?.place === "npu");
  // One that takes CPU tensors too may give some back, and so may one that is told a device.
  const mayLeave = (each: Value): boolean =>
    each.kind === "tensor"
      ? each.at?.place === "cpu"
      : each.kind === "device" || placeNamed(nameOf(each)) !== undefined;
  return at && !given.some(mayLeave) ? tensor({ ...at, isGuess: true }, 0, "any") : undefined;
}

function deviceFrom(name: Value, hasIndex: boolean): Value {
  if (name.kind === "union")
    return { kind: "union", options: name.options.map((option) => deviceFrom(option, hasIndex)) };
  if (name.kind === "device") return name;
  if (name.kind !== "text") return { kind: "device", name: text(name.kind === "scalar" ? "npu:" : "", false) };
  return { kind: "device", name: hasIndex && name.isWhole ? retyped(name, `${name.text}:`, false) : name };
}

const returnsItself = /^(train|eval|float|double|half|bfloat16|requires_grad_|apply|share_memory)$/;

function methodResult(interpreter: Interpreter, call: Invocation): Value | undefined {
  const { method = "" } = call;
  const receiver = call.receiver?.value;
  if (!receiver) return undefined;
  if (receiver.kind === "instance" && receiver.isModule) {
    if (method === "forward") return callLayer(interpreter, receiver, call, allArguments(call));
    if (isMove(method) || method === "to_empty") moveModule(interpreter, receiver, (at) => destinationOf(call, at));
    else if (/^(apply|type|_apply|load_state_dict|add_module|append|extend|register_\w+)$/.test(method))
      forgetPlacement(interpreter, receiver);
    return isMove(method) || method === "to_empty" || returnsItself.test(method) ? receiver : undefined;
  }
  const source = tensorOf(receiver);
  if (isMove(method) && (source || method === "cpu" || call.path?.startsWith("torch."))) {
    forgetPlacement(interpreter, receiver);
    const at = destinationOf(call, source?.at);
    return at || source ? tensor(at, source?.rank, source?.type ?? "any") : unknown;
  }
  if (source) return tensorMethodResult(call, method, source);
  if (isArray(receiver)) return arrayMethodResult(call, receiver);
  if (call.path?.startsWith("torch.Tensor.new_") && call.keywords.has("device"))
    return tensorMethodResult(call, method, tensor(undefined));
  return undefined;
}

export const devices: CallModel = {
  callees: /^torch.*(is_tensor|device|_index|_type|get_backend|Mode)$/,
  result: deviceResult,
};
export const methods: CallModel = { callees: /./, result: methodResult };
export const operators: CallModel = { callees: /^torch/, result: functionResult };
