import type { Parameter } from "../../syntax/ast";
import { listOf, widen } from "../domain/join";
import { Scope } from "../domain/store";
import { type Callable, mapping, none, text, unknown, type Value } from "../domain/values";
import type { Invocation } from "../flow";
import { evaluate, mention } from "./expressions";
import { type Interpreter, type Path, resumed } from "./interpreter";
import { runBlock } from "./statements";

const maxCallDepth = 5;

/** Runs a function's body with these parameters. It leaves the context shut or skipped only if the function does. */
export function runBody(
  machine: Interpreter,
  callable: Callable,
  valueFor: (parameter: Parameter, index: number) => Value,
): { readonly result: Value; readonly yields: readonly Value[] } {
  const { node } = callable;
  const { scope, returns, loop, yields } = machine;
  const junction = { base: machine.store, paths: [] as Path[] };
  const yielded: Value[] = [];
  const own = new Scope(callable.closure.visible);
  machine.scope = own;
  machine.returns = junction;
  machine.loop = undefined;
  machine.yields = yielded;
  machine.callStack.push(node);
  const end = machine.fork(machine.context, () => {
    for (const [index, parameter] of node.parameters.entries()) {
      const value = valueFor(parameter, index);
      machine.write(own.own(parameter.name), value);
      mention(machine, parameter, value, undefined, true);
    }
    if (node.kind === "lambda") return evaluate(machine, node.result);
    runBlock(machine, node.body);
    return none;
  });
  machine.callStack.pop();
  own.isActive = false;
  machine.scope = scope;
  machine.returns = returns;
  machine.loop = loop;
  machine.yields = yields;

  const { exit } = machine;
  const result = machine.merge([end, ...junction.paths.map(resumed)]);
  // A helper that only raises may be overridden, so the caller goes on unless the test was skipped.
  if (machine.exit !== "skip") machine.exit = exit;
  return { result, yields: yielded };
}

/** Runs a function of this file as part of its caller. Undefined if it is not followed. */
export function follow(machine: Interpreter, callable: Callable, call: Invocation): Value | undefined {
  const { node, receiver } = callable;
  const definition = machine.definitions.get(node);
  if (!definition) return undefined;
  if (
    !definition.isPlain ||
    !machine.hasBudget ||
    machine.callStack.length >= maxCallDepth ||
    machine.callStack.includes(node)
  ) {
    if (!machine.callStack.includes(node)) machine.noteUse(node, machine.context);
    if (receiver?.kind === "instance")
      for (const variable of machine.attributesOf(receiver)) machine.store.set(variable, widen(machine.read(variable)));
    return undefined;
  }
  machine.noteUse(node, "followed");
  const positional = [...(receiver ? [receiver] : []), ...call.args.map((each) => each.value)];
  const names = node.parameters.map((parameter) => parameter.name);
  const { result, yields } = runBody(machine, callable, ({ name, mode }, index) => {
    if (mode === "*") return call.isWhole ? listOf(positional.slice(index)) : unknown;
    if (mode === "**") {
      const rest = [...call.keywords].filter(([keyword]) => !names.includes(keyword));
      return mapping(
        rest.map(([keyword, { value }]) => ({ key: text(keyword), value })),
        call.isWhole,
      );
    }
    const given = (mode === "plain" ? positional[index] : undefined) ?? call.keywords.get(name)?.value;
    const fallback = callable.defaults.get(name) ?? unknown;
    return given ?? (call.isWhole ? fallback : widen(fallback));
  });
  if (yields.length > 0) return listOf(yields, false);
  return node.kind === "function" && node.isAsync ? unknown : result;
}
