import {
  elementwise,
  factories,
  joining,
  keepsDevice,
  legacyTensorType,
  reductions,
  shapeKeeping,
  splitting,
  storageType,
} from "../../facts/operations";
import { lastName } from "../../python/walk";
import { isDtype, placementFor, typeNameOf } from "../device-names";
import { type Argument, allArguments, argumentAt, type Invocation } from "../flow";
import { elementOf } from "../join";
import {
  contentsOf,
  isNone,
  numberOf,
  type Place,
  type Placement,
  sequenceOf,
  someNumber,
  type Tensor,
  tensor,
  tensorOf,
  tuple,
  unknown,
  type Value,
} from "../values";
import type { Machine } from "./machine";
import { plusOne } from "./packed";

/** The result of an operation on these operands. A CPU tensor with no dimensions follows the others. */
export function combined(operands: readonly Value[], broadcasts: boolean): Value {
  const tensors = operands.map(tensorOf);
  if (tensors.some((each) => each && each.type !== "tensor" && each.type !== "any")) return unknown;
  const isNumber = (index: number): boolean => operands[index]?.kind === "scalar";
  const ranks = tensors.map((each, index) => (isNumber(index) ? 0 : each?.rank));
  const rank = broadcasts && ranks.every((each) => each !== undefined) ? Math.max(...ranks) : undefined;
  const off = tensors.find((each) => each?.at && each.at.place !== "cpu");
  const isAllCpu = tensors.every((each, index) => each?.at?.place === "cpu" || isNumber(index));
  const model =
    off ?? (isAllCpu ? (tensors.find((each) => each?.rank !== 0 && each) ?? tensors.find(Boolean)) : undefined);
  return tensor(model?.at, broadcasts ? rank : matrixRank(ranks));
}

function matrixRank([a, b]: readonly (number | undefined)[]): number | undefined {
  if (!a || !b) return undefined;
  return a === 1 || b === 1 ? a + b - 2 : Math.max(a, b);
}

export function indexed(source: Tensor, keys: readonly Argument[]): Value {
  if (source.type !== "tensor" && source.type !== "any") return unknown;
  let { rank } = source;
  for (const { node, value } of keys) {
    const isNumber = value.kind === "scalar" && typeof value.value !== "boolean";
    const isSlice = node.kind === "opaque" && node.type !== "ERROR";
    if (rank === undefined || isSlice) continue;
    rank = isNumber ? Math.max(0, rank + (isNone(value) ? 1 : -1)) : undefined;
  }
  return tensor(source.at, rank, source.type);
}

function placed(call: Invocation, place: Place): Placement {
  return { place: place === "cuda" && call.site.transfer ? "npu" : place, by: call.node, asCuda: place === "cuda" };
}

/** Where `device=` sends a result, or else `otherwise`. */
export function requestedPlacement(call: Invocation, otherwise: Placement | undefined): Placement | undefined {
  const device = call.keywords.get("device")?.value;
  if (device && !isNone(device)) return placementFor(device, call.node, call.site.transfer);
  return call.isWhole || (device && isNone(device)) || !call.node.keywords.some((keyword) => !keyword.name)
    ? otherwise
    : undefined;
}

/** A new tensor that takes the NPU from another is put there by its own call. */
function takenFrom(call: Invocation, at: Placement | undefined): Placement | undefined {
  return at?.place === "npu" ? { place: "npu", by: call.node, asCuda: at.asCuda } : at;
}

/** Where a new tensor goes when no device is given. */
export function defaultPlacement(machine: Machine, call: Invocation): Placement | undefined {
  const at = tensorOf(machine.read(machine.defaultDevice))?.at;
  return at && { ...at, by: call.node, from: at.place === "cpu" ? undefined : at };
}

/** Where `.npu()`, `.cuda()`, `.cpu()` or `.to(...)` sends what is now at `at`. */
export function destinationOf(call: Invocation, at: Placement | undefined): Placement | undefined {
  const { method } = call;
  if (method === "npu" || method === "cuda" || method === "cpu") return { ...placed(call, method), from: at };
  const target = call.keywords.get("device") ?? call.args[0];
  const soundsLikeDtype = target?.value.kind === "unknown" && /dtype$/i.test(lastName(target.node) ?? "");
  if (!target || isNone(target.value) || isDtype(target.value) || soundsLikeDtype) return call.isWhole ? at : undefined;
  const destination = placementFor(target.value, call.node, call.site.transfer);
  return destination && { ...destination, from: at };
}

