import type { SourceFile } from "../../semantic/project";
import type { Module } from "../../syntax/ast";
import { groupedBy } from "../../text/grouping";
import { type Localized, say } from "../../text/localized";
import { discoverTests } from "../run/discover";
import type { TestResult } from "../run/results";
import type { Judgement } from "../run/verdict";
import { idOf, testsIn } from "./scope";

/** As much of a dry run as a verification reads. */
export interface Trial extends Judgement {
  readonly results: readonly TestResult[];
}

/** What came of one test function, over all the tests that are made of it. */
export interface Outcome {
  /** `missing` is a test that the run never came to. */
  readonly status: "passed" | "failed" | "skipped" | "expected-failure" | "not-modelled" | "missing";
  readonly touchedNpu: boolean;
  /** The error, the reason for the skip, or what is not modelled. */
  readonly detail: Localized;
  readonly results: readonly TestResult[];
}

export interface Outcomes {
  (id: string): Outcome;
  readonly trial: Trial;
}

function hasFailed({ status }: TestResult): boolean {
  return status === "failed" || status === "errored";
}

function outcomeOf(results: readonly TestResult[], trial: Trial): Outcome {
  const touchedNpu = results.some((each) => each.status === "passed" && each.touchedNpu);
  const as = (status: Outcome["status"], text = ""): Outcome => {
    const [line = ""] = text.trim().split("\n");
    return { status, touchedNpu, results, detail: line ? say(line, line) : trial.detail };
  };
  const failed = results.find(hasFailed);
  if (failed) return as("failed", failed.failures[0]?.message);
  const unknown = results.find(({ status }) => status === "not-modelled");
  if (unknown) return as("not-modelled", unknown.notModelled?.join(", "));
  if (results.length === 0) return as(trial.verdict === "not-modelled" ? "not-modelled" : "missing");
  const status = (["passed", "expected-failure"] as const).find((wanted) =>
    results.some((each) => each.status === wanted),
  );
  return status ? as(status) : as("skipped", results[0]?.skipReason);
}

/**
 * Ties the results of a run to the functions of the file, by id. A test that a class inherits counts for its base.
 * `original` is the run of the file as it was: a tear-down that failed there too is held against no test.
 */
export function outcomesOf(module: Module, { neighbours }: SourceFile, trial: Trial, original: Trial): Outcomes {
  const byStart = new Map(testsIn(module).map((test) => [test.name.start, idOf(test)]));
  const classes = discoverTests(module, neighbours);
  const idsOf = (result: TestResult): string[] => {
    const { source, className, name } = result;
    if (name.startsWith("tearDown") && newFailures(original.results, [result]).length === 0) return [];
    // A fixture that fails or skips stands for all of its tests.
    if (/^(setUp|tearDown)Module$/.test(name)) return [...byStart.values()];
    const tests = classes.find((each) => each.name === source?.className)?.tests ?? [];
    const meant = tests.filter((test) => test.name === source?.test || /^(setUp|tearDown)Class$/.test(name));
    const plain = [className, name.replace(/\[.*/s, "")].filter(Boolean).join(".");
    return meant.length > 0 ? meant.flatMap(({ nameSpan }) => byStart.get(nameSpan.start) ?? []) : [plain];
  };
  const pairs = trial.results.flatMap((result) => idsOf(result).map((id) => ({ id, result })));
  const grouped = groupedBy(pairs, ({ id }) => id);
  const outcomes = (id: string): Outcome => outcomeOf(grouped.get(id)?.map(({ result }) => result) ?? [], trial);
  return Object.assign(outcomes, { trial });
}

const nameOf = ({ className, name }: TestResult): string => `${className}.${name}`;

/** The results that fail, or fail in a subtest, where they did not before. */
function newFailures(before: readonly TestResult[], after: readonly TestResult[]): TestResult[] {
  const placesOf = (result: TestResult): string[] =>
    [undefined, ...result.failures].map((failure) => `${nameOf(result)} ${failure?.subtest ?? ""}`);
  const known = new Set(before.filter(hasFailed).flatMap(placesOf));
  return after.filter((each) => hasFailed(each) && placesOf(each).some((place) => !known.has(place)));
}

/** Whether something that did not fail before fails now, or is no longer run. */
export function isWorse(before: Outcome, after: Outcome): boolean {
  if (["missing", "skipped", "expected-failure"].includes(after.status)) return before.status === "passed";
  return before.status !== "missing" && newFailures(before.results, after.results).length > 0;
}

/** How a whole run is the worse, which no test's outcome need show: it crashes, or a test from another file suffers. */
export function harmTo(before: Trial, after: Trial): Localized | undefined {
  const isBroken = ({ verdict }: Trial): boolean => ["crashed", "timed-out", "nothing-ran"].includes(verdict);
  if (isBroken(after) && !isBroken(before)) return after.detail;
  // A run that never came to its tests has none to compare.
  if (before.results.length === 0 || (after.results.length === 0 && after.verdict === "not-modelled")) return undefined;
  const statuses = new Map(after.results.map((each) => [nameOf(each), each.status]));
  const isLost = (each: TestResult): boolean =>
    each.status === "passed" && !["passed", "not-modelled"].includes(statuses.get(nameOf(each)) ?? "");
  const [harmed] = [...newFailures(before.results, after.results), ...before.results.filter(isLost)];
  const name = harmed && nameOf(harmed).replace(/^\./, "");
  return name ? say(`${name} no longer passes`, `${name} 不再通过`) : undefined;
}
