import { deviceFirst, deviceKeywords, positionalBackend, positionalDevice } from "../../facts/operations";
import { internal } from "../../facts/test-framework";
import { dottedName } from "../../syntax/walk";
import { optionsOf } from "../domain/values";
import { type Argument, type CallEvent, isMocked, mocksCuda } from "../flow";

/** Callees that only keep or show what they are given. */
const recordKeepers =
  /^(builtins|unittest|pytest|argparse|types|collections|dataclasses|functools|logging|typing|json|pickle|copy|operator|itertools|os|warnings)\.|^torch\.(device$|autograd\.profiler|profiler\.|library\.|_dynamo\.|_inductor\.|_C\.|testing\._internal\.(opinfo\.core\.DecorateInfo|common_methods_invocations\.DecorateInfo))|DecorateInfo$/;
const dataMethods =
  /^(assert\w*|subTest|format|update|_replace|replace|append|add|extend|insert|index|count|add_argument|get|setdefault|log|info|debug|warning|error)$/;

function devicePositionIn(path: string): number | undefined {
  if (deviceFirst.test(path)) return 0;
  return /^torch\.distributed\..*DeviceMesh\.from_group$/.test(path) ? 1 : positionalDevice.get(path);
}

/** As in `assert backend_for(device="cuda") == "nccl"`: the test wants an answer about that device. */
function isOnlyAsked({ node: { parent } }: CallEvent): boolean {
  if (parent?.kind === "comparison") return parent.operands.some(({ kind }) => kind === "string");
  return parent?.kind === "assert" || (parent?.kind === "unary" && parent.operator === "not");
}

/** The arguments of a call that choose a device. */
export function devicePositions(call: CallEvent): Argument[] {
  const { path, callee, receiver } = call;
  if (path === "functools.partial") return [call.keywords.get("device") ?? []].flat();
  if (call.wasFollowed || callee.kind === "class" || callee.kind === "partial") return [];
  if (path && isMocked(call.context, path)) return [];
  // To the code under test, or where the test plays a CUDA host, a device's name may be no more than data.
  const isUnderTest =
    callee.kind === "function"
      ? callee.closure.moduleScope.imported?.isUnderTest
      : callee.kind === "reference" && callee.importer !== undefined;
  if (!path?.startsWith("torch") && (isUnderTest || mocksCuda(call.context))) return [];
  const origin =
    callee.kind === "instance" ? callee.of : receiver?.value.kind === "instance" ? receiver.value.of : undefined;
  const position = path === undefined ? undefined : devicePositionIn(path);
  if (position === undefined && recordKeepers.test(path ?? "")) return [];
  if (typeof origin === "string" && recordKeepers.test(origin)) return [];
  if (dataMethods.test(call.method ?? "")) return [];
  // It gives torch.cuda on any host, which is harmless in a loop that asks each backend in turn.
  if (path === "torch.get_device_module" && call.context.hasNpuTwin) return [];

  const isTorch = path?.startsWith("torch") ?? false;
  if (!isTorch && isOnlyAsked(call)) return [];
  const keywords = [...call.keywords].filter(([name]) =>
    isTorch ? deviceKeywords.has(name) : name === "device" || name === "map_location",
  );
  const takesType = call.method === "type" && !path;
  const positional = call.args.filter(
    // A `torch.device` can be meant for nothing else, wherever it is passed.
    ({ value }, index) =>
      index === position || (takesType && index === 0) || optionsOf(value).some((option) => option.kind === "device"),
  );
  return [...positional, ...keywords.map(([, argument]) => argument)];
}

/** A call into PyTorch's test kit, whose helpers take a device's name only to put something there. */
export function isKitHelper({ path = "", context }: CallEvent): boolean {
  return path.startsWith(`${internal}.`) && !recordKeepers.test(path) && !isMocked(context, path);
}

/** The argument that names a process group's backend. */
export function backendPosition(call: CallEvent): Argument | undefined {
  const { path } = call;
  if (!path?.startsWith("torch.distributed") || isMocked(call.context, path)) return undefined;
  const position = positionalBackend.get(path.slice(path.lastIndexOf(".") + 1));
  return position === undefined ? undefined : (call.args[position] ?? call.keywords.get("backend"));
}

export function calleeLabel(call: CallEvent): string {
  return call.receiver
    ? `.${call.method}()`
    : `${dottedName(call.node.callee)?.split(".").slice(-2).join(".") ?? "call"}()`;
}
