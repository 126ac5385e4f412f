import type { Attribute, Expression, StringLiteral } from "../../../syntax/ast";
import { dottedName } from "../../../syntax/walk";
import { contains } from "../../../text/edits";
import { deviceOf, isCudaName, isNpuName, nameOf, placeNamed } from "../../domain/devices";
import {
  aboutNpu,
  anyOf,
  askingFor,
  flag,
  following,
  gpuModel,
  isGpuModel,
  joinFlags,
  negated,
  probed,
} from "../../domain/flags";
import {
  contentsOf,
  type Flag,
  isNone,
  type Mapping,
  numberOf,
  optionsOf,
  type Tensor,
  type Text,
  type Truth,
  tensorOf,
  text,
  unknown,
  type Value,
} from "../../domain/values";
import type { Argument, Invocation, Probe } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { operationValue } from "../torch/tensors";

export function compare(
  interpreter: Interpreter,
  node: Expression,
  operator: string,
  left: Argument,
  right: Argument,
): Value {
  const [a, b] = [left.value, right.value];
  if (operator.startsWith("is") && isNone(b) && dottedName(left.node)?.endsWith(".version.cuda")) {
    return probed(operator === "is", operator !== "is", [{ node, about: "host" }]);
  }
  if (operator.startsWith("is")) return operator === "is" ? identity(a, b) : negated(identity(a, b));
  if (isGpuModel(a) || isGpuModel(b)) return gpuModel;
  if (tensorOf(a) || tensorOf(b)) {
    const result = operationValue(interpreter, node, operator, left, right);
    return (!operator.endsWith("in") && result) || flag(undefined);
  }
  const counted = compareCount(operator, a, b) ?? compareCount(mirrored[operator] ?? operator, b, a);
  if (counted) return counted;
  const isPositive = operator === "==" || operator === "in";
  let result = flag(undefined);
  if (operator === "==" || operator === "!=") result = equality(interpreter, node, a, b, isPositive);
  else if (operator.endsWith("in")) result = membership(interpreter, node, a, b, isPositive);
  if (contentsOf(b).some((each) => isNpuLiteral(node, each)) || isNpuLiteral(node, a)) result = aboutNpu(result);
  return isPositive ? result : negated(result);
}

function isNpuLiteral(node: Expression, value: Value): boolean {
  return value.kind === "text" && value.literal !== undefined && isNpuName(value) && contains(node, value.literal);
}

function identity(a: Value, b: Value): Flag {
  if (b.kind === "scalar" && typeof b.value === "boolean" && a.kind === "flag") return b.value ? a : negated(a);
  if (!isNone(b)) return flag(undefined);
  const isSure = (option: Value): boolean =>
    ["scalar", "text", "device", "sequence", "mapping", "function", "tensor", "array", "class"].includes(option.kind);
  return joinFlags(
    optionsOf(a).map((option) => flag(isSure(option) && nameOf(option)?.text !== "" ? isNone(option) : undefined)),
  );
}

const mirrored: Readonly<Record<string, string>> = { "<": ">", ">": "<", "<=": ">=", ">=": "<=" };
const tests: Readonly<Record<string, (count: number, limit: number) => boolean>> = {
  "<": (count, limit): boolean => count < limit,
  "<=": (count, limit): boolean => count <= limit,
  ">": (count, limit): boolean => count > limit,
  ">=": (count, limit): boolean => count >= limit,
  "==": (count, limit): boolean => count === limit,
  "!=": (count, limit): boolean => count !== limit,
};

/** `device_count() > 1`: there are no devices, or some number of them. */
function compareCount(operator: string, count: Value, other: Value): Flag | undefined {
  if (count.kind !== "flag" || !count.isCount) return undefined;
  const test = tests[operator];
  if (!test) return undefined;
  // An unknown limit, such as a world size, is at least one.
  const limit = numberOf(other) ?? (operator === "<" || operator === ">=" ? 2 : Number.NaN);
  const outcome = (hasAny: Truth): Truth => {
    if (hasAny === undefined || Number.isNaN(limit)) return undefined;
    const answers = (hasAny ? [1, Math.max(1, limit), Math.max(1, limit) + 1] : [0]).map((each) => test(each, limit));
    return answers.every((answer) => answer === answers[0]) ? answers[0] : undefined;
  };
  return { ...probed(outcome(count.actual), outcome(count.ifNpuProbed), count.probes), asksForNpu: count.asksForNpu };
}

