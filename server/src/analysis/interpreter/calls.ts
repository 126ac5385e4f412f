import { calledName } from "../../semantic/names";
import type { Call } from "../../syntax/ast";
import { type Callable, type Class, contentsOf, newInstance, pathOf, unknown, type Value } from "../domain/values";
import { allArguments, type Invocation, isMocked } from "../flow";
import { boundTo, memberOf } from "./attributes";
import { builtinResult, containerMethod } from "./builtins";
import { Escape } from "./escape";
import { argumentsFor, canFollow, follow, runBody } from "./functions";
import type { Interpreter } from "./interpreter";
import { invocationOf } from "./invocation";
import { mocksMadeBy } from "./mocks";
import { fieldsOf, fillRecord, namedTupleResult } from "./records";

export function evaluateCall(interpreter: Interpreter, node: Call): Value {
  const call = invocationOf(interpreter, node);
  const followed = followedResult(interpreter, call);
  call.result = followed ?? (call.path && isMocked(call.context, call.path) ? unknown : resultOf(interpreter, call));
  call.wasFollowed = followed !== undefined;
  interpreter.events.calls.push(call);
  interpreter.models.noteCall(interpreter, call);
  return call.result;
}

/** The result of something that the project defines, or undefined if we do not follow it. */
function followedResult(interpreter: Interpreter, call: Invocation): Value | undefined {
  const { callee } = call;
  if (callee.kind === "function") return follow(interpreter, callee, call);
  const forward = interpreter.models.standInFor(interpreter, call);
  if (forward) return follow(interpreter, forward, call);
  if (callee.kind === "union") {
    for (const option of callee.options)
      if (option.kind === "function") interpreter.usage.add(option.node, call.context);
  }
  if (callee.kind === "instance" && typeof callee.of !== "string") {
    const method = boundTo(
      callee,
      memberOf(interpreter, callee.of, callee.isModule ? "forward" : "__call__") ?? unknown,
    );
    if (method.kind !== "function") return undefined;
    const moduleCall = interpreter.context.moduleCall ?? (callee.isModule ? call.node : undefined);
    return interpreter.withContext({ moduleCall }, () => follow(interpreter, method, call));
  }
  if (callee.kind !== "class" || call.path) return undefined;
  const instance = interpreter.models.instantiate(interpreter, callee);
  const initializer = boundTo(instance, memberOf(interpreter, callee, "__init__") ?? unknown);
  if (initializer.kind === "function") return follow(interpreter, initializer, call) && instance;
  // With no __init__ it is most likely a dataclass or a named tuple.
  fillRecord(interpreter, instance, call, fieldsOf(callee));
  return instance;
}

function isContextManager({ node }: Callable): boolean {
  return node.kind === "function" && node.decorators.some((each) => calledName(each) === "contextmanager");
}

/** A generator under `@contextmanager` is tried for the mocks that it makes. It also runs on its own. */
function managerResult(interpreter: Interpreter, manager: Callable, call: Invocation): Value {
  if (!canFollow(interpreter, manager, call.node)) return unknown;
  const takeBack = interpreter.mark();
  const mocks = mocksMadeBy(interpreter, () =>
    interpreter.fork(interpreter.context, () => runBody(interpreter, manager, call.node, argumentsFor(manager, call))),
  );
  takeBack();
  return mocks.length > 0 ? { kind: "setting", mocks } : unknown;
}

function resultOf(interpreter: Interpreter, call: Invocation): Value {
  const { callee, path, receiver } = call;
  const known =
    interpreter.models.callResult(interpreter, call) ??
    namedTupleResult(interpreter, call) ??
    (receiver ? containerMethod(interpreter, call, receiver.value) : path && builtinResult(interpreter, call, path));
  if (!known) escapeArguments(interpreter, call);
  else if (path !== "functools.partial" && path !== "torch.compile") runCallbacks(interpreter, call);
  if (known) return known;
  if (callee.kind === "function" && isContextManager(callee)) return managerResult(interpreter, callee, call);
  // A function's result may be anything; a class gives an instance.
  if (callee.kind !== "reference" || !/\.([A-Z]|_+[A-Z]\w*[a-z])\w*$/.test(callee.path)) return unknown;
  const instance = newInstance(callee.path);
  if (/\.(Simple)?Namespace$/.test(callee.path)) fillRecord(interpreter, instance, call);
  return instance;
}

/** Any library may call a function that it is given. */
function runCallbacks(interpreter: Interpreter, call: Invocation): void {
  for (const { value } of allArguments(call))
    if (value.kind === "function" || value.kind === "partial") new Escape(interpreter).take(value);
}

function escapeArguments(interpreter: Interpreter, call: Invocation): void {
  const given = allArguments(call);
  // A library that keeps its arguments may still pass them to a function that does not.
  if (interpreter.models.keepsArguments(call) && !given.some(({ value }) => value.kind === "function")) {
    runCallbacks(interpreter, call);
    for (const { value } of given)
      for (const each of contentsOf(value))
        if (each.kind === "instance" && each.isModule) interpreter.models.release(interpreter, each);
    return;
  }
  const escaped = new Escape(interpreter);
  for (const { value } of given) escaped.take(value);
  const { callee } = call;
  if (callee.kind !== "instance") escaped.take(callee);
  // A decorator may do anything with `self`, and so may a method from a base that cannot be seen.
  const self = callee.kind === "function" ? callee.receiver : call.receiver?.value;
  if (self?.kind !== "instance" || typeof self.of === "string") return;
  if (callee.kind === "function" || (callee.kind === "unknown" && hasUnseenBase(interpreter, self.of)))
    escaped.take(self);
}

function hasUnseenBase(interpreter: Interpreter, { lineage }: Class): boolean {
  const isSeen = (base: Value): boolean =>
    base.kind === "class" || interpreter.models.keepsAttributes(pathOf(base) ?? "");
  return lineage.some(({ bases }) => !bases.every(isSeen));
}
