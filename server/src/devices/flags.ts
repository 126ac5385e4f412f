import type { Probe } from "./flow";
import type { Flag, Place, Truth, Value } from "./values";

const noProbes: readonly Probe[] = [];

export function flag(truth: Truth): Flag {
  return { kind: "flag", here: truth, opened: truth, probes: noProbes };
}

/** A test of an unknown device, by what it asks for. The CPU is left open: an NPU test has CPU tensors too. */
export function askingFor(place: Place | undefined): Flag {
  return place === "npu" || place === "other" ? { ...flag(undefined), ifNpu: place === "npu" } : flag(undefined);
}

const undecided = flag(undefined);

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

function combined(flags: readonly Flag[], truthOf: (truths: Truth[]) => Truth): Flag {
  return {
    kind: "flag",
    here: truthOf(flags.map((each) => each.here)),
    opened: truthOf(flags.map((each) => each.opened)),
    ifNpu: truthOf(flags.map((each) => each.ifNpu ?? each.here)),
    probes: flags.some((each) => each.probes.length > 0)
      ? [...new Set(flags.flatMap((each) => each.probes))]
      : noProbes,
    follows: flags.find((each) => each.follows)?.follows,
  };
}

function agreed(truths: readonly Truth[]): Truth {
  return truths.every((truth) => truth === truths[0]) ? truths[0] : undefined;
}

/** One of these, whichever. */
export function joinFlags(flags: readonly Flag[]): Flag {
  return flags.length === 1 && flags[0] ? flags[0] : combined(flags, agreed);
}

export function allOf(flags: readonly Flag[]): Flag {
  return combined(flags, (truths) => (truths.includes(false) ? false : truths.includes(undefined) ? undefined : true));
}

export function anyOf(flags: readonly Flag[]): Flag {
  return negated(allOf(flags.map(negated)));
}

export function negated(value: Flag): Flag {
  return combined([value], ([truth]) => (truth === undefined ? undefined : !truth));
}

/** Its outcome is fixed here, and would not be the same with the probes opened. */
export function isForcedByCuda(value: Flag): boolean {
  return value.here !== undefined && value.opened !== value.here;
}
