import type { Call } from "../../syntax/ast";
import { type Instance, pathOf, unknown, type Value } from "../domain/values";
import { allArguments, type Invocation, isMocked } from "../flow";
import { functionOfLibrary, methodResult } from "../models/library";
import { callLayer, forgetPlacement, newInstance } from "../models/modules";
import { testingResult } from "../models/testing";
import { boundTo, importedBases, memberOf } from "./attributes";
import { follow } from "./functions";
import { takeSteps } from "./imports";
import type { Interpreter } from "./interpreter";
import { invocationOf } from "./invocation";

const changesProcess = /^(importlib|os\.environ\.|pytest\.importorskip$|builtins\.__import__$)/;

export function evaluateCall(machine: Interpreter, node: Call): Value {
  const call = invocationOf(machine, node);
  const followed = followedResult(machine, call);
  const result = followed ?? (call.path && isMocked(call.context, call.path) ? unknown : resultOf(machine, call));
  call.result = result;
  call.wasFollowed = followed !== undefined;
  machine.events.calls.push(call);
  return result;
}

/** The result of something that this file defines, or undefined if we do not follow it. */
function followedResult(machine: Interpreter, call: Invocation): Value | undefined {
  const { callee } = call;
  if (callee.kind === "function") return follow(machine, callee, call);
  if (callee.kind === "union") {
    for (const option of callee.options) {
      if (option.kind === "function") machine.noteUse(option.node, call.context);
    }
  }
  if (callee.kind === "instance" && typeof callee.of !== "string") {
    const entry = boundTo(callee, memberOf(machine, callee.of, callee.isModule ? "forward" : "__call__") ?? unknown);
    const moduleCall = machine.context.moduleCall ?? (callee.isModule ? call.node : undefined);
    return entry.kind === "function" ? machine.under({ moduleCall }, () => follow(machine, entry, call)) : undefined;
  }
  if (callee.kind !== "class" || call.path) return undefined;
  const isModule = importedBases(callee).some((base) => /^torch\.nn\.(modules\.(module\.)?)?Module$/.test(base));
  const instance = newInstance(callee, isModule);
  if (instance.isModule) machine.modules.push(instance);
  const initializer = boundTo(instance, memberOf(machine, callee, "__init__") ?? unknown);
  if (initializer.kind === "function") return follow(machine, initializer, call) && instance;
  // With no __init__ it is most likely a dataclass or a named tuple.
  fillRecord(machine, instance, call);
  return instance;
}

function fillRecord(machine: Interpreter, record: Instance, call: Invocation): void {
  for (const [name, { value }] of call.keywords) machine.write(record.attributes.own(name), value);
}

function resultOf(machine: Interpreter, call: Invocation): Value {
  const { callee, path, receiver } = call;
  if (callee.kind === "partial") {
    const earlier = callee.args.map((value) => ({ node: call.node, value, isUnpacked: true }));
    const whole = { ...call, callee: callee.callee, path: pathOf(callee.callee), args: [...earlier, ...call.args] };
    return testingResult(machine, whole) ?? unknown;
  }
  if (callee.kind === "skip") return callee;
  if (callee.kind === "instance" && callee.isModule) return callLayer(machine, callee, call, allArguments(call));
  if (path && changesProcess.test(path)) takeSteps(machine, call.node);
  const known =
    testingResult(machine, call) ??
    (receiver ? methodResult(machine, call, receiver) : path && functionOfLibrary(machine, call, path));
  if (known) return known;

  // Code that we cannot see may move any module that it is given.
  for (const { value } of allArguments(call)) forgetPlacement(machine, value);
  if (callee.kind !== "reference") return unknown;
  // A function's result may be anything; a class gives an instance.
  if (!/\.[A-Z]\w*$|^collections\.namedtuple$/.test(callee.path)) return unknown;
  const instance = newInstance(callee.path);
  if (/\.(Simple)?Namespace$/.test(callee.path)) fillRecord(machine, instance, call);
  return instance;
}
