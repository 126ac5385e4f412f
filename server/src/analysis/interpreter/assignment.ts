import type { Attribute, Collection, Expression, Name, Subscript, Unfinished } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { descendants } from "../../syntax/walk";
import { depthOf, elementOf, join, listOf } from "../domain/join";
import {
  type Mapping,
  mapping,
  numberOf,
  optionsOf,
  type Sequence,
  sequence,
  sequenceOf,
  unknown,
  type Value,
  wholeText,
} from "../domain/values";
import { evaluate, mention } from "./expressions";
import type { Interpreter } from "./interpreter";
import { startMocks, targetsAt } from "./mocks";
import { asSequence } from "./records";

export function assign(interpreter: Interpreter, target: Expression, value: Value, source?: Expression): undefined {
  switch (target.kind) {
    case "name":
      return bind(interpreter, target, value);
    case "collection":
      return unpack(interpreter, target, asSequence(interpreter, value));
    case "starred":
      return assign(interpreter, target.value, value);
    case "attribute":
      return setAttribute(interpreter, target, value);
    case "subscript":
      return setItem(interpreter, target, value, source);
  }
}

export function bind(interpreter: Interpreter, name: Name, value: Value): undefined {
  interpreter.write(interpreter.scope.own(name.id), value);
  mention(interpreter, name, value, undefined, true);
}

/** `name := value`. In a comprehension it binds outside it, and may not be reached at all. */
export function bindWalrus(interpreter: Interpreter, name: Name, value: Value): void {
  bind(interpreter, name, value);
  let outer = interpreter.scope;
  while (outer.kind === "comprehension" && outer.parent) outer = outer.parent;
  if (outer === interpreter.scope) return;
  const variable = outer.own(name.id);
  interpreter.write(variable, join([interpreter.before(variable) ?? value, value]));
}

/** Whatever is being typed may be about to assign the name that it starts with. */
export function forget(interpreter: Interpreter, statement: Unfinished): void {
  const first = statement.values
    .flatMap((value) => descendants(value))
    .find((node) => node.kind === "name" && node.start === statement.start);
  if (first?.kind !== "name") return;
  if (/^\s*[,=]/.test(textOf(interpreter.globals.module, statement).slice(first.id.length)))
    bind(interpreter, first, unknown);
}

function itemOf(interpreter: Interpreter, value: Value, index: number, count: number, target: Expression): Value {
  if (value.kind === "union")
    return join(value.options.map((option) => itemOf(interpreter, option, index, count, target)));
  const isMatch = value.kind === "sequence" && value.isWhole && value.items.length === count;
  return isMatch
    ? (value.items[index] ?? unknown)
    : (interpreter.models.unpackedItem(value, index, target) ?? elementOf(value));
}

function unpack(interpreter: Interpreter, { items }: Collection, value: Value): undefined {
  const star = items.findIndex((item) => item.kind === "starred");
  const count = star >= 0 && value.kind === "sequence" ? value.items.length : items.length;
  const isExact = star < 0 || (value.kind === "sequence" && value.isWhole);
  for (const [index, item] of items.entries()) {
    const position = star >= 0 && index > star ? count - items.length + index : index;
    if (item.kind === "starred") assign(interpreter, item, sequenceOf(elementOf(value)));
    else assign(interpreter, item, isExact ? itemOf(interpreter, value, position, count, item) : elementOf(value));
  }
}

function setAttribute(interpreter: Interpreter, target: Attribute, value: Value): undefined {
  const owner = evaluate(interpreter, target.object);
  interpreter.models.attributeSet(interpreter, owner, target);
  for (const option of optionsOf(owner)) {
    if (option.kind === "class") interpreter.write(option.members.own(target.name), value);
    if (option.kind === "instance") interpreter.write(option.attributes.own(target.name), value);
  }
  if (owner.kind === "reference") startMocks(interpreter, targetsAt(interpreter, `${owner.path}.${target.name}`));
  mention(interpreter, target, value, owner, true);
}

/** Gives a list or a dict new contents, under every name that it has. */
export function change(interpreter: Interpreter, container: Sequence | Mapping, contents: Value): void {
  const identity = container.identity ?? container;
  interpreter.store.set(identity, depthOf(contents) < 6 ? asStateOf(identity, contents) : unknown);
}

function asStateOf(identity: Value, contents: Value): Value {
  if (contents.kind === "sequence") return sequence(contents.items, contents.isWhole, identity);
  return contents.kind === "mapping" ? mapping(contents.entries, contents.isWhole, identity) : unknown;
}

export function withEntry({ entries, isWhole, identity }: Mapping, key: Value, value: Value): Mapping {
  const name = wholeText(key);
  if (name !== undefined && entries.length < 32)
    return mapping([...entries.filter((entry) => wholeText(entry.key) !== name), { key, value }], isWhole, identity);
  const any = elementOf(listOf([value, ...entries.map((entry) => entry.value)]));
  return mapping([{ key: unknown, value: any }], false);
}

function setItem(interpreter: Interpreter, target: Subscript, value: Value, source: Expression | undefined): undefined {
  const owner = interpreter.accumulating(target.object, () => evaluate(interpreter, target.object));
  const keys = target.indices.map((node) => ({ node, value: evaluate(interpreter, node), isUnpacked: false }));
  const key = keys[0]?.value ?? unknown;
  interpreter.models.itemSet(
    interpreter,
    target,
    { node: target.object, value: owner, isUnpacked: false },
    keys,
    value,
  );
  for (const container of optionsOf(owner)) {
    if (container.kind === "mapping") change(interpreter, container, withEntry(container, key, value));
    if (container.kind !== "sequence") continue;
    const index = numberOf(key);
    const isKnown = source && container.isWhole && index !== undefined && container.items.at(index);
    change(
      interpreter,
      container,
      isKnown ? listOf(container.items.with(index, value)) : listOf([...container.items, value, unknown], false),
    );
  }
}
