import { array, isNone, type NumpyArray, optionsOf, unknown, type Value } from "../../domain/values";
import { argumentAt, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { rankOf, rankOfData, rankOfShape, rankOfSize, shapeOf } from "./ranks";

// NumPy matters only for the rank of a tensor that is made from an array.

/** Where each function takes its result's shape. With none given, those in `random` give a number. */
const shapeAt: ReadonlyMap<string, number> = new Map([
  ...["zeros", "ones", "empty", "full", "random.random", "random.random_sample", "random.standard_normal"].map(
    (name) => [name, 0] as const,
  ),
  ...["random.uniform", "random.normal", "random.randint"].map((name) => [name, 2] as const),
  ["random.choice", 1],
]);

export function isArray(value: Value): boolean {
  return optionsOf(value).every(({ kind }) => kind === "array");
}

/** What a function of NumPy gives, where that is an array. */
function numpyResult(_: Interpreter, call: Invocation, path: string): Value | undefined {
  const name = path.slice("numpy.".length);
  const first = call.args[0]?.value;
  const position = shapeAt.get(name);
  if (position !== undefined) {
    const size = argumentAt(call, position, name.startsWith("random.") ? "size" : "shape")?.value;
    return size && !isNone(size) ? array(rankOfSize(size)) : undefined;
  }
  if (/^random\.randn?$/.test(name)) return call.args.length > 0 ? array(call.args.length) : undefined;
  if (/^(array|asarray|ascontiguousarray|copy|(zeros|ones|empty|full)_like)$/.test(name))
    return array(rankOfData(first));
  if (/^(arange|linspace|concatenate|stack|random\.permutation)$/.test(name)) return array(1);
  return name === "eye" || name === "identity" ? array(2) : undefined;
}

export function arrayMethodResult(call: Invocation, receiver: Value): Value {
  const { method = "" } = call;
  if (/^(astype|copy|transpose|clip|round)$/.test(method)) return array(rankOf(receiver));
  if (method === "reshape") return array(rankOfShape(call));
  return method === "flatten" || method === "ravel" ? array(1) : unknown;
}

export function arrayAttribute(owner: NumpyArray, name: string): Value {
  if (name === "shape") return shapeOf(owner.rank);
  return name === "T" ? owner : unknown;
}

/** Arithmetic on arrays and numbers. */
export function arrayOperationValue(operator: string, a: Value, b: Value): Value | undefined {
  const isNumeric = (value: Value): boolean => value.kind === "scalar" || isArray(value);
  const hasArray = a.kind === "array" || b.kind === "array";
  return hasArray && operator !== "@" && isNumeric(a) && isNumeric(b)
    ? array(Math.max(rankOf(a), rankOf(b)))
    : undefined;
}

export const numpy: CallModel = { callees: /^numpy\./, result: numpyResult };
