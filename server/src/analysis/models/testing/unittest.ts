import { flag, flagOf, negated } from "../../domain/flags";
import { type Flag, type Skip, unknown, type Value, wholeText } from "../../domain/values";
import { allArguments, argumentAt, type Invocation } from "../../flow";
import { equality, membership } from "../cuda/comparisons";
import { noteProbes } from "../cuda/guards";
import type { Host } from "../host";

/** A call's first argument as a condition, which the call makes use of. */
export function conditionOf(host: Host, call: Invocation): Flag {
  const given = argumentAt(call, 0, "condition")?.value ?? unknown;
  // pytest evaluates a string.
  const condition = given.kind === "text" ? flag(undefined) : flagOf(given);
  noteProbes(host, condition);
  return condition;
}

export function skipUnless(runs: Flag): Skip {
  return { kind: "skip", runs };
}

export function unittestResult(host: Host, call: Invocation, name: string): Value | undefined {
  if (name === "skipUnless") return skipUnless(conditionOf(host, call));
  if (name === "skipIf") return skipUnless(negated(conditionOf(host, call)));
  return name === "skip" ? skipUnless(flag(false)) : undefined;
}

/** The `assert` methods of a TestCase, `pytest.raises` and `pytest.warns`. */
export function assertionResult(host: Host, call: Invocation): Value | undefined {
  const name = call.method ?? (call.path === "pytest.warns" ? "assertWarns" : "assertRaises");
  if (name.includes("Raises") || (name.includes("Warns") && isAboutCuda(call)))
    return { kind: "setting", tolerates: "*" };
  const first = call.args[0]?.value;
  const second = call.args[1]?.value;
  if (!first || !second) return unknown;
  if (/^assert(Not)?Equals?$/.test(name)) equality(host, call.node, first, second, !name.includes("Not"));
  else if (/^assert(Not)?In$/.test(name)) membership(host, call.node, first, second, !name.includes("Not"));
  return unknown;
}

function isAboutCuda(call: Invocation): boolean {
  return allArguments(call).some(({ value }) => /cuda/i.test(wholeText(value) ?? ""));
}
