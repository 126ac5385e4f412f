import type { Guard, Probe } from "../flow";
import type { Flag, Place, Truth, Value } from "./values";

const noProbes: readonly Probe[] = [];

/** A condition that CUDA probes decide. */
export function probed(actual: Truth, ifNpuProbed: Truth, probes: readonly Probe[], isCount = false): Flag {
  return {
    kind: "flag",
    actual,
    ifNpuProbed,
    ifNpu: undefined,
    probes,
    isCount,
    isBare: false,
    asksForNpu: false,
    asksForModel: false,
    follows: undefined,
  };
}

/** A condition that would change only as a result of a guard opening. */
export function following(guard: Guard, actual: Truth, ifNpuProbed: Truth): Flag {
  return { ...probed(actual, ifNpuProbed, noProbes), follows: guard };
}

const holds = probed(true, true, noProbes);
const fails = probed(false, false, noProbes);
const undecided = probed(undefined, undefined, noProbes);

export function flag(truth: Truth): Flag {
  return truth === undefined ? undecided : truth ? holds : fails;
}

/** A test of an unknown device, by what it asks for. The CPU is left open: an NPU test has CPU tensors too. */
export function askingFor(place: Place | undefined): Flag {
  if (place !== "npu" && place !== "other") return undecided;
  return { ...undecided, ifNpu: place === "npu", asksForNpu: place === "npu" };
}

/** The answer to a question about the NPU. */
export function aboutNpu(answer: Flag): Flag {
  return { ...answer, asksForNpu: true };
}

/** A GPU's capability, name or properties, and all that is worked out from them. */
export const gpuModel: Flag = { ...undecided, asksForModel: true };

export function isGpuModel(value: Value | undefined): boolean {
  return value?.kind === "flag" ? value.asksForModel : value?.kind === "sequence" && value.items.includes(gpuModel);
}

/** A value as a condition. */
export function flagOf(value: Value): Flag {
  switch (value.kind) {
    case "flag":
      return value;
    case "scalar":
      return value.value === undefined ? undecided : flag(Boolean(value.value));
    case "text":
      return value.text !== "" || value.isWhole ? flag(value.text !== "") : undecided;
    case "device":
      return flag(value.name.text === "" ? undefined : true);
    case "union":
      return joinFlags(value.options.map(flagOf));
    default:
      return undecided;
  }
}

function combined(a: Flag, b: Flag, truthOf: (a: Truth, b: Truth) => Truth): Flag {
  return {
    kind: "flag",
    actual: truthOf(a.actual, b.actual),
    ifNpuProbed: truthOf(a.ifNpuProbed, b.ifNpuProbed),
    ifNpu: truthOf(a.ifNpu ?? a.actual, b.ifNpu ?? b.actual),
    probes: b.probes.length > 0 && b.probes !== a.probes ? [...new Set([...a.probes, ...b.probes])] : a.probes,
    isCount: false,
    isBare: a === b && a.isBare,
    asksForNpu: a.asksForNpu || b.asksForNpu,
    asksForModel: a.asksForModel || b.asksForModel,
    follows: a.follows ?? b.follows,
  };
}

const agreed = (a: Truth, b: Truth): Truth => (a === b ? a : undefined);
const and = (a: Truth, b: Truth): Truth => (b === false ? false : a && b);
const or = (a: Truth, b: Truth): Truth => (a || b ? true : a === false ? b : undefined);
const not = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);

/** One of these, whichever. */
export function joinFlags(flags: readonly Flag[]): Flag {
  return flags.length > 0 ? flags.reduce((a, b) => combined(a, b, agreed)) : undecided;
}

export function allOf(flags: readonly Flag[]): Flag {
  return flags.reduce((a, b) => combined(a, b, and), holds);
}

export function anyOf(flags: readonly Flag[]): Flag {
  return flags.reduce((a, b) => combined(a, b, or), fails);
}

export function negated(value: Flag): Flag {
  return combined(value, value, not);
}

/** Its outcome is fixed here, and would not be the same if the probes asked about the NPU. */
export function isForcedByCuda(value: Flag): boolean {
  return value.actual !== undefined && value.ifNpuProbed !== value.actual;
}
