import { lastPart } from "../../../text/dotted";
import { flag, flagOf, negated } from "../../domain/flags";
import { awaiting, elementOf } from "../../domain/join";
import {
  contentsOf,
  isNone,
  optionsOf,
  type Setting,
  sequence,
  unknown,
  type Value,
  wholeText,
} from "../../domain/values";
import { argumentAt, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { mentionsNpu, namesCard } from "../cuda/cards";
import { contextBehind, noteCudaCase } from "../cuda/guards";
import { conditionOf } from "./unittest";

export const plainFixture: Setting = {
  kind: "setting",
  fixture: { name: undefined, params: undefined, isAutoUsed: false },
};

/** The key, among a case's values, of a fixture's `request.param`. No parameter can have this name. */
export function parameterOfFixture(name: string): string {
  return `${name}.param`;
}

function pytestResult(interpreter: Interpreter, call: Invocation, path: string): Value | undefined {
  const name = lastPart(path);
  if (name === "param") return parameterResult(interpreter, call);
  if (name === "fixture") return fixtureResult(call);
  if (!call.path?.startsWith("pytest.mark.")) return undefined;
  const mark: Setting = { kind: "setting", isMark: true };
  switch (name) {
    case "skip":
      return { kind: "skip", runs: flag(false), isMark: true };
    case "skipif":
      return { kind: "skip", runs: negated(conditionOf(interpreter, call)), isMark: true };
    case "xfail": {
      const applies = argumentAt(call, 0, "condition") ? conditionOf(interpreter, call).actual : true;
      return applies === false ? { kind: "skip", runs: flag(true), isMark: true } : { ...mark, tolerates: "*" };
    }
    case "parametrize":
      return {
        ...mark,
        cases: casesOf(
          argumentAt(call, 0, "argnames")?.value,
          argumentAt(call, 1, "argvalues")?.value,
          argumentAt(call, 2, "indirect")?.value,
        ),
      };
    case "usefixtures":
      return { ...mark, uses: call.args.flatMap(({ value }) => wholeText(value) ?? []) };
    default:
      return mark;
  }
}

function fixtureResult({ keywords }: Invocation): Setting {
  const params = keywords.get("params")?.value;
  const isAutoUsed = flagOf(keywords.get("autouse")?.value ?? unknown).actual === true;
  const name = wholeText(keywords.get("name")?.value);
  return { kind: "setting", fixture: { name, params: params && !isNone(params) ? params : undefined, isAutoUsed } };
}

function namesIn(value: Value | undefined): string[] {
  return contentsOf(value ?? unknown).flatMap((each) => wholeText(each)?.match(/[^\s,]+/g) ?? []);
}

/** The rows of a `parametrize`. The value of an indirect parameter goes to the fixture of that name. */
export function casesOf(names: Value | undefined, rows: Value | undefined, indirect?: Value): Setting["cases"] {
  const parameters = namesIn(names);
  const isAllIndirect = indirect && indirect.kind !== "sequence" && flagOf(indirect).actual !== false;
  const keys = parameters.map((name) =>
    isAllIndirect || namesIn(indirect).includes(name) ? parameterOfFixture(name) : name,
  );
  // With the names in a list, each row is a tuple even for one name.
  const isBare = parameters.length === 1 && names?.kind !== "sequence";
  return optionsOf(elementOf(rows ?? unknown)).map((row) => {
    const values = isBare
      ? [row]
      : row.kind === "sequence" && row.isWhole
        ? row.items
        : parameters.length === 1
          ? [row]
          : [];
    return new Map(keys.map((key, index) => [key, values[index] ?? unknown]));
  });
}

/** `pytest.param("cuda", marks=needs_cuda)` is a run that its own mark keeps from an NPU host. */
function parameterResult(interpreter: Interpreter, call: Invocation): Value {
  const values = call.args.map((each) => each.value);
  const value: Value = values.length === 1 ? (values[0] ?? unknown) : sequence(values, true);
  const marks = call.keywords.get("marks");
  const mark = contentsOf(marks?.value ?? unknown).find(
    (each) => (each.kind === "setting" && each.tolerates) || (each.kind === "skip" && each.runs.actual === false),
  );
  const isOthersCase = marks && !mentionsNpu(call.node.args) && mentionsNpu([call.node.parent ?? call.node]);
  if (isOthersCase && mark?.kind === "skip") noteCudaCase(interpreter, marks.node, mark.runs);
  if (isOthersCase && (mark || namesCard(marks.node))) return unknown;
  if (!marks || !mark) return value;
  if (mark.kind !== "skip") return unknown;
  const { guard } = contextBehind(interpreter, mark.runs, marks.node, "skips");
  return guard ? awaiting(value, guard, interpreter.events.heldLiterals) : unknown;
}

export const pytest: CallModel = { callees: /^(pytest|parameterized)/, result: pytestResult };
