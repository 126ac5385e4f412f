import { factories, legacyTensorType, storageType } from "../../../facts/operations";
import { contentsOf, type Place, tensor, tensorOf, unknown, type Value } from "../../domain/values";
import { argumentAt, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { isArray } from "./numpy";
import { defaultPlacement, placedBy, placementLike, requestedPlacement } from "./placing";
import { rankOf, rankOfData, rankOfShape, rankOfSize } from "./ranks";

/** Numbers, arrays, or lists with no tensor in sight. */
function isPlainData(data: Value | undefined): boolean {
  return (
    data?.kind === "scalar" ||
    (data !== undefined && isArray(data)) ||
    (data?.kind === "sequence" && !contentsOf(data).some((each) => each.kind === "tensor"))
  );
}

function rankOfFactory(call: Invocation, name: string): number {
  if (/^(zeros|ones|empty|rand|randn)$/.test(name)) return rankOfShape(call);
  if (name === "full") return rankOfSize(argumentAt(call, 0, "size")?.value);
  if (name === "randint") return rankOfShape(call, Math.max(1, call.args.length - 1));
  return /^(arange|linspace|logspace|randperm|\w+_window)$/.test(name) ? 1 : name === "eye" ? 2 : 0;
}

function factoryResult(interpreter: Interpreter, call: Invocation, name: string): Value {
  const first = argumentAt(call, 0, "data")?.value;
  if (name.endsWith("_like")) return tensor(placementLike(call, tensorOf(first)?.at), rankOf(first));
  const fallback = defaultPlacement(interpreter, call);
  if (name === "tensor" || name === "as_tensor" || name === "asarray") {
    const inherited = fallback?.place === "cpu" ? tensorOf(first)?.at : undefined;
    const at = requestedPlacement(call, isPlainData(first) ? fallback : inherited);
    return tensor(call.args.length > 2 ? undefined : at, rankOfData(first));
  }
  // These take their device from tensors among their arguments.
  const followsInput =
    /^(normal|from_|sparse_|as_nested|nested|empty_quantized|make_tensor)/.test(name) || call.keywords.has("out");
  return tensor(requestedPlacement(call, followsInput ? undefined : fallback), rankOfFactory(call, name));
}

/** `torch.Tensor(...)`, `torch.FloatTensor(...)` and the storage classes. */
function constructorResult(interpreter: Interpreter, call: Invocation, path: string): Value | undefined {
  const first = call.args[0]?.value;
  const rank = first?.kind === "sequence" || first?.kind === "array" ? rankOfData(first) : rankOfShape(call);
  if (path === "torch.Tensor") {
    const isOnCpu = isPlainData(first) && defaultPlacement(interpreter, call)?.place === "cpu";
    return tensorOf(first) ?? tensor(isOnCpu ? placedBy(call, "cpu") : undefined, rank);
  }
  const [type, place = "cpu"] = legacyTensorType.exec(path) ?? storageType.exec(path) ?? [];
  if (!type) return undefined;
  const at = placedBy(call, place as Place);
  if (type.endsWith("Tensor")) return tensor(at, rank);
  const own = requestedPlacement(call, call.keywords.has("wrap_storage") ? undefined : at);
  return tensor(own, 0, path.endsWith("UntypedStorage") ? "untyped-storage" : "storage");
}

/** The result of a torch function that makes a tensor or a storage out of nothing. */
function creationResult(interpreter: Interpreter, call: Invocation): Value | undefined {
  const { path = "" } = call;
  if (factories.has(path)) return factoryResult(interpreter, call, path.slice(path.lastIndexOf(".") + 1));
  if (path.endsWith("Tensor") || path.endsWith("Storage")) return constructorResult(interpreter, call, path);
  switch (path) {
    case "torch.from_numpy":
      return tensor(placedBy(call, "cpu"), rankOf(call.args[0]?.value));
    case "torch.get_rng_state":
    case "torch.random.get_rng_state":
    case "torch.Generator.get_state":
      return tensor(placedBy(call, "cpu"), 1);
    case "torch.nn.Parameter":
    case "torch.nn.parameter.Parameter":
    case "torch.nn.Buffer":
    case "torch.nn.parameter.Buffer":
    case "torch.autograd.Variable":
      return tensorOf(call.args[0]?.value) ?? unknown;
    default:
      return undefined;
  }
}

export const creation: CallModel = { callees: /^torch/, result: creationResult };
