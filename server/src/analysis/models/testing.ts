import { commonDeviceType } from "../../facts/test-framework";
import { flag, flagOf, negated, probed } from "../domain/flags";
import { awaiting, elementOf } from "../domain/join";
import {
  contentsOf,
  type Flag,
  optionsOf,
  pathOf,
  type Setting,
  sequence,
  unknown,
  type Value,
  wholeText,
} from "../domain/values";
import { allArguments, argumentAt, contextWith, type Invocation, type Probe } from "../flow";
import { equality, membership } from "../interpreter/comparisons";
import type { Interpreter } from "../interpreter/interpreter";
import { noteProbes, siteBehind, spellsNpu } from "./guards";

const endingCalls: ReadonlySet<string> = new Set(["pytest.skip", "pytest.xfail", "sys.exit", "builtins.exit"]);

/** What unittest, pytest, mock and PyTorch's test framework do. */
export function testingResult(machine: Interpreter, call: Invocation): Value | undefined {
  const { path = "", method } = call;
  if (method?.startsWith("assert") || path === "pytest.raises" || path === "pytest.warns")
    return assertionResult(machine, call);
  if (method === "skipTest" || endingCalls.has(path)) {
    machine.leave("skip");
    return unknown;
  }
  if (method === "setattr") return startMock(machine, mockedPath(call));
  if (method === "start" && call.receiver?.value.kind === "setting")
    return startMock(machine, call.receiver.value.mocks);
  return /^(unittest|pytest|parameterized|torch\.testing)\./.test(path)
    ? frameworkResult(machine, call, path)
    : undefined;
}

function frameworkResult(machine: Interpreter, call: Invocation, path: string): Value | undefined {
  const [first, second] = call.args.map((each) => each.value);
  if (/^unittest\.mock\.patch(\.object|\.multiple)?$/.test(path))
    return { kind: "setting", mocks: mockedPath(call) ?? "?" };

  const condition = (): Flag => flagOf(argumentAt(call, 0, "condition")?.value ?? unknown);
  const skip = (runs: Flag): Value => {
    noteProbes(machine, runs);
    return { kind: "skip", runs };
  };
  switch (path.slice(path.lastIndexOf(".") + 1)) {
    case "skipUnless":
      return skip(condition());
    case "skipIf":
    case "skipif":
    case "skip_but_pass_in_sandcastle_if":
    case "skipPRIVATEUSE1If":
      return first?.kind === "text" ? unknown : skip(negated(condition()));
    case "skipCUDAIf":
    case "skipCPUIf":
      noteProbes(machine, condition());
      return skip(flag(true));
    case "skip":
      return skip(flag(false));
    case "onlyOn":
      return skip(takesNpu(call, 0, "device_type") ?? flag(undefined));
    case "xfail": {
      const applies = call.args.length > 0 ? condition() : flag(true);
      noteProbes(machine, applies);
      return applies.here === false ? skip(flag(true)) : { kind: "setting", tolerates: "*" };
    }
    case "param":
      return parameterResult(machine, call);
    case "subtest":
      return call.keywords.has("decorators") ? unknown : first;
    case "parametrize":
      return parametrized(first, second);
    case "instantiate_device_type_tests":
      return path.startsWith(commonDeviceType) ? instantiate(machine, call) : undefined;
    default:
      return undefined;
  }
}

function mockedPath({ args }: Invocation): string | undefined {
  const [target, attribute] = args.map((each) => each.value);
  const owner = pathOf(target);
  const name = wholeText(attribute);
  return owner && name ? `${owner}.${name}` : (owner ?? wholeText(target));
}

function startMock(machine: Interpreter, path: string | undefined): Value {
  if (path) machine.context = contextWith(machine.context, { mocked: [...machine.context.mocked, path] });
  return unknown;
}

