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
  readonly status: "passed" | "failed" | "skipped" | "not-modelled" | "missing";
  readonly touchedNpu: boolean;
  /** The error, the reason for the skip, or what is not modelled. */
  readonly detail: Localized;
  readonly results: readonly TestResult[];
}

export type Outcomes = (id: string) => Outcome;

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
  return results.some(({ status }) => status === "passed") ? as("passed") : as("skipped", results[0]?.skipReason);
}

/** Ties the results of a run to the functions of the file, by id. A test that a class inherits counts for its base. */
export function outcomesOf(module: Module, { neighbours }: SourceFile, trial: Trial): Outcomes {
  const byStart = new Map(testsIn(module).map((test) => [test.name.start, idOf(test)]));
  const classes = discoverTests(module, neighbours);
  const idsOf = ({ source, className, name }: TestResult): string[] => {
    const tests = classes.find((each) => each.name === source?.className)?.tests ?? [];
    // A class's set-up that fails or skips stands for all of its tests.
    const meant = tests.filter((test) => test.name === source?.test || name === "setUpClass");
    const plain = [className, name.replace(/\[.*/s, "")].filter(Boolean).join(".");
    return meant.length > 0 ? meant.flatMap(({ nameSpan }) => byStart.get(nameSpan.start) ?? []) : [plain];
  };
  const pairs = trial.results.flatMap((result) => idsOf(result).map((id) => ({ id, result })));
  const grouped = groupedBy(pairs, ({ id }) => id);
  return (id) => outcomeOf(grouped.get(id)?.map(({ result }) => result) ?? [], trial);
}

/** Whether something that did not fail before fails now, or is no longer run. */
export function isWorse(before: Outcome, after: Outcome): boolean {
  if (after.status === "missing" || after.status === "skipped") return before.status === "passed";
  const failedBefore = new Set(before.results.filter(hasFailed).map(({ className, name }) => `${className}.${name}`));
  return (
    before.status !== "missing" &&
    after.results.some((each) => hasFailed(each) && !failedBefore.has(`${each.className}.${each.name}`))
  );
}
