import type { Parameter } from "../../../syntax/ast";
import { isCudaName, nameOf } from "../../domain/devices";
import { join, widen } from "../../domain/join";
import { type Callable, contentsOf, type Setting, tuple, unknown, type Value } from "../../domain/values";
import type { ExecutionContext } from "../../flow";
import { contextsPerItem } from "../cuda/per-item";

/** One run of a test, with the values that `parametrize` gives it. */
export interface Run {
  readonly context: ExecutionContext;
  readonly given: ReadonlyMap<string, Value>;
}

/** Cases that differ in device each get a run. The rest share one, in which a parameter may be any of its values. */
export function runsOf(tables: readonly NonNullable<Setting["cases"]>[], context: ExecutionContext): Run[] {
  const shared = new Map<string, Value>();
  for (const [name, value] of tables.flat().flatMap((row) => [...row]))
    shared.set(name, join([shared.get(name) ?? value, value]));
  for (const rows of tables) {
    const contexts = contextsPerItem(
      context,
      rows.map((row) => tuple(...row.values())),
    );
    if (contexts)
      return rows.map((row, index) => ({ context: contexts[index] ?? context, given: new Map([...shared, ...row]) }));
  }
  return [{ context, given: shared }];
}

/** A parameter whose caller we do not know may be its default, which matters only if that is CUDA. */
export function guess(callable: Callable, { name }: Parameter): Value {
  const fallback = callable.defaults.get(name);
  return fallback && contentsOf(fallback).some((each) => isCudaName(nameOf(each))) ? widen(fallback) : unknown;
}
