import { isTestCasePath } from "../../semantic/tests";
import type { Attribute } from "../../syntax/ast";
import { lastName } from "../../syntax/walk";
import { join } from "../domain/join";
import {
  type Callable,
  type Class,
  type Instance,
  isNone,
  pathOf,
  reference,
  unknown,
  type Value,
} from "../domain/values";
import { dottedPath } from "./dotted-paths";
import { Escape } from "./escape";
import { canFollow, runBody } from "./functions";
import type { Interpreter } from "./interpreter";

export function attributeOf(interpreter: Interpreter, owner: Value, node: Attribute): Value {
  switch (owner.kind) {
    case "reference":
      return reference(dottedPath(owner.path, node.name), node, owner);
    case "instance":
      return instanceAttribute(interpreter, owner, node);
    case "class":
      return classAttribute(owner, memberOf(interpreter, owner, node.name) ?? unknown);
    case "union":
      if (owner.options.some(({ kind }) => kind === "tensor"))
        return interpreter.models.attributeValue(interpreter, owner, node);
      return join(owner.options.filter((each) => !isNone(each)).map((each) => attributeOf(interpreter, each, node)));
    default:
      return interpreter.models.attributeValue(interpreter, owner, node);
  }
}

function classAttribute(owner: Class, member: Value): Value {
  return member.kind === "function" && isMarked(member, /^classmethod$/) ? boundTo(owner, member) : member;
}

/** The classes from outside the project that a class derives from, also through the project's own. */
export function importedBases({ lineage }: Class): string[] {
  return lineage.flatMap(({ bases }) => bases.map(pathOf).filter((path) => path !== undefined));
}

/** A class's member, from the ancestor at `skip` on. It is unknown where a base that cannot be seen may have it first. */
export function memberOf(
  interpreter: Interpreter,
  { lineage, order }: Class,
  name: string,
  skip = 0,
): Value | undefined {
  for (let index = skip; index < lineage.length; index++) {
    const owner = lineage[index] as Class;
    const variable = owner.members.variables.get(name);
    if (!variable || !interpreter.store.get(variable)) continue;
    const member = interpreter.read(variable);
    if (order[index] === owner) return member;
    const passed = order.slice(0, order.indexOf(owner)).filter((each) => typeof each === "string");
    // Every TestCase has the set-up methods. An unknown class is less likely to share a helper's name than a setting's.
    const isHidden = /^setUp(Class)?$/.test(name)
      ? passed.some(isTestCasePath)
      : member.kind !== "function" && !passed.every((base) => interpreter.models.keepsAttributes(base));
    return isHidden ? unknown : member;
  }
  return undefined;
}

function isMarked({ node }: Callable, mark: RegExp): boolean {
  return node.kind === "function" && node.decorators.some((decorator) => mark.test(lastName(decorator) ?? ""));
}

function isProperty(member: Callable): boolean {
  return isMarked(member, /property$|^setter$/);
}

function propertyValue(interpreter: Interpreter, owner: Instance, getter: Callable, node: Attribute): Value {
  const canRun = getter.node.parameters.length === 1 && canFollow(interpreter, getter, node);
  return canRun ? runBody(interpreter, getter, node, () => owner) : unknown;
}

export function boundTo(receiver: Value, member: Value): Value {
  if (member.kind !== "function") return member;
  if (isProperty(member)) return unknown;
  if (member.receiver || isMarked(member, /^staticmethod$/)) return member;
  const { node, closure, defaults, owner, decoration } = member;
  return { kind: "function", node, closure, defaults, receiver, owner, decoration };
}

function instanceAttribute(interpreter: Interpreter, owner: Instance, node: Attribute): Value {
  const { name } = node;
  if (name === "__dict__" && !owner.isModule) new Escape(interpreter).take(owner);
  const variable = owner.attributes.variables.get(name);
  if (variable && interpreter.store.get(variable)) return interpreter.read(variable);
  if (typeof owner.of !== "string") {
    const member = memberOf(interpreter, owner.of, name);
    if (member?.kind === "function" && isProperty(member)) return propertyValue(interpreter, owner, member, node);
    return member ? boundTo(owner, member) : unknown;
  }
  return interpreter.models.attributeValue(interpreter, owner, node);
}
