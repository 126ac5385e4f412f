import { unusedSuppression } from "../rules/registry";
import type { Problem, Rule } from "../rules/rule";
import { UserError } from "../text/localized";
import type { Analysis } from "./analysis";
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

/** What the rules find, in text order, less repeats and what comments silence. A rule that throws stops no other. */
export function findProblems(
  analysis: Analysis,
  rules: readonly Rule[],
): { readonly found: Found[]; readonly failures: RuleFailure[]; readonly suppressions: Suppressions } {
  const suppressions = new Suppressions(analysis.module);
  const found = new Map<string, Found>();
  const failures: RuleFailure[] = [];
  const add = (rule: Rule, problems: readonly Problem[]): void => {
    for (const problem of problems.flatMap((each) => withinFile(analysis, each))) {
      const key = `${rule.name}:${problem.start}:${problem.end}`;
      if (!found.has(key) && !suppressions.silences(rule, problem))
        found.set(key, { rule, problem: withoutRepeats(problem) });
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
  }
  if (rules.includes(unusedSuppression) && failures.length === 0) add(unusedSuppression, suppressions.unused(rules));
  const sorted = [...found.values()].sort((a, b) => a.problem.start - b.problem.start || a.problem.end - b.problem.end);
  return { found: sorted, failures, suppressions };
}

function withoutRepeats(problem: Problem): Problem {
  const related = new Map(problem.related?.map((each) => [`${each.start}:${each.end}`, each]));
  return { ...problem, related: [...related.values()] };
}
