import type { RankRule } from "../../../facts/operators";
import { elementOf } from "../../domain/join";
import { isNone, optionsOf, sequenceOf, someNumber, tensorOf, tuple, type Value } from "../../domain/values";
import type { Argument, Invocation } from "../../flow";

// A rank is the least number of dimensions that a tensor has, so 0 is always a safe answer.

/** The least that a measure gives for anything that a value may be. */
function least(value: Value | undefined, measure: (option: Value) => number): number {
  if (value?.kind !== "union") return value ? measure(value) : 0;
  return Math.min(...optionsOf(value).map(measure));
}

function ownRank(value: Value): number {
  return value.kind === "array" || value.kind === "tensor" ? value.rank : 0;
}

export function rankOf(value: Value | undefined): number {
  return tensorOf(value)?.rank ?? least(value, ownRank);
}

/** Of something made in this shape, which is a list of sizes or one size. */
export function rankOfSize(size: Value | undefined): number {
  return least(size, (option) => {
    if (option.kind === "sequence") return option.isWhole ? option.items.length : 0;
    return option.kind === "scalar" && !isNone(option) ? 1 : 0;
  });
}

/** From sizes given as `f(2, 3)`, `f((2, 3))` or `f(size=(2, 3))`, starting at an argument. */
export function rankOfShape(call: Invocation, from = 0): number {
  const size = call.keywords.get("size");
  const sizes = size ? [size] : call.args.slice(from);
  const first = sizes[0]?.value;
  const isList = first !== undefined && optionsOf(first).some(({ kind }) => kind === "sequence");
  return sizes.length > 1 && !isList ? sizes.length : rankOfSize(first);
}

/** Of a tensor made from these numbers, lists or arrays. */
export function rankOfData(data: Value | undefined): number {
  return least(data, (option) =>
    option.kind === "sequence" ? 1 + (option.isWhole ? rankOfData(option.items[0]) : 0) : ownRank(option),
  );
}

export function rankOfProduct(a: number, b: number): number {
  return Math.max(0, a < 2 || b < 2 ? a + b - 2 : Math.max(a, b));
}

/** It has an item for each dimension that is sure to be there. */
export function shapeOf(rank: number): Value {
  return rank > 0 ? tuple(...Array<Value>(rank).fill(someNumber)) : sequenceOf(someNumber);
}

export function rankAfterIndexing(rank: number, keys: readonly Argument[]): number {
  let left = rank;
  let kept = 0;
  for (const { node, value } of keys) {
    if (node.kind === "opaque" && node.type === "slice") kept++;
    else if (isNone(value) || value.kind === "sequence" || rankOf(value) > 0) {
      // A mask can take the place of any number of dimensions.
      left = isNone(value) ? left + 1 : 0;
      kept = Math.max(kept, node.kind === "name" && value.kind === "sequence" ? 0 : 1);
    } else if (value.kind === "scalar") left--;
    else if (node.kind !== "opaque") left = 0;
  }
  return Math.max(left, kept);
}

/** Of an operator's result. `rest` is its positional arguments after `input`. */
export function rankByRule(
  rule: RankRule | undefined,
  call: Invocation,
  input: Value,
  rest: readonly Argument[],
): number {
  const rank = rankOf(input.kind === "sequence" ? elementOf(input) : input);
  switch (rule) {
    case "more":
      return rank + 1;
    case "same":
      return rank;
    case "broadcast":
      return Math.max(rank, ...[...rest, ...call.keywords.values()].map(({ value }) => rankOf(value)));
    case "one":
      return 1;
    case "sizes":
      return rest.some(({ value }) => tensorOf(value)) ? 0 : rankOfShape(call, call.args.length - rest.length);
    case "other":
      return rankOf(rest[0]?.value);
    case "product":
      return rankOfProduct(rank, rankOf(rest[0]?.value));
    case "dim": {
      const dimension = (rest[0] ?? call.keywords.get("dim"))?.value;
      return dimension?.kind === "scalar" && !isNone(dimension) ? Math.max(0, rank - 1) : 0;
    }
    default:
      return 0;
  }
}
