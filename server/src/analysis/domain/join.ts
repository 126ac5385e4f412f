import type { Guard, HeldLiteral } from "../flow";
import { isCudaName, nameOf } from "./devices";
import { flagOf, following, joinFlags } from "./flags";
import {
  contentsOf,
  type Mapping,
  mapping,
  optionsOf,
  sequence,
  someNumber,
  type Text,
  tensor,
  tensorOf,
  unknown,
  type Value,
} from "./values";

const maxOptions = 8;
const maxItems = 16;

/** Whether two values tell us the same. */
export function same(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.kind === "union" || b.kind === "union") return sameLists(optionsOf(a), optionsOf(b));
  switch (a.kind) {
    case "scalar":
      return b.kind === "scalar" && Object.is(a.value, b.value);
    case "tensor":
      return (
        b.kind === "tensor" &&
        a.type === b.type &&
        a.rank === b.rank &&
        a.at?.by === b.at?.by &&
        a.at?.place === b.at?.place
      );
    case "array":
      return b.kind === "array" && a.rank === b.rank;
    case "sequence":
      return b.kind === "sequence" && a.isWhole === b.isWhole && sameLists(a.items, b.items);
    case "mapping":
      return (
        b.kind === "mapping" &&
        (a.identity ?? a) === (b.identity ?? b) &&
        a.isWhole === b.isWhole &&
        sameEntries(a.entries, b.entries)
      );
    case "text":
      return (
        b.kind === "text" &&
        a.literal === b.literal &&
        a.text === b.text &&
        a.isWhole === b.isWhole &&
        a.awaits === b.awaits
      );
    case "reference":
      return b.kind === "reference" && a.path === b.path;
    case "device":
      return b.kind === "device" && same(a.name, b.name);
    case "function":
      return b.kind === "function" && a.node === b.node && a.receiver === b.receiver;
    case "flag":
      return b.kind === "flag" && a.actual === b.actual && a.ifNpuProbed === b.ifNpuProbed;
    default:
      return false;
  }
}

function sameEntries(a: Mapping["entries"], b: Mapping["entries"]): boolean {
  return (
    a.length === b.length &&
    a.every(({ key, value }, index) => same(key, b[index]?.key ?? unknown) && same(value, b[index]?.value ?? unknown))
  );
}

function sameLists(a: readonly Value[], b: readonly Value[]): boolean {
  return a.length === b.length && a.every((item, index) => same(item, b[index] ?? unknown));
}

/** A value that may be any of these. */
export function join(values: readonly Value[]): Value {
  if (values.length === 1) return values[0] ?? unknown;
  const options: Value[] = [];
  for (const value of values) {
    if (value.kind === "union") for (const option of value.options) addOption(options, option);
    else addOption(options, value);
  }
  if (options.length <= 1) return options[0] ?? unknown;
  if (options.every((option) => option.kind === "scalar" && option.value !== null)) return someNumber;
  if (options.some((option) => option.kind === "flag")) return joinFlags(options.map(flagOf));
  if (options.length <= maxOptions) return { kind: "union", options };
  if (options.length >= 4 * maxOptions) options.push(unknown);
  // Past the limit, keep what the rules need: a place that all agree on, or else the CUDA names.
  const cudaNames = options.filter((option) => isCudaName(nameOf(option))).slice(0, maxOptions - 1);
  return tensorOf({ kind: "union", options }) ?? join([...cudaNames, unknown]);
}

function addOption(options: Value[], option: Value): void {
  for (const other of options) if (same(option, other)) return;
  if (options.length < 4 * maxOptions) options.push(option);
}

/** Any state of one list between these two and beyond. It has no length, so a loop that adds to the list converges. */
export function grown(identity: Value, before: Value, after: Value): Value {
  const states = optionsOf(join([before, after]));
  const lists = states.filter((state) => state.kind === "sequence");
  if (new Set(lists.map(({ items, isWhole }) => (isWhole ? items.length : {}))).size <= 1) return join(states);
  const items = lists.flatMap((list) => list.items);
  const any = sequence(items.length > 0 ? optionsOf(join(items)) : [], false, identity);
  return join([any, ...states.filter((state) => state.kind !== "sequence")]);
}