function sameText(a: Text, b: Text): Truth {
  if (a.isWhole && b.isWhole) return a.text === b.text;
  const fits = (head: Text, other: Text): boolean => !head.isWhole && other.text.startsWith(head.text);
  return fits(a, b) || fits(b, a) ? undefined : false;
}

function isCudaLiteral(name: Text | undefined): name is Text & { literal: StringLiteral } {
  return name?.literal !== undefined && isCudaName(name);
}

/** Whether two values are equal. `isPositive` says which way round the code asks. */
export function equality(interpreter: Interpreter, node: Expression, a: Value, b: Value, isPositive: boolean): Flag {
  if (isUnknownDeviceAgainstText(a, b) || isUnknownDeviceAgainstText(b, a)) return flag(undefined);
  const first = nameOf(a);
  const second = nameOf(b);
  if (isCudaLiteral(first) && (contains(node, first.literal) || !isCudaLiteral(second)))
    return testAgainst(interpreter, node, b, first, isPositive, sameText);
  if (isCudaLiteral(second)) return testAgainst(interpreter, node, a, second, isPositive, sameText);
  if (a.kind === "flag" && b.kind === "scalar" && typeof b.value === "boolean") return b.value ? a : negated(a);
  return equalityOfOptions(a, b);
}

/** A tensor's device never equals a string, so `row.device == "cuda"` is about something else. */
function isUnknownDeviceAgainstText(device: Value, other: Value): boolean {
  return device.kind === "device" && device.name.text === "" && other.kind === "text";
}

function equalityOfOptions(a: Value, b: Value): Flag {
  if (a.kind === "union") return joinFlags(a.options.map((option) => equalityOfOptions(option, b)));
  if (b.kind === "union") return joinFlags(b.options.map((option) => equalityOfOptions(a, option)));
  const truth = plainEquality(a, b);
  return truth === undefined ? askingFor(placeNamed(nameOf(b)) ?? placeNamed(nameOf(a))) : flag(truth);
}

function plainEquality(a: Value, b: Value): Truth {
  if (a.kind === "scalar" && b.kind === "scalar") {
    return a.value === undefined || b.value === undefined
      ? undefined
      : isNone(a) === isNone(b) && Number(a.value) === Number(b.value);
  }
  if ((isNone(a) && b.kind === "text") || (a.kind === "text" && isNone(b))) return false;
  const [first, second] = [nameOf(a), nameOf(b)];
  return first && second && a.kind === b.kind ? sameText(first, second) : undefined;
}

function containsText(subject: Text, part: Text): Truth {
  return subject.text.includes(part.text) ? true : subject.isWhole || subject.text !== "" ? false : undefined;
}

export function membership(
  interpreter: Interpreter,
  node: Expression,
  item: Value,
  container: Value,
  isPositive: boolean,
): Flag {
  if (container.kind === "sequence") {
    const found = container.items.map((each) => equality(interpreter, node, item, each, isPositive));
    return anyOf(
      container.isWhole && container.items.length > 0
        ? found
        : [...found.filter((each) => !each.actual), flag(undefined)],
    );
  }
  return partOf(interpreter, node, item, container, isPositive);
}

