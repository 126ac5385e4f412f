import { type NpuOperator, type Operator, operatorAt, type Result } from "../../../facts/operators";
import type { Node, Subscript } from "../../../syntax/ast";
import { placementFor, typeNameOf } from "../../domain/devices";
import { elementOf } from "../../domain/join";
import {
  array,
  contentsOf,
  numberOf,
  type Placement,
  sequenceOf,
  someNumber,
  type Tensor,
  tensor,
  tensorOf,
  tuple,
  unknown,
  type Value,
} from "../../domain/values";
import { type Argument, allArguments, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import { arrayOperationValue } from "./numpy";
import { packedField } from "./packed";
import { destinationOf, placedBy, placementLike, requestedPlacement } from "./placing";
import { rankAfterIndexing, rankByRule, rankOf, rankOfData, rankOfProduct, rankOfShape, shapeOf } from "./ranks";

function isPlain({ type }: Tensor): boolean {
  return type === "tensor" || type === "any";
}

/** Where an elementwise operation on these leaves its result. A CPU tensor with no dimensions follows the others. */
function commonPlacement(operands: readonly Value[]): Placement | undefined {
  const tensors = operands.filter(({ kind }) => kind !== "scalar" && kind !== "text").map(tensorOf);
  const isAllCpu = tensors.every((each) => each?.at?.place === "cpu");
  const model = isAllCpu
    ? (tensors.find((each) => each?.rank) ?? tensors[0])
    : tensors.find((each) => each?.at && each.at.place !== "cpu");
  return model?.at;
}

/** `left + right`, or a comparison, if either is a tensor or an array. */
export function operationValue(
  interpreter: Interpreter,
  node: Node,
  operator: string,
  left: Argument,
  right: Argument,
): Value | undefined {
  const [a, b] = [left.value, right.value];
  const [first, second] = [tensorOf(a), tensorOf(b)];
  if (!first && !second) return arrayOperationValue(operator, a, b);
  interpreter.events.operations.push({ node, operator, left, right, context: interpreter.context });
  if ((first && !isPlain(first)) || (second && !isPlain(second))) return unknown;
  const rank = operator === "@" ? rankOfProduct(rankOf(a), rankOf(b)) : Math.max(rankOf(a), rankOf(b));
  return tensor(commonPlacement([a, b]), rank);
}

/** `tensor[keys]`, or with `[]=` an assignment to it. */
export function indexed(
  interpreter: Interpreter,
  node: Subscript,
  operator: "[]" | "[]=",
  left: Argument,
  keys: readonly Argument[],
): Value | undefined {
  const source = tensorOf(left.value);
  if (!source) return undefined;
  if (source.type === "packed") return packedField(source, numberOf(keys[0]?.value), node);
  for (const right of keys)
    interpreter.events.operations.push({ node, operator, left, right, context: interpreter.context });
  return isPlain(source) ? tensor(source.at, rankAfterIndexing(source.rank, keys), source.type) : unknown;
}

/** Methods that give a new tensor, a storage or a number, and are no operation on the values. */
function conversionResult(call: Invocation, name: string, { at, rank }: Tensor): Value | undefined {
  const first = call.args[0]?.value;
  switch (name) {
    case "new":
      return tensor(placementLike(call, at));
    case "new_tensor":
      return tensor(placementLike(call, at), rankOfData(first));
    case "new_zeros":
    case "new_ones":
    case "new_empty":
    case "new_full":
      return tensor(placementLike(call, at), rankOfShape(call));
    case "type":
      return allArguments(call).length === 0 ? typeNameOf(at) : tensor(destinationOf(call, at), rank);
    case "type_as":
      return tensor(placementFor(first ?? unknown, call.node, call.context.transfer), rank);
    case "storage":
      return tensor(at, 0, "storage");
    case "untyped_storage":
      return tensor(at, 0, "untyped-storage");
    case "numpy":
      return array(rank);
    case "size":
      return first ? someNumber : shapeOf(rank);
    case "item":
    case "numel":
    case "dim":
      return someNumber;
    default:
      return undefined;
  }
}

function resultOfKind(result: Result | undefined, at: Placement | undefined, rank: number): Value {
  if (result === undefined) return unknown;
  if (typeof result === "number") return tuple(...Array<Value>(result).fill(tensor(at, rank)));
  if (result === "list") return sequenceOf(tensor(at, rank));
  return tensor(at, rank, result === "varies" ? "any" : "tensor");
}

/** The result of an operator whose first argument is `input`, and whose other positional ones are `rest`. */
export function operatorResult(
  call: Invocation,
  operator: Operator,
  input: Value,
  rest: readonly Argument[],
): Value | undefined {
  const source = tensorOf(input) ?? (input.kind === "sequence" ? tensorOf(elementOf(input)) : undefined);
  const out = call.keywords.get("out")?.value;
  // It is resized to fit.
  if (out && tensorOf(out)) return tensor(tensorOf(out)?.at);
  if (out?.kind === "sequence" && out.isWhole) return tuple(...out.items.map((item) => tensor(tensorOf(item)?.at)));
  const others = (call.keywords.size > 0 ? [...rest, ...call.keywords.values()] : rest).map(({ value }) => value);
  const rank = rankByRule(operator.rank, call, input, rest);
  const onNpu = operator.devices && others.map(tensorOf).find((each) => each?.at?.place === "npu");
  if (!source) return onNpu ? resultOfKind(operator.result, onNpu.at, rank) : undefined;
  if (!isPlain(source) || out) return unknown;
  if (/[^_]_$/.test(call.path ?? ""))
    return operator.result === "tensor" ? tensor(source.at, rank, source.type) : unknown;
  // With a CPU scalar first, the result may follow another argument.
  const mayFollow =
    source.at?.place === "cpu" && !source.rank && others.some((each) => each.kind === "unknown" || tensorOf(each));
  const at =
    operator.devices === "broadcast" ? commonPlacement([source, ...others]) : mayFollow ? undefined : source.at;
  return resultOfKind(operator.result, requestedPlacement(call, at), rank);
}

/** A method of a tensor, a storage or a PackedSequence, other than a move. */
export function tensorMethodResult(call: Invocation, name: string, source: Tensor): Value {
  const operator = operatorAt(`torch.Tensor.${name}`);
  const isUnchanged = operator?.rank === "same" && operator.result === "tensor" && allArguments(call).length === 0;
  if (isUnchanged || /^(copy_|pin_memory|share_memory_)$/.test(name)) return source;
  if (!isPlain(source)) return name === "_replace" && !call.keywords.has("data") ? source : unknown;
  return (
    conversionResult(call, name, source) ?? (operator && operatorResult(call, operator, source, call.args)) ?? unknown
  );
}

/** One of torch_npu's own operators has no CPU kernel, so unless it is only traced, its results are on the NPU. */
export function npuOperatorResult(call: Invocation, { result, others = [], tensors }: NpuOperator): Value {
  const places = allArguments(call).flatMap(({ value }) =>
    contentsOf(value).flatMap((each) => (each.kind === "tensor" && each.at) || []),
  );
  const given = places.find(({ place }) => place === "npu");
  const at = given ?? (tensors && places.length === 0 ? placedBy(call, "npu") : undefined);
  const value = resultOfKind(result, requestedPlacement(call, at), 0);
  if (value.kind !== "sequence" || !value.isWhole) return value;
  // A kernel that takes CPU tensors may give some back, such as a seed.
  return tuple(
    ...value.items.map((item, index) => (others.includes(index) || (!tensors && index > 0) ? unknown : item)),
  );
}
