import type { Node, Parameter } from "../../syntax/ast";
import { listOf, widen } from "../domain/join";
import { Scope } from "../domain/store";
import { type Callable, mapping, none, text, unknown, type Value } from "../domain/values";
import { contextWith, type Invocation, isMockedAs } from "../flow";
import { evaluate, mention } from "./expressions";
import type { Frame, Interpreter } from "./interpreter";
import { Junction, merge, type Outcome } from "./outcomes";
import { runBlock } from "./statements";
import { answerOf } from "./summaries";

export const maxCallDepth = 16;

type Arguments = (parameter: Parameter, index: number) => Value;

/** The ways in which a function's body ends, and those in which it yields. */
function outcomesOf(
  interpreter: Interpreter,
  callable: Callable,
  from: Node,
  valueFor: Arguments,
): { readonly returned: Outcome[]; readonly yielded: Outcome[] } {
  const { node } = callable;
  const { frame: caller, store, context } = interpreter;
  const own = new Scope("function", callable.closure.visible);
  const junction = new Junction(store);
  const depth = caller.depth + 1;
  const frame = { scope: own, callable, caller, depth, returns: junction, yields: junction, loop: undefined };
  const entry = interpreter.isOwn(node) ? undefined : interpreter.isOwn(from) ? from : context.entry;
  const run = (): Value => {
    for (const [index, parameter] of node.parameters.entries()) {
      const value = valueFor(parameter, index);
      interpreter.write(own.own(parameter.name), value);
      mention(interpreter, parameter, value, undefined, true);
    }
    if (node.kind === "lambda") return evaluate(interpreter, node.result);
    runBlock(interpreter, node.body);
    return none;
  };
  const inner = entry === context.entry ? context : contextWith(context, { entry });
  const end = interpreter.withFrame(frame, () => interpreter.fork(inner, run));
  own.isActive = false;
  return { returned: [end, ...junction.arrivals("return", end)], yielded: junction.arrivals("yield", end) };
}

function resume(interpreter: Interpreter, outcomes: readonly Outcome[]): Value {
  const { exit } = interpreter;
  const result = merge(interpreter, outcomes);
  // A helper that only raises may be overridden, so the caller goes on unless the test was skipped.
  if (interpreter.exit !== "skip") interpreter.exit = exit;
  return result;
}

/** Runs a function, which `from` calls, and gives its result. A generator's is the list of what it yields. */
export function runBody(interpreter: Interpreter, callable: Callable, from: Node, valueFor: Arguments): Value {
  const { returned, yielded } = outcomesOf(interpreter, callable, from, valueFor);
  const result = resume(interpreter, returned);
  const items = yielded.map(({ value }) => value);
  return items.length > 0 ? listOf(items, false) : result;
}

/** The same, but the caller goes on from a generator's `yield`, as a test does from its fixture's. */
export function runUntilYield(interpreter: Interpreter, callable: Callable, from: Node, valueFor: Arguments): Value {
  const { returned, yielded } = outcomesOf(interpreter, callable, from, valueFor);
  const reached = yielded.filter(({ context }) => context.reach !== "unreachable");
  return resume(interpreter, reached.length > 0 ? reached : returned);
}

function isRunning(interpreter: Interpreter, { node }: Callable): boolean {
  let frame: Frame | undefined = interpreter.frame;
  while (frame && frame.callable?.node !== node) frame = frame.caller;
  return frame !== undefined;
}

/** Whether a function's body can be run for a call at `from`. Recursion is not followed. */
export function canFollow(interpreter: Interpreter, callable: Callable, from: Node): boolean {
  if (isRunning(interpreter, callable) || !interpreter.canAfford(from)) return false;
  if (interpreter.frame.depth >= maxCallDepth) interpreter.noteLimit(from, "depth");
  return interpreter.frame.depth < maxCallDepth;
}

/** The code under test is followed for one call, which is enough to learn what a factory gives. */
function goesDeeperUnderTest(interpreter: Interpreter, { node }: Callable): boolean {
  return (
    interpreter.frame.depth > 0 && interpreter.moduleScope.imported?.isUnderTest === true && !interpreter.isOwn(node)
  );
}

export function argumentsFor(callable: Callable, call: Invocation): Arguments {
  const { node, receiver } = callable;
  const positional = [...(receiver ? [receiver] : []), ...call.args.map((each) => each.value)];
  return ({ name, mode }: Parameter, index: number): Value => {
    if (mode === "*") return call.isWhole ? listOf(positional.slice(index), true, true) : unknown;
    if (mode === "**") {
      const rest = [...call.keywords].filter(([keyword]) => !node.parameters.some((each) => each.name === keyword));
      const entries = rest.map(([keyword, { value }]) => ({ key: text(keyword), value }));
      return mapping(entries, call.isWhole);
    }
    const given = (mode === "plain" ? positional[index] : undefined) ?? call.keywords.get(name)?.value;
    const fallback = callable.defaults.get(name) ?? unknown;
    return given ?? (call.isWhole ? fallback : widen(fallback));
  };
}

/** Runs one of the project's functions as part of its caller. Undefined if it is not followed. */
export function follow(interpreter: Interpreter, callable: Callable, call: Invocation): Value | undefined {
  const { node, decoration } = callable;
  if (node.kind === "function" && callable.owner && isMockedAs(interpreter.context, node.name.id)) return unknown;
  const isGivenNothing = !callable.receiver && call.isWhole && call.args.length + call.keywords.size === 0;
  const answer = decoration.isPlain && isGivenNothing ? answerOf(interpreter, callable) : undefined;
  if (answer) return answer;
  if (
    !decoration.isPlain ||
    goesDeeperUnderTest(interpreter, callable) ||
    !canFollow(interpreter, callable, call.node)
  ) {
    if (!isRunning(interpreter, callable)) interpreter.usage.add(node, interpreter.context);
    return undefined;
  }
  interpreter.usage.add(node, "followed");
  const result = runBody(interpreter, callable, call.node, argumentsFor(callable, call));
  return node.kind === "function" && node.isAsync ? unknown : result;
}
