import type { ApiAudit } from "../features/audit/audit";
import type { CoveredLine } from "../protocol";
import { uriOf } from "./uris";

/** An audit's lines in its API's source. */
export function coverageOf({ obstacle, lines, branches }: ApiAudit): CoveredLine[] {
  if (obstacle || !lines) return [];
  const conditions = [...(branches?.covered ?? []), ...(branches?.missed ?? [])];
  return [...lines.covered, ...lines.missed].map((each) => ({
    uri: uriOf(each.file),
    line: each.line - 1,
    isRun: lines.covered.includes(each),
    branches: conditions
      .filter(({ file, line }) => file === each.file && line === each.line)
      .map((branch) => ({
        label: `${branch.source} → ${branch.outcome ? "True" : "False"}`,
        isTaken: branches?.covered.includes(branch) ?? false,
      })),
  }));
}
