import { outerEffectsOf } from "../../semantic/scopes";
import type { Expression } from "../../syntax/ast";
import { isFixed } from "../domain/join";
import type { Scope, Variable } from "../domain/store";
import { type Callable, type Instance, optionsOf, unknown, type Value } from "../domain/values";
import { boundTo, memberOf } from "./attributes";
import { maxCallDepth } from "./functions";
import type { Interpreter } from "./interpreter";

const changingMethod = /^(append|extend|insert|add|update|pop|popitem|remove|clear|sort|reverse|setdefault)$/;
const movingMethod = /^(to|npu|cuda|cpu)$/;

/** Forgets all that code which is not followed could change through the values that it is given. */
export class Escape {
  private readonly visited = new Set<object>();
  private depth = 0;

  constructor(private readonly interpreter: Interpreter) {}

  /** A tensor keeps its device: nothing moves one in place. */
  take(given: Value): void {
    const { interpreter } = this;
    if (given.kind === "tensor" || given.kind === "scalar" || given.kind === "text" || this.visited.has(given)) return;
    this.visited.add(given);
    const value = interpreter.current(given);
    switch (value.kind) {
      case "union":
        for (const option of value.options) this.take(option);
        return;
      case "sequence":
        for (const item of value.items) this.take(item);
        if (!value.isFrozen) interpreter.store.set(value.identity ?? value, unknown);
        return;
      case "mapping":
        for (const entry of value.entries) this.take(entry.value);
        interpreter.store.set(value.identity ?? value, unknown);
        return;
      case "instance":
        this.takeInstance(value);
        return;
      case "partial":
        for (const each of [value.callee, ...value.args, ...value.keywords]) this.take(each);
        return;
      case "function":
        this.call(value);
    }
  }

  /** The function may run now or later, and change what is around it. */
  call(callable: Callable): void {
    const { interpreter } = this;
    if (this.visited.has(callable.node) || this.depth >= maxCallDepth) return;
    this.visited.add(callable.node);
    this.depth++;
    const { rebinds, changes } = outerEffectsOf(callable.node);
    for (const variable of rebinds.flatMap((name) => variableIn(callable.closure, name) ?? [])) {
      interpreter.store.set(variable, unknown);
      if (variable.scope.isActive) variable.isVolatile = true;
    }
    for (const { object, member } of changes)
      for (const value of optionsOf(this.valueAround(callable, object))) this.change(value, member);
    this.depth--;
  }

  private change(value: Value, member: string | undefined): void {
    const { interpreter } = this;
    if (value.kind !== "instance") {
      if (member === undefined || changingMethod.test(member)) this.take(value);
    } else if (member !== undefined) {
      if (value.isModule && movingMethod.test(member)) interpreter.models.release(interpreter, value);
      const held = this.attributeOf(value, member);
      if (held.kind === "function") this.call(held);
      else if (!value.isModule || held.kind !== "instance")
        interpreter.store.set(value.attributes.own(member), unknown);
    }
  }

  private takeInstance(instance: Instance): void {
    const { interpreter } = this;
    if (instance.isModule) {
      interpreter.models.release(interpreter, instance);
      return;
    }
    const classes = typeof instance.of === "string" ? [] : instance.of.lineage;
    for (const scope of [instance.attributes, ...classes.map(({ members }) => members)]) {
      for (const [name, variable] of scope.variables) {
        const held = interpreter.store.get(variable);
        if (!held || isFixed(held)) continue;
        this.take(held);
        interpreter.store.set(instance.attributes.own(name), unknown);
      }
    }
  }

  /** What a dotted name in a function stands for, if it starts outside the function or at its `self`. */
  private valueAround(callable: Callable, node: Expression): Value {
    if (node.kind === "subscript") return this.valueAround(callable, node.object);
    if (node.kind === "attribute") {
      const owner = this.valueAround(callable, node.object);
      return owner.kind === "instance" ? this.attributeOf(owner, node.name) : unknown;
    }
    if (node.kind !== "name") return unknown;
    const position = callable.node.parameters.findIndex(({ name }) => name === node.id);
    if (position >= 0) return (position === 0 && callable.receiver) || unknown;
    return this.interpreter.lookUp(node.id, callable.closure.visible) ?? unknown;
  }

  private attributeOf(owner: Instance, name: string): Value {
    const { interpreter } = this;
    const variable = owner.attributes.variables.get(name);
    if (variable && interpreter.store.has(variable)) return interpreter.read(variable);
    return typeof owner.of === "string" ? unknown : boundTo(owner, memberOf(interpreter, owner.of, name) ?? unknown);
  }
}

function variableIn(closure: Scope, name: string): Variable | undefined {
  const scope = closure.visible;
  return scope.parent ? (scope.variables.get(name) ?? variableIn(scope.parent, name)) : scope.own(name);
}