/** A definition or an import, which code seldom rebinds. */
export function isFixed({ kind }: Value): boolean {
  return kind === "reference" || kind === "function" || kind === "class";
}

/** The value may still be this, but nothing can rest on it. */
export function widen(value: Value): Value {
  return isFixed(value) ? value : join([value, unknown]);
}

/** The options that an item can come from. A list that a loop fills may still be empty, and then gives none. */
export function sourcesOfItems(value: Value): readonly Value[] {
  return optionsOf(value).filter((option) => option.kind !== "sequence" || !option.isWhole || option.items.length > 0);
}

/** One item of a sequence, whichever. */
export function elementOf(value: Value): Value {
  if (value.kind === "union") return join(sourcesOfItems(value).map(elementOf));
  if (value.kind === "sequence") return join(value.items);
  if (value.kind === "mapping")
    return join([...value.entries.map((entry) => entry.key), ...(value.isWhole ? [] : [unknown])]);
  if (value.kind !== "tensor" || (value.type !== "tensor" && value.type !== "any")) return unknown;
  return tensor(value.at, Math.max(0, value.rank - 1), value.type);
}

/** A list of these items. Long or deep ones are summed up, so that values stay small whatever the code does. */
export function listOf(items: readonly Value[], isWhole = true, isFrozen = false): Value {
  const shallow = items.some(isTooDeep) ? items.map((item) => (isTooDeep(item) ? unknown : item)) : items;
  if (isWhole && items.length <= maxItems) return sequence(shallow, isWhole, undefined, isFrozen);
  return sequence(items.length > 0 ? optionsOf(join(shallow)) : [], false);
}

function isTooDeep(value: Value): boolean {
  return depthOf(value) > 3;
}

export function depthOf(value: Value): number {
  if (value.kind === "union") return deepest(value.options);
  if (value.kind === "mapping") return 1 + deepest(value.entries.map((entry) => entry.value));
  return value.kind === "sequence" ? 1 + deepest(value.items) : 0;
}

function deepest(values: readonly Value[]): number {
  let most = 0;
  for (const value of values) most = Math.max(most, depthOf(value));
  return most;
}

/** The same value, with something else for each CUDA name in it. */
export function mapCudaNames(value: Value, map: (name: Text) => Value): Value {
  const all = (values: readonly Value[]): Value[] => values.map((each) => mapCudaNames(each, map));
  if (!contentsOf(value).some((each) => isCudaName(nameOf(each)))) return value;
  switch (value.kind) {
    case "text":
      return map(value);
    case "device": {
      const name = map(value.name);
      return name.kind === "text" ? { kind: "device", name } : name;
    }
    case "sequence":
      return sequence(all(value.items), value.isWhole, value.identity, value.isFrozen);
    case "mapping": {
      const entries = value.entries.map((entry) => ({ key: entry.key, value: mapCudaNames(entry.value, map) }));
      return mapping(entries, value.isWhole, value.identity);
    }
    default:
      return { kind: "union", options: all(optionsOf(value)) };
  }
}

/** Marks the CUDA names in a value as waiting for a guard, so that the guard's fix rewrites them too. */
export function awaiting(value: Value, guard: Guard, held: HeldLiteral[]): Value {
  return mapCudaNames(value, (name) => {
    if (!name.literal) return name;
    held.push({ guard, literal: name.literal });
    return { ...name, awaits: name.awaits ?? guard };
  });
}

/** What a name holds after a dead guard: its live value, or the one that it would have once the guard opens. */
export function joinAcross(guard: Guard, live: Value, guarded: Value, held: HeldLiteral[]): Value {
  if (same(live, guarded)) return live;
  const isCondition = (value: Value): boolean =>
    value.kind === "flag" || (value.kind === "scalar" && typeof value.value === "boolean");
  if (!isCondition(live) || !isCondition(guarded)) return join([live, awaiting(guarded, guard, held)]);
  return following(guard, flagOf(live).actual, flagOf(guarded).ifNpuProbed);
}
