import type {
  Attribute,
  Collection,
  Comparison,
  Dictionary,
  Expression,
  Name,
  Node,
  Opaque,
  Parameter,
  StringLiteral,
  Subscript,
} from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { allOf, flagOf, negated } from "../domain/flags";
import { elementOf, join, listOf, sourcesOfItems } from "../domain/join";
import {
  type Mapping,
  mapping,
  none,
  numberOf,
  optionsOf,
  reference,
  someNumber,
  tensorOf,
  text,
  unknown,
  type Value,
  wholeText,
} from "../domain/values";
import type { Argument, Mention, ReferenceMention } from "../flow";
import { bindWalrus, withEntry } from "./assignment";
import { attributeOf } from "./attributes";
import { evaluateConditional, evaluateLogical } from "./branches";
import { builtinNames } from "./builtins";
import { evaluateCall } from "./calls";
import { callableOf, noteEscape } from "./definitions";
import { dottedPath } from "./dotted-paths";
import { globalIn, importedValue } from "./imports";
import type { Interpreter } from "./interpreter";
import { evaluateComprehension } from "./loops";
import { asSequence } from "./records";
import { concatenated, filledIn, stringOf } from "./strings";

export function evaluate(interpreter: Interpreter, node: Expression): Value {
  switch (node.kind) {
    case "name":
      return evaluateName(interpreter, node);
    case "attribute": {
      const owner = evaluate(interpreter, node.object);
      return read(interpreter, node, attributeOf(interpreter, owner, node), owner);
    }
    case "call":
      return evaluateCall(interpreter, node);
    case "constant":
      return { kind: "scalar", value: node.value };
    case "string":
      return evaluateString(interpreter, node);
    case "collection":
      return evaluateCollection(interpreter, node);
    case "dictionary":
      return evaluateDictionary(interpreter, node);
    case "subscript":
      return evaluateSubscript(interpreter, node);
    case "binary":
      return operate(
        interpreter,
        node,
        node.operator,
        argument(interpreter, node.left),
        argument(interpreter, node.right),
      );
    case "unary": {
      const operand = evaluate(interpreter, node.operand);
      if (node.operator === "not") return negated(flagOf(operand));
      const number = numberOf(operand);
      if (number !== undefined && node.operator === "-") return { kind: "scalar", value: -number };
      return operand.kind === "scalar"
        ? someNumber
        : operand.kind === "array"
          ? operand
          : (tensorOf(operand) ?? unknown);
    }
    case "comparison":
      return evaluateComparison(interpreter, node);
    case "logical":
      return evaluateLogical(interpreter, node);
    case "conditional":
      return evaluateConditional(interpreter, node);
    case "comprehension":
      return evaluateComprehension(interpreter, node);
    case "lambda":
      return callableOf(interpreter, node);
    case "walrus": {
      const value = evaluate(interpreter, node.value);
      bindWalrus(interpreter, node.target, value);
      return value;
    }
    case "starred":
      return evaluate(interpreter, node.value);
    case "opaque":
      return evaluateOpaque(interpreter, node);
  }
}

function evaluateOpaque(interpreter: Interpreter, node: Opaque): Value {
  const parts = node.parts.map((part) => evaluate(interpreter, part));
  if (node.type === "yield")
    interpreter.frame.yields?.add(
      interpreter.store,
      interpreter.context,
      "yield",
      yielded(interpreter, node, parts[0] ?? none),
    );
  return unknown;
}

function yielded({ globals }: Interpreter, node: Opaque, value: Value): Value {
  return /^yield\s+from\b/.test(textOf(globals.module, node)) ? elementOf(value) : value;
}

export function argument(interpreter: Interpreter, node: Expression): Argument {
  return { node, value: evaluate(interpreter, node), isUnpacked: false };
}

export function mention(
  interpreter: Interpreter,
  node: Name | Attribute | Parameter,
  value: Value,
  owner: Value | undefined,
  isWrite: boolean,
): void {
  const { events, context } = interpreter;
  const event = { node, value, owner, at: interpreter.models.placementOf(interpreter, value), isWrite, context };
  if (interpreter.isOwn(node)) events.mentions.push(event);
  if (isReferenceRead(event)) events.references.push(event);
}

function isReferenceRead(event: Mention): event is ReferenceMention {
  return event.value.kind === "reference" && !event.isWrite;
}

