import { transferVariable } from "../../facts/transfer";
import type { Attribute, Collection, Expression, Name, Subscript, Unfinished } from "../../syntax/ast";
import { descendants } from "../../syntax/walk";
import { depthOf, elementOf, join, listOf } from "../domain/join";
import {
  type Mapping,
  mapping,
  numberOf,
  optionsOf,
  pathOf,
  type Sequence,
  sequence,
  sequenceOf,
  tensor,
  unknown,
  type Value,
  wholeText,
} from "../domain/values";
import { contextWith } from "../flow";
import { forgetPlacement, forgetWeights } from "../models/modules";
import { packedField } from "../models/packed";
import { transferRequest } from "../process";
import { evaluate, mention } from "./expressions";
import type { Interpreter } from "./interpreter";

export function assign(machine: Interpreter, target: Expression, value: Value, source?: Expression): undefined {
  switch (target.kind) {
    case "name":
      return bind(machine, target, value);
    case "collection":
      return unpack(machine, target, value);
    case "starred":
      return assign(machine, target.value, value);
    case "attribute":
      return setAttribute(machine, target, value);
    case "subscript":
      return setItem(machine, target, value, source);
  }
}

export function bind(machine: Interpreter, name: Name, value: Value): undefined {
  // A walrus in a comprehension binds outside it, but we only need it inside.
  machine.write(machine.scope.own(name.id), value);
  mention(machine, name, value, undefined, true);
}

export function forget(machine: Interpreter, { start, values }: Unfinished): void {
  const first = values
    .flatMap((value) => descendants(value))
    .find((node) => node.kind === "name" && node.start === start);
  if (first?.kind !== "name" || !/^\s*[,=]/.test(machine.module.text.slice(first.end, first.end + 20))) return;
  bind(machine, first, unknown);
}

function itemOf(value: Value, index: number, count: number, target: Expression): Value {
  if (value.kind === "union") return join(value.options.map((option) => itemOf(option, index, count, target)));
  if (value.kind === "tensor" && value.type === "packed") return packedField(value, index, target);
  const isMatch = value.kind === "sequence" && value.isWhole && value.items.length === count;
  return isMatch ? (value.items[index] ?? unknown) : elementOf(value);
}

function unpack(machine: Interpreter, { items }: Collection, value: Value): undefined {
  const star = items.findIndex((item) => item.kind === "starred");
  const count = star >= 0 && value.kind === "sequence" ? value.items.length : items.length;
  const isExact = star < 0 || (value.kind === "sequence" && value.isWhole);
  for (const [index, item] of items.entries()) {
    const position = star >= 0 && index > star ? count - items.length + index : index;
    if (item.kind === "starred") assign(machine, item, sequenceOf(elementOf(value)));
    else assign(machine, item, isExact ? itemOf(value, position, count, item) : elementOf(value));
  }
}

function setAttribute(machine: Interpreter, target: Attribute, value: Value): undefined {
  const owner = evaluate(machine, target.object);
  if (target.name === "data") {
    // `p.data = p.data.npu()` moves a tensor in place, and with it any module that owns it.
    if (target.object.kind === "name" && owner.kind === "tensor") bind(machine, target.object, tensor(undefined));
    forgetWeights(machine);
  }
  for (const option of optionsOf(owner)) {
    if (option.kind === "class") machine.write(option.members.own(target.name), value);
    if (option.kind !== "instance") continue;
    machine.write(option.attributes.own(target.name), value);
    if (typeof option.of === "string") forgetPlacement(machine, option);
  }
  const path = owner.kind === "reference" ? `${owner.path}.${target.name}` : undefined;
  if (path) machine.context = contextWith(machine.context, { mocked: [...machine.context.mocked, path] });
  mention(machine, target, value, owner, true);
}

/** Gives a list or a dict new contents, under every name that it has. */
export function change(machine: Interpreter, container: Sequence | Mapping, contents: Value): void {
  const identity = container.identity ?? container;
  machine.store.set(identity, depthOf(contents) < 6 ? asStateOf(identity, contents) : unknown);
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

function setItem(machine: Interpreter, target: Subscript, value: Value, source: Expression | undefined): undefined {
  const owner = evaluate(machine, target.object);
  const keys = target.indices.map((node) => ({ node, value: evaluate(machine, node), isUnpacked: false }));
  const key = keys[0]?.value ?? unknown;
  if (pathOf(owner) === "os.environ" && wholeText(key) === transferVariable && machine.context.reach === "live") {
    machine.process.take(transferRequest(wholeText(value), target), machine.neighbours);
  }
  for (const container of optionsOf(owner)) {
    if (container.kind === "mapping") change(machine, container, withEntry(container, key, value));
    if (container.kind !== "sequence") continue;
    const index = numberOf(key);
    const isKnown = source && container.isWhole && index !== undefined && container.items.at(index);
    change(
      machine,
      container,
      isKnown ? listOf(container.items.with(index, value)) : listOf([...container.items, value, unknown], false),
    );
  }
  if (owner.kind !== "tensor") return;
  const left = { node: target.object, value: owner, isUnpacked: false };
  for (const right of keys)
    machine.events.operations.push({ node: target, operator: "[]=", left, right, context: machine.context });
}
