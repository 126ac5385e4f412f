import type {
  Attribute,
  Collection,
  Dictionary,
  Expression,
  Name,
  Node,
  Opaque,
  Parameter,
  StringLiteral,
  Subscript,
} from "../../syntax/ast";
import { nameOf } from "../device-names";
import { flagOf, negated } from "../domain/flags";
import { elementOf, join, listOf } from "../domain/join";
import {
  type Mapping,
  mapping,
  numberOf,
  optionsOf,
  reference,
  retyped,
  someNumber,
  tensorOf,
  text,
  unknown,
  type Value,
  wholeText,
} from "../domain/values";
import type { Argument, Mention, ReferenceMention } from "../flow";
import { placementOf } from "../models/modules";
import { packedField } from "../models/packed";
import { combined, indexed } from "../models/tensors";
import { bind, withEntry } from "./assignment";
import { attributeOf } from "./attributes";
import { evaluateConditional, evaluateLogical } from "./branches";
import { evaluateCall } from "./calls";
import { evaluateComparison, noteKeyLookup } from "./comparisons";
import { defineLambda, noteEscape } from "./definitions";
import type { Interpreter } from "./interpreter";
import { evaluateComprehension } from "./loops";
import { referenceValue, unboundName } from "./references";

export function evaluate(machine: Interpreter, node: Expression): Value {
  switch (node.kind) {
    case "name":
      return evaluateName(machine, node);
    case "attribute": {
      const owner = evaluate(machine, node.object);
      return read(machine, node, attributeOf(machine, owner, node), owner);
    }
    case "call":
      return evaluateCall(machine, node);
    case "constant":
      return { kind: "scalar", value: node.value };
    case "string":
      return evaluateString(machine, node);
    case "collection":
      return evaluateCollection(machine, node);
    case "dictionary":
      return evaluateDictionary(machine, node);
    case "subscript":
      return evaluateSubscript(machine, node);
    case "binary":
      return operate(machine, node, node.operator, argument(machine, node.left), argument(machine, node.right));
    case "unary": {
      const operand = evaluate(machine, node.operand);
      if (node.operator === "not") return negated(flagOf(operand));
      const number = numberOf(operand);
      if (number !== undefined && node.operator === "-") return { kind: "scalar", value: -number };
      return operand.kind === "scalar" ? someNumber : (tensorOf(operand) ?? unknown);
    }
    case "comparison":
      return evaluateComparison(machine, node);
    case "logical":
      return evaluateLogical(machine, node);
    case "conditional":
      return evaluateConditional(machine, node);
    case "comprehension":
      return evaluateComprehension(machine, node);
    case "lambda":
      return defineLambda(machine, node);
    case "walrus": {
      const value = evaluate(machine, node.value);
      bind(machine, node.target, value);
      return value;
    }
    case "starred":
      return evaluate(machine, node.value);
    case "opaque":
      return evaluateOpaque(machine, node);
  }
}

function evaluateOpaque(machine: Interpreter, node: Opaque): Value {
  const parts = node.parts.map((part) => evaluate(machine, part));
  if (node.type === "yield") machine.yields?.push(parts[0] ?? unknown);
  return unknown;
}

export function argument(machine: Interpreter, node: Expression): Argument {
  return { node, value: evaluate(machine, node), isUnpacked: false };
}

export function mention(
  machine: Interpreter,
  node: Name | Attribute | Parameter,
  value: Value,
  owner: Value | undefined,
  isWrite: boolean,
): void {
  if (!machine.notesNames && value.kind !== "reference") return;
  const { events, context } = machine;
  const event = { node, value, owner, at: placementOf(machine, value), isWrite, context };
  if (machine.notesNames) events.mentions.push(event);
  if (isReferenceRead(event)) events.references.push(event);
}

function isReferenceRead(event: Mention): event is ReferenceMention {
  return event.value.kind === "reference" && !event.isWrite;
}

export function read(machine: Interpreter, node: Name | Attribute, value: Value, owner?: Value): Value {
  mention(machine, node, value, owner, false);
  if (value.kind === "function") noteEscape(machine, value, node);
  return value.kind === "reference" ? referenceValue(machine, value) : value;
}

function evaluateName(machine: Interpreter, node: Name): Value {
  const value = machine.lookUp(node.id) ?? unboundName(machine, node);
  if (value.kind !== "reference" || value.node) return read(machine, node, value);
  return read(machine, node, reference(value.path, node, undefined, value));
}

/** Two strings one after the other, for each string that the first may be. */
function concatenated(first: Value, second: Value): Value {
  return join(
    optionsOf(first).map((option) => {
      const head = nameOf(option);
      if (!head) return text("", false);
      if (head.text === "" && head.isWhole)
        return second.kind === "union" || nameOf(second) ? stringOf(second) : text("", false);
      const tail = head.isWhole && head.text.length < 200 ? nameOf(second) : undefined;
      return retyped(head, head.text + (tail?.text ?? ""), tail?.isWhole ?? false);
    }),
  );
}

