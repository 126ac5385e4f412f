import { elementwise, joining, keepsDevice, reductions, shapeKeeping, splitting } from "../../facts/operations";
import { placementFor, typeNameOf } from "../device-names";
import { elementOf } from "../domain/join";
import { sequenceOf, someNumber, type Tensor, tensor, tensorOf, tuple, unknown, type Value } from "../domain/values";
import { type Argument, allArguments, argumentAt, type Invocation } from "../flow";
import { destinationOf, placementLike } from "./placing";
import { rankAfter, rankAfterIndexing, rankOf, rankOfData, rankOfProduct, rankOfShape } from "./ranks";

function isPlain({ type }: Tensor): boolean {
  return type === "tensor" || type === "any";
}

/** The result of an operation on these operands. A CPU tensor with no dimensions follows the others. */
export function combined(operands: readonly Value[], broadcasts: boolean): Value {
  const tensors = operands.filter((operand) => operand.kind !== "scalar").map(tensorOf);
  if (tensors.some((each) => each && !isPlain(each))) return unknown;
  const isAllCpu = tensors.every((each) => each?.at?.place === "cpu");
  const model = isAllCpu
    ? (tensors.find((each) => each?.rank) ?? tensors[0])
    : tensors.find((each) => each?.at && each.at.place !== "cpu");
  const ranks = operands.map(rankOf);
  return tensor(model?.at, broadcasts ? Math.max(...ranks) : rankOfProduct(ranks[0] ?? 0, ranks[1] ?? 0));
}

export function indexed(source: Tensor, keys: readonly Argument[]): Value {
  return isPlain(source) ? tensor(source.at, rankAfterIndexing(source.rank, keys), source.type) : unknown;
}

/** Methods that give a new tensor, a storage or a number, and are no operation on the values. */
function conversionResult(
  call: Invocation,
  name: string,
  { at, rank }: Tensor,
  rest: readonly Argument[],
): Value | undefined {
  switch (name) {
    case "new":
      return tensor(placementLike(call, at));
    case "new_tensor":
      return tensor(placementLike(call, at), rankOfData(rest[0]?.value));
    case "new_zeros":
    case "new_ones":
    case "new_empty":
    case "new_full":
      return tensor(placementLike(call, at), rankOfShape(call));
    case "type":
      return allArguments(call).length === 0 ? typeNameOf(at) : tensor(destinationOf(call, at), rank);
    case "type_as":
      return tensor(placementFor(rest[0]?.value ?? unknown, call.node, call.context.transfer), rank);
    case "storage":
      return tensor(at, 0, "storage");
    case "untyped_storage":
      return tensor(at, 0, "untyped-storage");
    case "size":
      return rest.length > 0 ? someNumber : shapeOf(rank);
    case "item":
    case "numel":
    case "dim":
      return someNumber;
    case "allclose":
    case "equal":
      return unknown;
    default:
      return undefined;
  }
}

/** It has an item for each dimension that is sure to be there. */
export function shapeOf(rank: number): Value {
  return rank > 0 ? tuple(...Array<Value>(rank).fill(someNumber)) : sequenceOf(someNumber);
}

/** The result of `source.name(rest)` or `torch.name(source, rest)`. */
export function operationResult(call: Invocation, name: string, source: Tensor, rest: readonly Argument[]): Value {
  const base = name.endsWith("_") ? name.slice(0, -1) : name;
  const { at, rank } = source;
  if (call.keywords.has("out")) return unknown;
  if (shapeKeeping.has(base) || name === "copy_" || name === "pin_memory") return source;
  if (!isPlain(source)) return name === "_replace" && !call.keywords.has("data") ? source : unknown;
  const converted = conversionResult(call, name, source, rest);
  if (converted) return converted;

  const others = (call.keywords.size > 0 ? [...rest, ...call.keywords.values()] : rest).map(({ value }) => value);
  const [other = unknown] = others;
  if (name === "where" && others.length === 0) return sequenceOf(tensor(at, 1));
  if (elementwise.has(base))
    return name === base ? combined([source, ...others.filter(({ kind }) => kind !== "text")], true) : source;
  if (splitting.has(name)) return sequenceOf(tensor(at, name === "unbind" ? Math.max(0, rank - 1) : rank));
  if (reductions.has(name) && others.length === 0) return tensor(at);
  if (name === "max" || name === "min") {
    if (tensorOf(other)) return combined([source, other], true);
    return other.kind === "scalar"
      ? tuple(tensor(at, Math.max(0, rank - 1)), tensor(at, Math.max(0, rank - 1)))
      : unknown;
  }
  if (!keepsDevice(name) || (name === "nonzero" && call.keywords.size > 0)) return unknown;
  // With a CPU scalar first, the result may follow another argument.
  const mayFollow =
    at?.place === "cpu" && rank === 0 && others.some((value) => value.kind === "unknown" || tensorOf(value));
  return tensor(mayFollow ? undefined : at, rankAfter(call, name, rank, rest, reductions.has(name)));
}

/** The result of a function of `torch` or `torch.nn.functional` on tensors. */
export function functionResult(call: Invocation): Value | undefined {
  const name = /^torch\.(?:nn\.functional\.)?([a-z]\w*)$/.exec(call.path ?? "")?.[1];
  const first = argumentAt(call, 0, "input") ?? call.keywords.get("tensors");
  if (!name || !first) return undefined;
  if (joining.has(name)) {
    const item = tensorOf(elementOf(first.value));
    const rank = item?.rank ?? 0;
    return tensor(call.keywords.has("out") ? undefined : item?.at, name === "stack" ? rank + 1 : Math.max(1, rank));
  }
  const source = tensorOf(first.value);
  return source && operationResult(call, name, source, call.args.slice(1));
}
