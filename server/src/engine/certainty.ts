import type { ExecutionContext } from "../analysis/flow";
import type { Problem, Rule } from "../rules/rule";

export function withoutSafeFixes(problem: Problem): Problem {
  return { ...problem, fixes: problem.fixes?.map((fix) => (fix.safe ? { ...fix, safe: false } : fix)) };
}

function isUnderUnknownGuard({ undecided, mayBeSkipped }: ExecutionContext): boolean {
  return undecided !== undefined || mayBeSkipped;
}

/**
 * A branch that cannot be decided is not taken for granted. An error needs a run in which every path has the fault,
 * and a safe fix needs every run to be sure.
 */
export function byCertainty(rule: Rule, problem: Problem): Problem {
  const { contexts = [], severity = rule.severity, isGuess = false } = problem;
  if (!isGuess && !contexts.some(isUnderUnknownGuard)) return problem;
  const judged = withoutSafeFixes(problem);
  const isSure = !isGuess && contexts.some(({ undecided }) => !undecided);
  return severity === "error" && !isSure ? { ...judged, severity: "warning" } : judged;
}