function assertionResult(machine: Interpreter, call: Invocation): Value | undefined {
  const name = call.method ?? (call.path === "pytest.warns" ? "assertWarns" : "assertRaises");
  if (name.includes("Raises") || (name.includes("Warns") && isAboutCuda(call)))
    return { kind: "setting", tolerates: "*" };
  const first = call.args[0]?.value;
  const second = call.args[1]?.value;
  if (!first || !second) return unknown;
  if (/^assert(Not)?Equals?$/.test(name)) equality(machine, call.node, first, second, !name.includes("Not"));
  else if (/^assert(Not)?In$/.test(name)) membership(machine, call.node, first, second, !name.includes("Not"));
  return unknown;
}

function isAboutCuda(call: Invocation): boolean {
  return allArguments(call).some(({ value }) => /cuda/i.test(wholeText(value) ?? ""));
}

/** `pytest.param("cuda", marks=needs_cuda)` is a run that its own mark keeps from an NPU host. */
function parameterResult(machine: Interpreter, call: Invocation): Value {
  const values = call.args.map((each) => each.value);
  const value: Value = values.length === 1 ? (values[0] ?? unknown) : sequence(values, true);
  const marks = call.keywords.get("marks");
  const mark = contentsOf(marks?.value ?? unknown).find(
    (each) => each.kind === "setting" || (each.kind === "skip" && each.runs.here === false),
  );
  if (!marks || !mark) return value;
  if (mark.kind !== "skip" || spellsNpu([call.node.parent ?? call.node])) return unknown;
  const { guard } = siteBehind(machine, mark.runs, marks.node, "skips");
  return guard ? awaiting(value, guard) : unknown;
}

function parametrized(names: Value | undefined, rows: Value | undefined): Setting {
  const parameters = contentsOf(names ?? unknown).flatMap(
    (each) =>
      wholeText(each)
        ?.split(/[\s,]+/)
        .filter(Boolean) ?? [],
  );
  const cases = optionsOf(elementOf(rows ?? unknown)).map((row) => {
    const values = parameters.length === 1 ? [row] : row.kind === "sequence" && row.isWhole ? row.items : [];
    return new Map(parameters.map((name, index) => [name, values[index] ?? unknown]));
  });
  return { kind: "setting", cases };
}

/** Whether a list of device types, such as `only_for`, has the NPU in it. */
function takesNpu(call: Invocation, position: number, keyword: string): Flag | undefined {
  const given = argumentAt(call, position, keyword);
  if (!given || (given.value.kind === "scalar" && given.value.value === null)) return undefined;
  const names = contentsOf(given.value);
  if (names.some((name) => /^(npu|privateuse1)$/.test(wholeText(name) ?? ""))) return flag(true);
  if (names.some((name) => wholeText(name) === undefined)) return flag(undefined);
  const literals = names.flatMap((name) =>
    name.kind === "text" && name.text === "cuda" && name.literal ? [name.literal] : [],
  );
  if (literals.length === 0) return flag(false);
  const probe: Probe = { node: given.node, about: "host", literals };
  return probed(false, true, [probe]);
}

function instantiate(machine: Interpreter, call: Invocation): Value {
  const type = call.args[0]?.value;
  if (type?.kind !== "class") return unknown;
  // torch_npu.testing adds the NPU to any `only_for`, but under a name that the first class made for it then changes.
  const isAdded =
    machine.process.hasNpuTesting && ![...machine.genericClasses.values()].some((context) => context.reach === "live");
  const isLeftOut = takesNpu(call, 2, "except_for")?.here === true;
  const runs = isLeftOut ? flag(false) : isAdded ? flag(true) : (takesNpu(call, 3, "only_for") ?? flag(true));
  const node = argumentAt(call, 3, "only_for")?.node ?? call.node;
  const context =
    runs.here === false
      ? siteBehind(machine, runs, node.parent?.kind === "keyword" ? node.parent : node, "not-instantiated")
      : machine.context;
  if (machine.genericClasses.get(type.node)?.reach !== "live") machine.genericClasses.set(type.node, context);
  return unknown;
}
