import { callOf } from "../../syntax/walk";
import { flagOf, isGpuModel } from "../domain/flags";
import { elementOf, join, listOf } from "../domain/join";
import {
  type Mapping,
  mapping,
  numberOf,
  optionsOf,
  retyped,
  sequenceOf,
  someNumber,
  tensorOf,
  text,
  tuple,
  unknown,
  type Value,
  wholeText,
} from "../domain/values";
import type { Invocation } from "../flow";
import { change, withEntry } from "./assignment";
import { Escape } from "./escape";
import { lookedUp } from "./expressions";
import type { Interpreter } from "./interpreter";
import { filledIn, stringOf } from "./strings";

export const builtinNames: ReadonlySet<string> = new Set(
  `len int float bool str list tuple set dict range zip enumerate sorted reversed print isinstance issubclass hasattr getattr
  setattr super type repr min max sum abs all any iter next map filter round id hash format vars dir callable open frozenset
  exit globals staticmethod classmethod property object __import__`.split(/\s+/),
);

/** What the builtins and the standard library do with the values that we follow. */
export function builtinResult(interpreter: Interpreter, call: Invocation, path: string): Value | undefined {
  const values = call.args.map((each) => each.value);
  const [first = unknown, second] = values;
  switch (path.startsWith("builtins.") ? path.slice("builtins.".length) : path) {
    case "len":
    case "int":
    case "float":
      return isGpuModel(first) ? first : someNumber;
    case "bool":
      return flagOf(first);
    case "str":
      return stringOf(first);
    case "print":
    case "repr":
      return unknown;
    case "list":
    case "tuple":
      if (isGpuModel(first)) return first;
      return values.length === 0
        ? listOf([])
        : first.kind === "sequence"
          ? listOf(first.items, first.isWhole)
          : sequenceOf(elementOf(first));
    case "sorted":
    case "reversed":
    case "set":
      return sequenceOf(elementOf(first));
    case "range": {
      const count = values.length === 1 ? numberOf(first) : undefined;
      return count !== undefined && Number.isInteger(count) && count > 0 && count <= 16
        ? listOf(Array(count).fill(someNumber))
        : sequenceOf(someNumber);
    }
    case "enumerate":
      return first.kind === "sequence"
        ? listOf(
            first.items.map((item) => tuple(someNumber, item)),
            first.isWhole,
          )
        : sequenceOf(tuple(someNumber, elementOf(first)));
    case "zip":
      return call.isWhole ? zipped(values) : unknown;
    case "itertools.product":
      return call.isWhole && call.keywords.size === 0 ? product(values) : unknown;
    case "dict":
      return withKeywords(mapping(first.kind === "mapping" ? first.entries : [], values.length === 0), call);
    case "vars":
    case "getattr":
      // The attribute is reached in a way that we do not follow, and may be changed or called.
      if (path === "builtins.vars" || callOf(call.node)) new Escape(interpreter).take(first);
      return unknown;
    case "setattr":
      return setAttribute(interpreter, values);
    case "functools.partial":
      return {
        kind: "partial",
        callee: first,
        args: values.slice(1),
        keywords: [...call.keywords.values()].map(({ value }) => value),
      };
    case "copy.deepcopy":
    case "copy.copy":
      return first.kind === "array" ? first : (tensorOf(first) ?? unknown);
    case "contextlib.suppress":
      return { kind: "setting", tolerates: "*" };
    case "os.getenv":
    case "os.environ.get":
      return second ? join([second, unknown]) : unknown;
    default:
      return undefined;
  }
}

function zipped(sources: readonly Value[]): Value {
  const lists = sources.flatMap((source) => (source.kind === "sequence" && source.isWhole ? [source.items] : []));
  const [shortest] = lists.toSorted((a, b) => a.length - b.length);
  if (!shortest || lists.length < sources.length) return sequenceOf(tuple(...sources.map(elementOf)));
  return listOf(shortest.map((_, index) => tuple(...lists.map((list) => list[index] ?? unknown))));
}