/** `str(value)`. */
export function stringOf(value: Value): Value {
  return join(optionsOf(value).map((option) => nameOf(option) ?? text("", false)));
}

/** What is left for sure of a `%` or `format` template. */
export function filledIn(template: Value, marker: string, first: Value | undefined): Value {
  return join(
    optionsOf(template).map((option) => {
      if (option.kind !== "text") return unknown;
      const field = /^(%s|\{0?\})/.exec(option.text)?.[0];
      const fixed = (from: number): string => option.text.slice(from).split(marker)[0] ?? "";
      if (field && first) return concatenated(stringOf(first), text(fixed(field.length), false));
      return retyped(option, fixed(0), false);
    }),
  );
}

function evaluateString(machine: Interpreter, node: StringLiteral): Value {
  let value: Value | undefined;
  for (const part of node.parts) {
    const next: Value = part.kind === "text" ? text(part.text, true, node) : stringOf(evaluate(machine, part));
    value = value ? concatenated(value, next) : next;
  }
  return value ?? text("");
}

function evaluateCollection(machine: Interpreter, node: Collection): Value {
  let isWhole = node.type !== "set" || node.items.length <= 8;
  const items: Value[] = [];
  for (const item of node.items) {
    const value = evaluate(machine, item);
    if (item.kind !== "starred") items.push(value);
    else if (value.kind === "sequence" && value.isWhole) items.push(...value.items);
    else {
      isWhole = false;
      items.push(elementOf(value));
    }
  }
  return listOf(items, isWhole);
}

function evaluateDictionary(machine: Interpreter, { entries }: Dictionary): Value {
  let dictionary = mapping([], true);
  for (const entry of entries) {
    const key = entry.key && evaluate(machine, entry.key);
    const value = evaluate(machine, entry.value);
    const spread = value.kind === "mapping" && value.isWhole ? value.entries : [{ key: unknown, value: unknown }];
    for (const each of key ? [{ key, value }] : spread) {
      dictionary = withEntry(
        dictionary,
        each.key,
        each.value.kind === "mapping" && each.value.entries.length > 8 ? unknown : each.value,
      );
    }
  }
  return dictionary;
}

export function lookedUp({ entries }: Mapping, key: Value): Value {
  const name = wholeText(key);
  const exact = name === undefined ? undefined : entries.find((entry) => wholeText(entry.key) === name);
  if (exact) return exact.value;
  // Under an unknown key, one device's entry may be the only one that is ever taken.
  const places = entries.map((entry) => tensorOf(entry.value));
  return places.length > 0 && places.every(Boolean) && name === undefined
    ? join(entries.map((entry) => entry.value))
    : unknown;
}

function evaluateSubscript(machine: Interpreter, node: Subscript): Value {
  const left = argument(machine, node.object);
  const keys = node.indices.map((index) => argument(machine, index));
  const [key] = keys;
  if (!key) return unknown;
  const source = tensorOf(left.value);
  if (source) {
    if (source.type === "packed") return packedField(source, numberOf(key.value), node);
    for (const right of keys)
      machine.events.operations.push({ node, operator: "[]", left, right, context: machine.context });
    return indexed(source, keys);
  }
  const isSlice = key.node.kind === "opaque" && key.node.type === "slice";
  return join(
    optionsOf(left.value).map((container) => {
      if (container.kind === "mapping") {
        noteKeyLookup(machine, container, key);
        return lookedUp(container, key.value);
      }
      if (container.kind !== "sequence") return unknown;
      if (isSlice) return listOf(container.items, false);
      const index = numberOf(key.value);
      return (container.isWhole && index !== undefined ? container.items.at(index) : undefined) ?? elementOf(container);
    }),
  );
}

export function operate(machine: Interpreter, node: Node, operator: string, left: Argument, right: Argument): Value {
  const [a, b] = [left.value, right.value];
  if (tensorOf(a) || tensorOf(b)) {
    machine.events.operations.push({ node, operator, left, right, context: machine.context });
    return combined([a, b], operator !== "@");
  }
  const isText = optionsOf(a).some((option) => option.kind === "text");
  if (isText && operator === "%") return filledIn(a, "%", b.kind === "sequence" ? b.items[0] : b);
  if (isText && operator === "+") return concatenated(a, b);
  if (a.kind === "scalar" && b.kind === "scalar") return someNumber;
  if (a.kind === "sequence" && operator === "*") return listOf(a.items, false);
  if (operator !== "+" || !optionsOf(a).some((option) => option.kind === "sequence")) return unknown;
  if (a.kind === "sequence" && b.kind === "sequence") return listOf([...a.items, ...b.items], a.isWhole && b.isWhole);
  return listOf([elementOf(a), elementOf(b)], false);
}
