import type { Node } from "../../../syntax/ast";
import { dottedName } from "../../../syntax/walk";
import { lastPart } from "../../../text/dotted";
import { contentsOf, optionsOf, pathOf, text, unknown, type Value, wholeText } from "../../domain/values";
import { argumentAt, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import { startMocks, targetsAt } from "../../interpreter/mocks";
import type { CallModel } from "../../interpreter/models";

/** A string as far as it is known, with `*` for the rest. */
function patternOf(value: Value): string {
  return value.kind !== "text" ? "*" : value.isWhole ? value.text : `${value.text}*`;
}

/** The paths that a target may stand for, with an attribute of it if one is named. */
function targetsOf(interpreter: Interpreter, target: Value, names: readonly Value[] | undefined): string[] {
  return optionsOf(target)
    .flatMap((owner) => {
      if (!names) return [patternOf(owner)];
      // One of the project's own objects is nothing that a library has.
      const isOwn = owner.kind === "class" || owner.kind === "instance" || owner.kind === "function";
      const head = pathOf(owner) ?? wholeText(owner) ?? (isOwn ? "?" : "*");
      return names.flatMap(optionsOf).map((name) => `${head}.${patternOf(name)}`.replace(/^\*\..*\*$/, "*"));
    })
    .flatMap((path) => targetsAt(interpreter, path));
}

/** The modules of torch's that these keys of `sys.modules` replace. */
export function modulesReplacedBy(keys: readonly Value[]): string[] {
  return keys.flatMap(optionsOf).flatMap((key) => wholeText(key)?.match(/^torch.*/) ?? []);
}

/** In `f"{home}.logger"` the end is known, where the start is not. */
function endOfTarget({ args: [first] }: Invocation, target: Value): string[] | undefined {
  const last = patternOf(target) === "*" && first?.node.kind === "string" ? first.node.parts.at(-1) : undefined;
  return last?.kind === "text" && /^\.[\w.]+$/.test(last.text) ? [`*${last.text}`] : undefined;
}

function patchedBy(interpreter: Interpreter, call: Invocation, form: string): string[] {
  const target = argumentAt(call, 0, "target")?.value ?? argumentAt(call, 0, "in_dict")?.value ?? unknown;
  const second = (argumentAt(call, 1, "attribute") ?? call.keywords.get("name") ?? call.keywords.get("values"))?.value;
  switch (form) {
    case "patch":
      return endOfTarget(call, target) ?? targetsOf(interpreter, target, undefined);
    case "multiple": {
      const names = [...call.keywords.keys()].map((name): Value => text(name));
      return targetsOf(interpreter, target, call.isWhole ? names : [unknown]);
    }
    case "dict":
    case "setitem": {
      const keys = second?.kind === "mapping" ? second.entries.map(({ key }) => key) : [second ?? unknown];
      // A module is replaced in `sys.modules`, or among the globals of one that imports it.
      return modulesReplacedBy(keys);
    }
    default: {
      // `monkeypatch.setattr("a.b", value)` has no name of its own.
      const hasName = form === "object" || call.args.length + Number(call.keywords.has("value")) > 2;
      return targetsOf(interpreter, target, hasName ? [second ?? unknown] : undefined);
    }
  }
}

/** It is a context manager or a decorator on the spot, or its function's result. */
function isAppliedAtOnce({ parent }: Node): boolean {
  return /^(with-item|function|class|return|lambda)$/.test(parent?.kind ?? "");
}

function mockResult(interpreter: Interpreter, call: Invocation, path: string): Value | undefined {
  const { node, receiver } = call;
  const form = lastPart(path);
  if (form === "start") {
    const patchers = contentsOf(receiver?.value ?? unknown).filter((each) => each.kind === "setting");
    for (const { mocks = [] } of patchers) startMocks(interpreter, mocks);
    return patchers.length > 0 ? unknown : undefined;
  }
  if (path.startsWith("sys.modules.")) {
    const [first = unknown] = call.args.map(({ value }) => value);
    const keys = first.kind === "mapping" ? first.entries.map(({ key }) => key) : [first];
    startMocks(interpreter, modulesReplacedBy([...keys, ...[...call.keywords.keys()].map((name) => text(name))]));
    return unknown;
  }
  const isPatcher = path.startsWith("unittest.mock.");
  const isBuiltin = path === "builtins.setattr";
  const isFixture = isBuiltin
    ? /^(reference|class)$/.test(call.args[0]?.value.kind ?? "")
    : receiver && (form.startsWith("set") || /mocker\.patch/.test(dottedName(node.callee) ?? ""));
  if (!isPatcher && !isFixture) return undefined;
  const mocks = patchedBy(interpreter, call, form);
  // A patcher that a function keeps is started in some way: by an ExitStack, in a loop, by another method.
  if (isPatcher && (isAppliedAtOnce(node) || interpreter.frame.depth === 0)) interpreter.mocks.push(...mocks);
  else startMocks(interpreter, mocks);
  return isPatcher ? { kind: "setting", mocks } : unknown;
}

/** `mock.patch` in all its forms, pytest's `monkeypatch`, pytest-mock's `mocker`, and `setattr` on a module. */
export const mock: CallModel = {
  callees:
    /\.(setattr|setitem|start|patch)$|^(unittest\.mock\.patch)?\.(object|multiple|dict)$|^sys\.modules\.(setdefault|update)$/,
  result: mockResult,
};
