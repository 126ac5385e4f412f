import { packedSequence } from "../../facts/operations";
import type { Call, Expression } from "../../python/ast";
import { lastName } from "../../python/walk";
import { placementFor } from "../device-names";
import { type Argument, allArguments, type Invocation, isMocked } from "../flow";
import { type Instance, pathOf, type Tensor, tensor, tensorOf, unknown, type Value, wholeText } from "../values";
import { attributeOf, boundTo, lineageOf, memberOf } from "./attributes";
import { containerMethod, isInstance, libraryResult } from "./builtins";
import { creationResult } from "./creation";
import { argument, evaluate, read } from "./expressions";
import { follow } from "./functions";
import { takeSteps } from "./imports";
import type { Machine } from "./machine";
import { callLayer, forgetPlacement, layerResult, moveModule, newInstance } from "./modules";
import { packingResult } from "./packed";
import { destinationOf, isMove } from "./placing";
import { hostAnswer } from "./references";
import { functionResult, operationResult } from "./tensors";
import { testingResult } from "./testing";

const noKeywords: Invocation["keywords"] = new Map();
const expectsFailure = /^(assert_?)?raises|^assert\w*Raises/i;

export function evaluateCall(machine: Machine, node: Call): Value {
  const call = invocationOf(machine, node);
  const followed = followedResult(machine, call);
  const result = followed ?? (call.path && isMocked(call.site, call.path) ? unknown : resultOf(machine, call));
  const { callee, path, receiver, method, args, keywords, isWhole, site } = call;
  const wasFollowed = followed !== undefined;
  machine.events.calls.push({
    node,
    callee,
    path,
    receiver,
    method,
    args,
    keywords,
    isWhole,
    site,
    result,
    wasFollowed,
  });
  return result;
}

function invocationOf(machine: Machine, node: Call): Invocation {
  const { callee: head } = node;
  const owner = head.kind === "attribute" ? argument(machine, head.object) : undefined;
  const callee =
    head.kind === "attribute" && owner
      ? read(machine, head, methodOf(machine, owner, head), owner.value)
      : evaluate(machine, head);
  const receiver = owner?.value.kind === "reference" ? undefined : owner;
  const method = receiver && lastName(head);
  const path =
    pathOf(callee) ?? packedSubclassPath(machine, callee) ?? (receiver && methodPath(receiver.value, method ?? ""));

  const args: Argument[] = [];
  const keywords = node.keywords.length > 0 ? new Map<string, Argument>() : undefined;
  let isWhole = true;
  // `assertRaises(Error, f)` calls f where a failure is expected.
  const takesCallable = node.args.length > 1 && expectsFailure.test(lastName(head) ?? "");
  const evaluateArgument = (each: Expression): Argument =>
    takesCallable && (each.kind === "lambda" || each.kind === "name" || each.kind === "attribute")
      ? machine.under({ tolerates: ["*"] }, () => argument(machine, each))
      : argument(machine, each);
  for (const each of node.args) {
    const given = evaluateArgument(each);
    const { value } = given;
    if (each.kind !== "starred") {
      if (isWhole) args.push(given);
    } else if (isWhole && value.kind === "sequence" && value.isWhole) {
      for (const item of value.items) args.push({ node: each.value, value: item, isUnpacked: true });
    } else isWhole = false;
  }
  for (const keyword of node.keywords) {
    const given = evaluateArgument(keyword.value);
    const { value } = given;
    if (keyword.name) keywords?.set(keyword.name, given);
    else {
      isWhole &&= value.kind === "mapping" && value.isWhole;
      for (const entry of value.kind === "mapping" ? value.entries : []) {
        const name = wholeText(entry.key);
        if (name) keywords?.set(name, { node: keyword.value, value: entry.value, isUnpacked: true });
      }
    }
  }
  return { node, callee, path, receiver, method, args, keywords: keywords ?? noKeywords, isWhole, site: machine.site };
}

/** A subclass of PackedSequence with no constructor of its own is built the same way. */
function packedSubclassPath(machine: Machine, callee: Value): string | undefined {
  if (callee.kind !== "class" || memberOf(machine, callee, "__new__")) return undefined;
  return callee.bases.some((base) => pathOf(base) === packedSequence) ? packedSequence : undefined;
}

function methodOf(machine: Machine, owner: Argument, head: Expression & { kind: "attribute" }): Value {
  if (owner.node.kind !== "call" || lastName(owner.node) !== "super") return attributeOf(machine, owner.value, head);
  const running = machine.callStack.at(-1);
  const type = running && machine.definitions.get(running)?.owner;
  const self = running?.parameters[0] && machine.lookUp(running.parameters[0].name);
  return type && self ? boundTo(self, memberOf(machine, type, head.name, 1) ?? unknown) : unknown;
}

const tensorOwners: Readonly<Record<Tensor["type"], string>> = {
  tensor: "torch.Tensor",
  any: "torch.Tensor",
  packed: packedSequence,
  storage: "torch.TypedStorage",
  "untyped-storage": "torch.UntypedStorage",
};

/** Names that hardly anything but a tensor or a module has. */
const tensorOnlyMethods = /^(cuda|npu|to|to_empty|new(_\w+)?)$/;

