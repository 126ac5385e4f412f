import { isNone, tensorOf, type Value } from "../domain/values";
import type { Argument, Invocation } from "../flow";

// A rank is the least number of dimensions that a tensor has, so 0 is always a safe answer.

export function rankOf(value: Value | undefined): number {
  return tensorOf(value)?.rank ?? 0;
}

/** From sizes given as `f(2, 3)`, `f((2, 3))` or `f(size=(2, 3))`, starting at an argument. */
export function rankOfShape(call: Invocation, from = 0): number {
  const size = call.keywords.get("size");
  const sizes = size ? [size] : call.args.slice(from);
  const first = sizes[0]?.value;
  if (first?.kind === "sequence") return first.isWhole ? first.items.length : 0;
  return sizes.length > 1 || first?.kind === "scalar" ? sizes.length : 0;
}

/** Of a tensor made from these numbers or lists. */
export function rankOfData(data: Value | undefined): number {
  return data?.kind === "sequence" ? 1 + (data.isWhole ? rankOfData(data.items[0]) : 0) : rankOf(data);
}

export function rankOfProduct(a: number, b: number): number {
  return Math.max(0, a < 2 || b < 2 ? a + b - 2 : Math.max(a, b));
}

export function rankAfterIndexing(rank: number, keys: readonly Argument[]): number {
  let left = rank;
  let least = 0;
  for (const { node, value } of keys) {
    if (node.kind === "opaque" && node.type === "slice") least++;
    else if (isNone(value) || value.kind === "sequence" || rankOf(value) > 0) {
      // A mask can take the place of any number of dimensions.
      left = isNone(value) ? left + 1 : 0;
      least = Math.max(least, node.kind === "name" && value.kind === "sequence" ? 0 : 1);
    } else if (value.kind === "scalar") left--;
    else if (node.kind !== "opaque") left = 0;
  }
  return Math.max(left, least);
}

/** After `source.name(rest)`, for an operation that may change the shape. */
export function rankAfter(
  call: Invocation,
  name: string,
  rank: number,
  rest: readonly Argument[],
  isReduction: boolean,
): number {
  const [first] = rest;
  if (/^(view|reshape|expand|repeat)$/.test(name)) return rankOfShape(call, call.args.length - rest.length);
  if (/^(view|reshape|expand)_as$/.test(name)) return rankOf(first?.value);
  if (/^(matmul|mm|bmm|mv)$/.test(name)) return rankOfProduct(rank, rankOf(first?.value));
  if (/^(flatten|ravel|nonzero|masked_select|repeat_interleave|outer)$/.test(name)) return 1;
  if (/^(linear|index_select|gather|conv\dd|embedding|pad|scatter|index_add|index_fill)$/.test(name)) return rank;
  if (name === "unsqueeze") return rank + 1;
  if (name === "squeeze") return first?.value.kind === "scalar" ? Math.max(0, rank - 1) : 0;
  const dimension = (first ?? call.keywords.get("dim"))?.value;
  return isReduction && name !== "norm" && dimension?.kind === "scalar" && !isNone(dimension)
    ? Math.max(0, rank - 1)
    : 0;
}