/** One tuple for each string of the first list of strings, so that a list of devices still gives each its turn. */
function product(sources: readonly Value[]): Value {
  const elements = sources.map(elementOf);
  const index = elements.findIndex((element) =>
    optionsOf(element).some((option) => option.kind === "text" || option.kind === "device"),
  );
  const varied = elements[index];
  return varied
    ? sequenceOf(...optionsOf(varied).map((option) => tuple(...elements.with(index, option))))
    : sequenceOf(tuple(...elements));
}

function withKeywords({ entries, isWhole, identity }: Mapping, call: Invocation): Mapping {
  const start = mapping(entries, isWhole && call.isWhole, identity);
  return [...call.keywords].reduce((result, [name, { value }]) => withEntry(result, text(name), value), start);
}

function setAttribute(interpreter: Interpreter, [owner, name, value = unknown]: readonly Value[]): Value {
  if (owner?.kind !== "instance") return unknown;
  const attribute = wholeText(name);
  if (attribute) interpreter.write(owner.attributes.own(attribute), value);
  else for (const variable of interpreter.attributesOf(owner)) interpreter.store.set(variable, unknown);
  return unknown;
}

/** Methods of strings, lists and dicts. */
export function containerMethod(interpreter: Interpreter, call: Invocation, receiver: Value): Value | undefined {
  const { method } = call;
  const [first = unknown, second] = call.args.map((each) => each.value);
  if (method === "format") return filledIn(receiver, "{", call.args[0]?.value);
  if (method === "lower" && receiver.kind === "text")
    return retyped(receiver, receiver.text.toLowerCase(), receiver.isWhole);
  if (receiver.kind === "mapping") return mappingMethod(interpreter, call, receiver);
  const lists = optionsOf(receiver).filter((option) => option.kind === "sequence");
  for (const list of lists) {
    const added =
      method === "extend"
        ? first.kind === "sequence"
          ? first.items
          : [elementOf(first)]
        : [method === "insert" ? (second ?? unknown) : first];
    const keepsOrder = method === "append" || (method === "extend" && first.kind === "sequence" && first.isWhole);
    if (/^(append|extend|insert|add)$/.test(method ?? ""))
      change(interpreter, list, listOf([...list.items, ...added], list.isWhole && keepsOrder));
    else if (/^(pop|remove|clear|sort|reverse)$/.test(method ?? ""))
      change(interpreter, list, listOf(method === "remove" ? [unknown] : list.items, false));
  }
  if (lists.length === 0) return undefined;
  return method === "pop" ? elementOf(receiver) : unknown;
}

function mappingMethod(interpreter: Interpreter, call: Invocation, dictionary: Mapping): Value {
  const [first = unknown, second] = call.args.map((each) => each.value);
  const { entries, isWhole } = dictionary;
  const listed = (items: Value[]): Value => (isWhole ? listOf(items) : listOf([...items, unknown], false));
  switch (call.method) {
    case "items":
      return listed(entries.map(({ key, value }) => tuple(key, value)));
    case "values":
      return listed(entries.map(({ value }) => value));
    case "keys":
      return listed(entries.map(({ key }) => key));
    case "get":
      return lookedUp(dictionary, first);
    case "copy":
      return mapping(entries, isWhole);
    case "update": {
      const added =
        first.kind === "mapping" && first.isWhole
          ? first.entries
          : call.args.length > 0
            ? [{ key: unknown, value: unknown }]
            : [];
      change(
        interpreter,
        dictionary,
        withKeywords(
          added.reduce((result, { key, value }) => withEntry(result, key, value), dictionary),
          call,
        ),
      );
      return unknown;
    }
    default:
      change(interpreter, dictionary, withEntry(dictionary, unknown, second ?? unknown));
      return unknown;
  }
}