/** `"cuda" in name`, and `name.startswith("cuda")`. */
function partOf(interpreter: Interpreter, node: Expression, part: Value, whole: Value, isPositive: boolean): Flag {
  if (part.kind !== "text" || !part.isWhole || whole.kind === "mapping") return flag(undefined);
  if (isCudaLiteral(part)) return testAgainst(interpreter, node, whole, part, isPositive, containsText);
  const isDeviceType = /^(cpu|npu|xpu|mps|meta)$/.test(part.text);
  const holds = (option: Value): Truth => {
    const name = nameOf(option);
    return name && (name.isWhole || (isDeviceType && /^(npu|cuda)\b/.test(name.text)))
      ? containsText(name, part)
      : undefined;
  };
  return joinFlags(
    optionsOf(whole).map((option) => (holds(option) === undefined ? askingFor(placeNamed(part)) : flag(holds(option)))),
  );
}

/** Compares with a CUDA name. Nothing is CUDA on an NPU host, but for what the file itself calls so. */
function testAgainst(
  interpreter: Interpreter,
  node: Expression,
  subject: Value,
  cuda: Text,
  isPositive: boolean,
  matches: (subject: Text, cuda: Text) => Truth,
): Flag {
  const { context } = interpreter;
  const probe: Probe = { node, about: "device", literals: cuda.literal && [cuda.literal] };
  const subjects = optionsOf(subject).map((option) => nameOf(option) ?? text("", false));
  interpreter.events.cudaTests.push({ probe, isPositive, subjects, isRedirected: false, context });
  const awaited = subjects.find((name) => name.awaits)?.awaits ?? cuda.awaits;
  if (awaited && !subjects.some((name) => isCudaName(name) && !name.awaits)) {
    return following(awaited, cuda.awaits ? undefined : false, undefined);
  }
  return joinFlags(
    subjects.map((name) => {
      if (isCudaName(name)) return probed(matches(name, cuda), matches(name, cuda), [probe]);
      return askedOf(name, probe, context.transfer && !name.isObserved && name.text === "");
    }),
  );
}

/** Whether a device that is not called CUDA is CUDA. */
function askedOf(name: Text, probe: Probe, mayBeCuda: boolean): Flag {
  const isNpuOrUnknown = name.text === "" ? !name.isWhole : name.text.startsWith("npu");
  const isUnsure = mayBeCuda || name.of?.asCuda;
  return isUnsure ? probed(undefined, undefined, [probe]) : probed(false, isNpuOrUnknown, [probe]);
}

export function testIsCuda(interpreter: Interpreter, node: Attribute, source: Tensor | undefined): Flag {
  const { context } = interpreter;
  const probe: Probe = { node, about: "device" };
  const name = nameOf(deviceOf(source?.at)) ?? text("", false);
  const isRedirected = context.transfer && source?.type !== "untyped-storage";
  interpreter.events.cudaTests.push({ probe, isPositive: true, subjects: [name], isRedirected, context });
  const place = source?.at?.place;
  if (isRedirected) return flag(place && place === "npu");
  return place === "cuda" ? probed(true, true, [probe]) : askedOf(name, probe, false);
}

/** `table[device]` finds its entry by comparing with the keys, so a CUDA key goes with a CUDA device. */
export function noteKeyLookup(interpreter: Interpreter, mapping: Mapping, key: Argument): void {
  if (key.node.kind === "string" || !optionsOf(key.value).some((option) => isCudaName(nameOf(option)))) return;
  if (mapping.entries.some((entry) => nameOf(entry.key)?.text === "npu")) return;
  for (const entry of mapping.entries) {
    const name = nameOf(entry.key);
    if (isCudaLiteral(name)) testAgainst(interpreter, key.node, key.value, name, true, sameText);
  }
}

/** `name.startswith(prefix)`. */
function startsWith(interpreter: Interpreter, { node, args, receiver }: Invocation): Value {
  const name = receiver?.value ?? unknown;
  const first = args[0]?.value ?? unknown;
  const answers = (first.kind === "sequence" ? first.items : [first]).map((each) =>
    partOf(interpreter, node, each, name, true),
  );
  return answers.find((answer) => answer.actual) ?? (answers.length === 1 && answers[0] ? answers[0] : unknown);
}

export const prefixTests: CallModel = { callees: /\.startswith$/, result: startsWith };
