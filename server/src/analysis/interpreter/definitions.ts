import type { ClassDefinition, Expression, FunctionDefinition, Lambda, Node } from "../../syntax/ast";
import { callOf, lastName } from "../../syntax/walk";
import { flag, probed } from "../domain/flags";
import { elementOf } from "../domain/join";
import { Scope } from "../domain/store";
import { type Callable, type Class, contentsOf, pathOf, unknown, type Value } from "../domain/values";
import { contextWith, type ExecutionContext } from "../flow";
import { siteBehind } from "../models/guards";
import { bind } from "./assignment";
import { evaluate } from "./expressions";
import { runBody } from "./functions";
import type { Definition, Interpreter } from "./interpreter";
import { runBlock } from "./statements";

/** What decorators make of a definition. */
interface Decorated extends Pick<Definition, "context" | "cases" | "fixture"> {
  readonly isPlain: boolean;
}

const noDefaults: Callable["defaults"] = new Map();

function callableOf(machine: Interpreter, node: FunctionDefinition | Lambda): Callable {
  const defaults = node.parameters.some(({ fallback }) => fallback) ? new Map<string, Value>() : undefined;
  for (const { name, fallback } of node.parameters) if (fallback) defaults?.set(name, evaluate(machine, fallback));
  return { kind: "function", node, closure: machine.scope, defaults: defaults ?? noDefaults, receiver: undefined };
}

function register(machine: Interpreter, callable: Callable, { context, cases, fixture, isPlain }: Decorated): void {
  const { node } = callable;

  const owner = machine.scope.isClassBody ? machine.classBeingDefined : undefined;
  // A nested function is defined anew each time that its parent runs.
  machine.definitions.set(node, {
    context,
    cases,
    fixture,
    isPlain,
    callable,
    owner,
  });
  machine.noteUse(node, "defined");
  machine.pending.push(node);
}

export function defineLambda(machine: Interpreter, node: Lambda): Value {
  const callable = callableOf(machine, node);
  register(machine, callable, { context: machine.context, cases: [], fixture: undefined, isPlain: true });
  return callable;
}

export function defineFunction(machine: Interpreter, node: FunctionDefinition): undefined {
  const decorated = decorate(machine, node);
  const callable = callableOf(machine, node);
  register(machine, callable, decorated);
  bind(machine, node.name, callable);
}

/** No real class has as many bases in its own file, and each look-up goes through them all. */
const maxLineage = 100;

function classOf(machine: Interpreter, node: ClassDefinition): Class {
  const bases = node.bases.map((base) => evaluate(machine, base));
  const lineage: Class[] = [];
  const type: Class = { kind: "class", node, bases, lineage, members: new Scope(machine.scope, true) };
  lineage.push(type);
  for (const each of lineage) {
    for (const base of each.bases) {
      if (base.kind === "class" && !lineage.includes(base) && lineage.length < maxLineage) lineage.push(base);
    }
  }
  return type;
}

export function defineClass(machine: Interpreter, node: ClassDefinition): undefined {
  const { context, cases } = decorate(machine, node);
  const type = classOf(machine, node);
  const { scope, classBeingDefined } = machine;
  machine.scope = type.members;
  machine.classBeingDefined = type;
  machine.classMarks.set(node, { context, cases });
  machine.under(context, () => runBlock(machine, node.body));
  machine.scope = scope;
  machine.classBeingDefined = classBeingDefined;
  machine.classes.set(node, type);
  bind(machine, node.name, type);
}

/** A function that is named but not called here may be called by anything. */
export function noteEscape(machine: Interpreter, callable: Callable, node: Node): void {
  const isDecorator = node.parent?.kind === "function" || node.parent?.kind === "class";
  if (!callOf(node) && !isDecorator) machine.noteUse(callable.node, machine.context);
}

