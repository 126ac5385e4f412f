import { unusedSuppression } from "../rules/registry";
import type { Problem, Rule, Severity } from "../rules/rule";
import { contains } from "../text/edits";
import { groupedBy } from "../text/grouping";
import { UserError } from "../text/localized";
import { finish, type Task } from "../text/task";
import type { Analysis } from "./analysis";
import { byCertainty } from "./certainty";
import { byIntent } from "./intent";
import { withinFile } from "./other-files";
import { Suppressions } from "./suppressions";

export interface RuleFailure {
  readonly rule: string;
  readonly error: unknown;
}

export interface Found {
  readonly rule: Rule;
  readonly problem: Problem;
}

export interface Problems {
  readonly found: Found[];
  readonly failures: RuleFailure[];
  readonly suppressions: Suppressions;
}

/** What is left of a problem that a rule has found. */
export type Judge = (analysis: Analysis, rule: Rule, problem: Problem) => Problem[];

/** A check says only what is sure, and only of tests that are meant for an NPU. */
function judgedUnasked(analysis: Analysis, rule: Rule, problem: Problem): Problem[] {
  const judged = byCertainty(rule, problem);
  return rule.isAboutCuda ? byIntent(analysis, judged) : [judged];
}

/** What the rules find, in text order, less repeats and what comments silence. A rule that throws stops no other. */
export function* findingProblems(
  analysis: Analysis,
  rules: readonly Rule[],
  judge: Judge = judgedUnasked,
): Task<Problems> {
  const suppressions = new Suppressions(analysis.module);
  const found: Found[] = [];
  const failures: RuleFailure[] = [];
  const add = (rule: Rule, problems: readonly Problem[]): void => {
    const placed = problems.flatMap((each) => withinFile(analysis, each));
    for (const runs of groupedBy(placed, ({ start, end }) => `${start}:${end}`).values()) {
      for (const problem of judge(analysis, rule, merged(runs)))
        if (!suppressions.silences(rule, problem)) found.push({ rule, problem });
    }
  };
  for (const rule of rules) {
    try {
      add(rule, rule.check?.(analysis) ?? []);
    } catch (error) {
      // A function's body is parsed when a rule first reads it, and may be past the limits.
      if (error instanceof UserError) throw error;
      failures.push({ rule: rule.name, error });
    }
    yield;
  }
  if (rules.includes(unusedSuppression) && failures.length === 0) add(unusedSuppression, suppressions.unused(rules));
  const sorted = oneForEachCall(analysis, found).sort(
    (a, b) => a.problem.start - b.problem.start || a.problem.end - b.problem.end,
  );
  return { found: sorted, failures, suppressions };
}

export function findProblems(analysis: Analysis, rules: readonly Rule[], judge?: Judge): Problems {
  return finish(findingProblems(analysis, rules, judge));
}

/** One problem from all the times that a place runs. */
function merged(runs: readonly [Problem, ...Problem[]]): Problem {
  const first = runs.find(({ contexts = [] }) => contexts.some(({ undecided }) => !undecided)) ?? runs[0];
  const related = new Map(first.related?.map((each) => [`${each.start}:${each.end}`, each]));
  return { ...first, related: [...related.values()], contexts: runs.flatMap(({ contexts }) => contexts ?? []) };
}

/** A call into another file may break several rules there. It gets the finding of the gravest. */
function oneForEachCall({ module }: Analysis, found: readonly Found[]): Found[] {
  const gravity = ({ rule, problem }: Found): number => severities.indexOf(problem.severity ?? rule.severity);
  const keyOf = (each: Found): unknown => {
    const { start, end, related = [] } = each.problem;
    const isAtEntry = each.problem.contexts?.some(({ entry }) => entry?.start === start && entry.end === end);
    return isAtEntry && related.some((cause) => !contains(module, cause)) ? `${start}:${end}` : each;
  };
  return [...groupedBy(found, keyOf).values()].map((group) =>
    group.reduce((a, b) => (gravity(b) < gravity(a) ? b : a)),
  );
}

const severities: readonly Severity[] = ["error", "warning", "info", "hint"];