export function read(interpreter: Interpreter, node: Name | Attribute, named: Value, owner?: Value): Value {
  const value = named.kind === "reference" ? importedValue(interpreter, named, node) : named;
  mention(interpreter, node, value, owner, false);
  if (value.kind === "function") noteEscape(interpreter, value, node);
  if (value.kind !== "reference") return value;
  interpreter.models.noteNamed(interpreter, value);
  return interpreter.models.referenceValue(interpreter, value);
}

/** A name that no scope binds: a builtin, or something that a star import brings. */
function unboundName(interpreter: Interpreter, node: Name): Value {
  if (builtinNames.has(node.id)) return reference(dottedPath("builtins", node.id), node);
  return globalIn(interpreter, interpreter.moduleScope, node.id, node) ?? unknown;
}

function evaluateName(interpreter: Interpreter, node: Name): Value {
  const value = interpreter.lookUp(node.id) ?? unboundName(interpreter, node);
  if (value.kind !== "reference" || value.node) return read(interpreter, node, value);
  return read(interpreter, node, reference(value.path, node, undefined, value));
}

function evaluateString(interpreter: Interpreter, node: StringLiteral): Value {
  let value: Value | undefined;
  for (const part of node.parts) {
    const next: Value = part.kind === "text" ? text(part.text, true, node) : stringOf(evaluate(interpreter, part));
    value = value ? concatenated(value, next) : next;
  }
  if (value) interpreter.models.noteNamed(interpreter, value);
  return value ?? text("");
}

function evaluateCollection(interpreter: Interpreter, node: Collection): Value {
  let isWhole = node.type !== "set" || node.items.length <= 8;
  const items: Value[] = [];
  for (const item of node.items) {
    const value = evaluate(interpreter, item);
    if (item.kind !== "starred") items.push(value);
    else if (value.kind === "sequence" && value.isWhole) items.push(...value.items);
    else {
      isWhole = false;
      items.push(elementOf(value));
    }
  }
  return listOf(items, isWhole, node.type === "tuple");
}

function evaluateDictionary(interpreter: Interpreter, { entries }: Dictionary): Value {
  let dictionary = mapping([], true);
  for (const entry of entries) {
    const key = entry.key && evaluate(interpreter, entry.key);
    const value = evaluate(interpreter, entry.value);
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

function evaluateSubscript(interpreter: Interpreter, node: Subscript): Value {
  const left = argument(interpreter, node.object);
  const keys = node.indices.map((index) => argument(interpreter, index));
  const [key] = keys;
  if (!key) return unknown;
  const known = interpreter.models.itemValue(interpreter, node, left, keys);
  if (known) return known;
  const isSlice = key.node.kind === "opaque" && key.node.type === "slice";
  const item = join(
    sourcesOfItems(asSequence(interpreter, left.value)).map((container) => {
      if (container.kind === "mapping") return lookedUp(container, key.value);
      if (container.kind !== "sequence") return unknown;
      if (isSlice) return listOf(container.items, false);
      const index = numberOf(key.value);
      return (container.isWhole && index !== undefined ? container.items.at(index) : undefined) ?? elementOf(container);
    }),
  );
  return interpreter.current(item);
}

export function operate(
  interpreter: Interpreter,
  node: Node,
  operator: string,
  left: Argument,
  right: Argument,
): Value {
  const [a, b] = [left.value, right.value];
  const known = interpreter.models.operationValue(interpreter, node, operator, left, right);
  if (known) return known;
  const isText = optionsOf(a).some((option) => option.kind === "text");
  if (isText && operator === "%") return filledIn(a, "%", b.kind === "sequence" ? b.items[0] : b);
  if (isText && operator === "+") return concatenated(a, b);
  if (a.kind === "scalar" && b.kind === "scalar") return someNumber;
  if (a.kind === "sequence" && operator === "*") return listOf(a.items, false);
  if (operator !== "+" || !optionsOf(a).some((option) => option.kind === "sequence")) return unknown;
  if (a.kind === "sequence" && b.kind === "sequence") return listOf([...a.items, ...b.items], a.isWhole && b.isWhole);
  return listOf([elementOf(a), elementOf(b)], false);
}

function evaluateComparison(interpreter: Interpreter, node: Comparison): Value {
  const operands = node.operands.map((operand) => argument(interpreter, operand));
  interpreter.events.comparisons.push({ node, context: interpreter.context });
  const results = node.operators
    .slice(0, operands.length - 1)
    .map((operator, index) =>
      interpreter.models.comparisonValue(
        interpreter,
        node,
        operator,
        operands[index] as Argument,
        operands[index + 1] as Argument,
      ),
    );
  return results.length === 1 && results[0] ? results[0] : allOf(results.map(flagOf));
}