function decorate(machine: Interpreter, node: FunctionDefinition | ClassDefinition): Decorated {
  const outer = machine.context;
  if (node.decorators.length === 0) return { context: outer, cases: [], fixture: undefined, isPlain: true };
  const cases: Definition["cases"] = [];
  let fixture: Definition["fixture"];
  let isPlain = true;

  const values = node.decorators.map((decorator) => evaluate(machine, decorator));
  const marks = node.decorators.map((decorator, index) => ({
    decorator,
    value: effectOfDecorator(machine, values[index] ?? unknown),
  }));
  // A test that is switched off for good has no guard worth a word.
  const isOff = marks.some(
    ({ value }) => value.kind === "skip" && value.runs.here === false && value.runs.opened === false,
  );
  if (isOff) machine.context = contextWith(machine.context, { reach: "unreachable" });
  for (const { decorator, value } of marks) {
    applyMark(machine, decorator, value);
    if (value.kind === "setting" && value.cases) cases.push(value.cases);
    if (lastName(decorator) === "fixture") fixture = { param: fixtureParameter(machine, decorator) };
    isPlain &&= /^(staticmethod|classmethod|no_grad|inference_mode)$/.test(lastName(decorator) ?? "");
  }
  const { context } = machine;
  machine.context = outer;
  return { context, cases, fixture, isPlain };
}

/** Applies a skip, a mock or an expected failure to the current context. */
export function applyMark(machine: Interpreter, node: Expression, mark: Value): void {
  const { context } = machine;
  if (mark.kind === "skip" && mark.runs.here === false) machine.context = siteBehind(machine, mark.runs, node, "skips");
  if (mark.kind !== "setting") return;
  if (mark.mocks) machine.context = contextWith(context, { mocked: [...context.mocked, mark.mocks] });
  if (mark.tolerates) machine.context = contextWith(context, { tolerates: [...context.tolerates, mark.tolerates] });
}

function fixtureParameter(machine: Interpreter, decorator: Expression): Value {
  const call = machine.events.calls.findLast((each) => each.node === decorator);
  return elementOf(call?.keywords.get("params")?.value ?? unknown);
}

function effectOfDecorator(machine: Interpreter, decorator: Value): Value {
  const path = pathOf(decorator) ?? "";
  if (/^(unittest\.expectedFailure|pytest\.mark\.xfail)$/.test(path)) return { kind: "setting", tolerates: "*" };
  if (/^(unittest|pytest\.mark)\.skip$/.test(path)) return { kind: "skip", runs: flag(false) };
  return decorator.kind === "function" ? effectOfOwnDecorator(machine, decorator) : decorator;
}

/** Tries a decorator of this file, and the wrapper that it returns, to see whether they skip the test. */
function effectOfOwnDecorator(machine: Interpreter, decorator: Callable): Value {
  if (machine.callStack.includes(decorator.node) || machine.callStack.length > 3) return unknown;
  const { context, events } = machine;
  const guardCount = events.guards.length;
  const tried: Callable[] = [];
  const attempt = (callable: Callable): Value => {
    tried.push(callable);
    return runBody(machine, callable, ({ name }) => callable.defaults.get(name) ?? unknown).result;
  };
  const path = machine.fork(context, () => {
    const result = attempt(decorator);
    return result.kind === "function" && !machine.callStack.includes(result.node) ? attempt(result) : result;
  });
  for (const { node } of tried) machine.noteUse(node, "tried");
  const skip = contentsOf(path.value).find((each) => each.kind === "skip");
  const [inner] = events.guards
    .slice(guardCount)
    .filter((guard) => guard === path.context.guard || skip?.runs.here === false);
  if (!inner) return path.exit === "skip" ? { kind: "skip", runs: flag(false) } : path.value;
  // The finding goes on each use of the decorator, with the test that it skips.
  events.guards.splice(events.guards.indexOf(inner), 1);
  const runs = probed(false, true, inner.probes);
  return { kind: "skip", runs };
}

/** The most telling of the contexts from which a function may be called. */
export function siteOfUse({ usage }: Interpreter, { context, callable }: Definition): ExecutionContext {
  const rank = (each: ExecutionContext): number =>
    ["live", "guarded", "dormant", "unreachable"].indexOf(each.reach) * 2 + Math.min(1, each.tolerates.length);
  const [best] = usage.escapesOf(callable.node).toSorted((a, b) => rank(a) - rank(b));
  return best && rank(best) > rank(context) ? best : context;
}