export function isMove(method: string | undefined): boolean {
  return method === "npu" || method === "cuda" || method === "cpu" || method === "to";
}

function rankOfShape(call: Invocation, from = 0): number | undefined {
  const sizes = call.keywords.has("size") ? [call.keywords.get("size") as Argument] : call.args.slice(from);
  const first = sizes[0]?.value;
  if (first?.kind === "sequence") return first.isWhole ? first.items.length : undefined;
  if (!call.isWhole && call.node.args.some((node) => node.kind === "starred")) return undefined;
  return sizes.length > 1 || first?.kind === "scalar" ? sizes.length : undefined;
}

function rankOfData(data: Value | undefined): number | undefined {
  if (data?.kind === "scalar") return 0;
  if (data?.kind === "sequence") return data.items.length === 0 ? 1 : plusOne(rankOfData(data.items[0]));
  return tensorOf(data)?.rank;
}

function factoryResult(machine: Machine, call: Invocation, name: string): Value {
  const first = argumentAt(call, 0, "data")?.value;
  const fallback = defaultPlacement(machine, call);
  if (name.endsWith("_like"))
    return tensor(requestedPlacement(call, takenFrom(call, tensorOf(first)?.at)), tensorOf(first)?.rank);
  if (/^(tensor|as_tensor|asarray)$/.test(name)) {
    const isPlain =
      first?.kind === "scalar" ||
      (first?.kind === "sequence" && !contentsOf(first).some((each) => each.kind === "tensor"));
    const inherited = fallback?.place === "cpu" ? tensorOf(first)?.at : undefined;
    return tensor(
      call.args.length > 2 ? undefined : requestedPlacement(call, isPlain ? fallback : inherited),
      rankOfData(first),
    );
  }
  // These take their device from tensors among their arguments.
  const followsInput =
    /^(normal|from_|sparse_|as_nested|nested|empty_quantized|make_tensor)/.test(name) || call.keywords.has("out");
  const at = requestedPlacement(call, followsInput ? undefined : fallback);
  if (/^(zeros|ones|empty|rand|randn|full)$/.test(name))
    return tensor(at, name === "full" && first?.kind !== "sequence" ? undefined : rankOfShape(call));
  if (name === "randint") return tensor(at, rankOfShape(call, Math.max(1, call.args.length - 1)));
  return tensor(at, /^(arange|linspace|logspace|randperm|\w+_window)$/.test(name) ? 1 : name === "eye" ? 2 : undefined);
}

/** The result of a torch function that makes a tensor or a storage out of nothing. */
export function creationResult(machine: Machine, call: Invocation): Value | undefined {
  const { path = "" } = call;
  const first = call.args[0]?.value;
  if (factories.has(path)) return factoryResult(machine, call, path.slice(path.lastIndexOf(".") + 1));
  if (path === "torch.from_numpy") return tensor(placed(call, "cpu"));
  if (/^torch\.((random\.)?get_rng_state|Generator\.get_state)$/.test(path)) return tensor(placed(call, "cpu"), 1);
  if (/^torch\.(nn\.(parameter\.)?Parameter|autograd\.Variable)$/.test(path)) return tensorOf(first) ?? unknown;
  const isPlain = first?.kind === "scalar" || first?.kind === "sequence";
  const rank = first?.kind === "sequence" ? rankOfData(first) : rankOfShape(call);
  if (path === "torch.Tensor")
    return (
      tensorOf(first) ??
      tensor(isPlain && defaultPlacement(machine, call)?.place === "cpu" ? placed(call, "cpu") : undefined, rank)
    );
  const legacy = legacyTensorType.exec(path);
  if (legacy) return tensor(placed(call, (legacy[1] as Place | undefined) ?? "cpu"), rank);
  const storage = storageType.exec(path);
  if (!storage) return undefined;
  const at = requestedPlacement(
    call,
    call.keywords.has("wrap_storage") ? undefined : placed(call, (storage[1] as Place | undefined) ?? "cpu"),
  );
  return tensor(at, undefined, path.endsWith("UntypedStorage") ? "untyped-storage" : "storage");
}

