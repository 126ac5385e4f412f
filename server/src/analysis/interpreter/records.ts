import { textOf } from "../../syntax/edits";
import { enclosing, lastName } from "../../syntax/walk";
import { listOf } from "../domain/join";
import {
  type Class,
  contentsOf,
  type Instance,
  newInstance,
  pathOf,
  text,
  unknown,
  type Value,
  wholeText,
} from "../domain/values";
import { argumentAt, type Invocation } from "../flow";
import type { Interpreter } from "./interpreter";

function isNamedTuple({ bases }: Class): boolean {
  return bases.some((base) => pathOf(base) === "typing.NamedTuple");
}

/** The annotated names of a named tuple or a dataclass that inherits no others. */
export function fieldsOf(type: Class): string[] {
  const { node, lineage, bases } = type;
  const isRecord =
    isNamedTuple(type) || (bases.length === 0 && node.decorators.some((each) => lastName(each) === "dataclass"));
  const module = enclosing(node, "module");
  if (!isRecord || !module || lineage.some(({ members }) => members.variables.has("__post_init__"))) return [];
  return node.body.flatMap((each) => /^(\w+)\s*:(?!\s*(typing\.)?ClassVar)/.exec(textOf(module, each))?.[1] ?? []);
}

const [namedTuple, plainRecord] = ["collections.namedtuple", "collections.NamedTuple"];
/** No Python attribute has this name. */
const fieldsName = "<fields>";

/** `collections.namedtuple(...)`, and a call of what that gives. */
export function namedTupleResult(interpreter: Interpreter, call: Invocation): Value | undefined {
  const { callee, path } = call;
  if (path === namedTuple) {
    const type = newInstance(namedTuple);
    const given = contentsOf(argumentAt(call, 1, "field_names")?.value ?? unknown).map(wholeText);
    if (!given.includes(undefined)) interpreter.write(type.attributes.own(fieldsName), text(given.join()));
    return type;
  }
  if (callee.kind !== "instance" || callee.of !== namedTuple) return undefined;
  const record = newInstance(plainRecord);
  const fields = wholeText(interpreter.read(callee.attributes.own(fieldsName)));
  fillRecord(interpreter, record, call, fields?.match(/\w+/g) ?? []);
  return record;
}

export function fillRecord(
  interpreter: Interpreter,
  record: Instance,
  call: Invocation,
  fields: readonly string[] = [],
): void {
  for (const [index, { value }] of call.args.slice(0, fields.length).entries())
    interpreter.write(record.attributes.own(fields[index] ?? ""), value);
  for (const [name, { value }] of call.keywords) interpreter.write(record.attributes.own(name), value);
  const isTuple = record.of === plainRecord || (typeof record.of !== "string" && isNamedTuple(record.of));
  if (isTuple && call.isWhole) interpreter.write(record.attributes.own(fieldsName), text(fields.join()));
}

/** A named tuple as a plain one, for code that unpacks or indexes it. Any other value is as it was. */
export function asSequence(interpreter: Interpreter, value: Value): Value {
  if (value.kind !== "instance" || value.of === namedTuple) return value;
  const variable = value.attributes.variables.get(fieldsName);
  const fields = variable && wholeText(interpreter.read(variable))?.match(/\w+/g);
  return fields
    ? listOf(
        fields.map((name) => interpreter.read(value.attributes.own(name))),
        true,
        true,
      )
    : value;
}
