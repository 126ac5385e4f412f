import { lastPart } from "../../../text/dotted";
import { flag, flagOf, negated } from "../../domain/flags";
import { type Flag, type Skip, unknown, type Value, wholeText } from "../../domain/values";
import { allArguments, argumentAt, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { equality, membership } from "../cuda/comparisons";
import { noteCondition } from "../cuda/guards";

/** A call's first argument as a condition, which the call makes use of. */
export function conditionOf(interpreter: Interpreter, call: Invocation): Flag {
  const given = argumentAt(call, 0, "condition")?.value ?? unknown;
  // pytest evaluates a string.
  const condition = given.kind === "text" ? flag(undefined) : flagOf(given);
  noteCondition(interpreter, call.node, condition);
  return condition;
}

export function skipUnless(runs: Flag): Skip {
  return { kind: "skip", runs };
}

function skipResult(interpreter: Interpreter, call: Invocation, path: string): Value | undefined {
  const name = lastPart(path);
  if (name === "skipUnless") return skipUnless(conditionOf(interpreter, call));
  if (name === "skipIf") return skipUnless(negated(conditionOf(interpreter, call)));
  return name === "skip" ? skipUnless(flag(false)) : undefined;
}

/** The `assert` methods of a TestCase, `pytest.raises` and `pytest.warns`. */
function assertionResult(interpreter: Interpreter, call: Invocation, path: string): Value | undefined {
  if (!call.method && !path.startsWith("pytest.")) return undefined;
  const name = call.method ?? (call.path === "pytest.warns" ? "assertWarns" : "assertRaises");
  if (name.includes("Raises") || (name.includes("Warns") && isAboutCuda(call)))
    return { kind: "setting", tolerates: "*" };
  const first = call.args[0]?.value;
  const second = call.args[1]?.value;
  if (!first || !second) return unknown;
  if (/^assert(Not)?Equals?$/.test(name)) equality(interpreter, call.node, first, second, !name.includes("Not"));
  else if (/^assert(Not)?In$/.test(name)) membership(interpreter, call.node, first, second, !name.includes("Not"));
  return unknown;
}

function isAboutCuda(call: Invocation): boolean {
  return allArguments(call).some(({ value }) => /cuda/i.test(wholeText(value) ?? ""));
}

export const skips: CallModel = { callees: /^(unittest|torch\.testing)\.(.+\.)?skip(If|Unless)?$/, result: skipResult };

export const assertions: CallModel = { callees: /\.assert\w*$|^pytest\.(raises|warns)$/, result: assertionResult };

export const endings: CallModel = {
  callees: /\.skipTest$|^(pytest\.(skip|xfail)|(sys|builtins)\.exit)$/,
  result: (interpreter: Interpreter): Value => interpreter.leave("skip") ?? unknown,
};