/** The result of `source.name(rest)` or `torch.name(source, rest)`. */
export function operationResult(call: Invocation, name: string, source: Tensor, rest: readonly Argument[]): Value {
  const base = name.replace(/_$/, "");
  const { at, rank } = source;
  if (call.keywords.has("out")) return unknown;
  if (source.type !== "tensor" && source.type !== "any") {
    return shapeKeeping.has(base) || name === "pin_memory" || (name === "_replace" && !call.keywords.has("data"))
      ? source
      : unknown;
  }
  if (name.startsWith("new"))
    return tensor(
      requestedPlacement(call, takenFrom(call, at)),
      name === "new_tensor" ? rankOfData(rest[0]?.value) : name === "new" ? undefined : rankOfShape(call),
    );
  if (name === "type" && call.args.length + call.keywords.size === 0) return typeNameOf(at);
  if (name === "type") return tensor(destinationOf(call, at), rank);
  if (name === "type_as") return tensor(placementFor(rest[0]?.value ?? unknown, call.node, call.site.transfer), rank);
  if (name === "storage" || name === "untyped_storage")
    return tensor(at, undefined, name === "storage" ? "storage" : "untyped-storage");
  if (/^(item|numel|dim|nelement|element_size|__len__)$/.test(name) || (name === "size" && rest.length > 0))
    return someNumber;
  if (name === "allclose" || name === "equal") return unknown;
  if (name === "copy_" || shapeKeeping.has(base) || (name !== base && elementwise.has(base))) return source;
  const others = [...rest, ...call.keywords.values()];
  if (base === "where" && others.length === 0) return sequenceOf(tensor(at, 1));
  if (elementwise.has(name)) return combined([source, ...rest.map((each) => each.value)], true);
  if (splitting.has(name)) return sequenceOf(tensor(at, name === "unbind" ? undefined : rank));
  if (reductions.has(name) && others.length === 0) return tensor(at, 0);
  if (name === "max" || name === "min") {
    const other = others[0]?.value ?? unknown;
    return tensorOf(other)
      ? combined([source, other], true)
      : other.kind === "scalar"
        ? tuple(tensor(at), tensor(at))
        : unknown;
  }
  if (!keepsDevice(name) || (name === "nonzero" && call.keywords.size > 0)) return unknown;
  // With a CPU scalar first, the result may follow another argument.
  const mayFollow =
    at?.place === "cpu" && !rank && others.some(({ value }) => value.kind === "unknown" || tensorOf(value));
  return tensor(mayFollow ? undefined : at, rankAfter(call, name, source, rest));
}

function rankAfter(call: Invocation, name: string, source: Tensor, rest: readonly Argument[]): number | undefined {
  const { rank } = source;
  if (/^(view|reshape|expand|repeat)$/.test(name)) return rankOfShape(call, call.args.length - rest.length);
  if (name === "unsqueeze") return plusOne(rank);
  if (name === "flatten" || name === "ravel") return rest.length + call.keywords.size === 0 ? 1 : undefined;
  if (name === "matmul" || name === "mm") return matrixRank([rank, tensorOf(rest[0]?.value)?.rank]);
  if (name === "linear") return rank;
  const dimension = rest[0] ?? call.keywords.get("dim");
  const isOneDimension = numberOf(dimension?.value) !== undefined && rest.length + call.keywords.size === 1;
  return rank && isOneDimension && reductions.has(name) && name !== "norm" ? rank - 1 : undefined;
}

/** The result of a function of `torch` or `torch.nn.functional` on tensors. */
export function functionResult(call: Invocation): Value | undefined {
  const name = /^torch\.(?:nn\.functional\.)?([a-z]\w*)$/.exec(call.path ?? "")?.[1];
  const first = argumentAt(call, 0, "input") ?? call.keywords.get("tensors");
  if (!name || !first) return undefined;
  if (joining.has(name)) {
    const item = tensorOf(elementOf(first.value));
    return tensor(
      allArguments(call).length > 2 ? undefined : item?.at,
      name === "stack" ? plusOne(item?.rank) : name.startsWith("c") ? item?.rank : undefined,
    );
  }
  const source = tensorOf(first.value);
  return source && operationResult(call, name, source, call.args.slice(1));
}