function methodPath(receiver: Value, method: string): string | undefined {
  const source = tensorOf(receiver);
  if (source) return `${tensorOwners[source.type]}.${method}`;
  if (receiver.kind !== "instance")
    return tensorOnlyMethods.test(method) && receiver.kind !== "class" ? `torch.Tensor.${method}` : undefined;
  if (receiver.isModule && (isMove(method) || method === "to_empty")) return `torch.nn.Module.${method}`;
  if (typeof receiver.of !== "string")
    return tensorOnlyMethods.test(method) &&
      lineageOf(receiver.of).some((type) => type.bases.some((base) => base.kind !== "class"))
      ? `torch.Tensor.${method}`
      : undefined;
  return tensorOnlyMethods.test(method) && !receiver.of.startsWith("unittest.mock")
    ? `torch.Tensor.${method}`
    : `${receiver.of}.${method}`;
}

/** The result of something that this file defines, or undefined if we do not follow it. */
function followedResult(machine: Machine, call: Invocation): Value | undefined {
  const { callee } = call;
  if (callee.kind === "function") return follow(machine, callee, call);
  for (const option of callee.kind === "union" ? callee.options : []) {
    if (option.kind === "function") machine.definitions.get(option.node)?.escapes.push(call.site);
  }
  if (callee.kind === "instance" && typeof callee.of !== "string") {
    const entry = boundTo(callee, memberOf(machine, callee.of, callee.isModule ? "forward" : "__call__") ?? unknown);
    const moduleCall = machine.site.moduleCall ?? (callee.isModule ? call.node : undefined);
    return entry.kind === "function" ? machine.under({ moduleCall }, () => follow(machine, entry, call)) : undefined;
  }
  if (callee.kind !== "class" || call.path) return undefined;
  const bases = lineageOf(callee).flatMap((type) => type.bases.flatMap((base) => pathOf(base) ?? []));
  const instance = newInstance(
    callee,
    bases.some((base) => /^torch\.nn\.(modules\.(module\.)?)?Module$/.test(base)),
  );
  if (instance.isModule) machine.modules.push(instance);
  const initializer = boundTo(instance, memberOf(machine, callee, "__init__") ?? unknown);
  if (initializer.kind === "function") return follow(machine, initializer, call) && instance;
  // With no __init__ it is most likely a dataclass or a named tuple.
  fillRecord(machine, instance, call);
  return instance;
}

function fillRecord(machine: Machine, record: Instance, call: Invocation): void {
  for (const [name, { value }] of call.keywords) machine.write(record.attributes.own(name), value);
}

function resultOf(machine: Machine, call: Invocation): Value {
  const { callee, path, receiver } = call;
  if (callee.kind === "partial") {
    const earlier = callee.args.map((value) => ({ node: call.node, value, isUnpacked: true }));
    const whole = { ...call, callee: callee.callee, path: pathOf(callee.callee), args: [...earlier, ...call.args] };
    return testingResult(machine, whole) ?? unknown;
  }
  if (callee.kind === "skip") return callee;
  if (callee.kind === "instance" && callee.isModule) return callLayer(machine, callee, call, allArguments(call));
  if (
    path?.startsWith("importlib") ||
    path === "pytest.importorskip" ||
    path?.startsWith("os.") ||
    path === "builtins.__import__"
  )
    takeSteps(machine, call.node);
  const known =
    testingResult(machine, call) ??
    (receiver ? methodResult(machine, call, receiver) : path && functionOfLibrary(machine, call, path));
  if (known) return known;

  // Code that we cannot see may move any module that it is given.
  for (const { value } of allArguments(call)) forgetPlacement(machine, value);
  if (callee.kind !== "reference") return unknown;
  const instance = newInstance(callee.path);
  if (/\.(Simple)?Namespace$/.test(callee.path)) fillRecord(machine, instance, call);
  // A function's result may be anything; a class gives an instance.
  return /\.[A-Z]\w*$|^collections\.namedtuple$/.test(callee.path) ? instance : unknown;
}

function functionOfLibrary(machine: Machine, call: Invocation, path: string): Value | undefined {
  if (!path.startsWith("torch")) return libraryResult(machine, call, path);
  const first = (call.args[0] ?? call.keywords.get("device") ?? call.keywords.get("type"))?.value ?? unknown;
  if (path === "torch.is_tensor") return isInstance(first, { kind: "reference", path: "torch.Tensor" });
  if (path === "torch.device") return deviceFrom(first, call.args.length + call.keywords.size > 1);
  if (path === "torch.set_default_device" || path === "torch.set_default_tensor_type") {
    const isReset = first.kind === "scalar" && first.value === null;
    const at = isReset
      ? { place: "cpu" as const, by: call.node, asCuda: false }
      : placementFor(first, call.node, call.site.transfer);
    machine.store.set(machine.defaultDevice, tensor(at));
    return unknown;
  }
  if (/^torch(_npu)?\.(npu|accelerator)\.current_device(_index)?$/.test(path))
    return { kind: "scalar", value: undefined };
  if (path === "torch.distributed.get_backend") return { kind: "text", text: "", isWhole: false, isObserved: true };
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
  if (name.kind !== "text")
    return { kind: "device", name: { kind: "text", text: name.kind === "scalar" ? "npu:" : "", isWhole: false } };
  return { kind: "device", name: hasIndex && name.isWhole ? { ...name, text: `${name.text}:`, isWhole: false } : name };
}

const returnsItself = /^(train|eval|float|double|half|bfloat16|requires_grad_|apply|share_memory)$/;

function methodResult(machine: Machine, call: Invocation, { value: receiver }: Argument): Value | undefined {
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
