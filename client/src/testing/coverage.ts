import { BranchCoverage, FileCoverage, Position, StatementCoverage, type TestRun, Uri } from "vscode";
import type { CoveredLine } from "../../../server/src/protocol";
import { tell } from "../commands";
import { say } from "../language";

const details = new WeakMap<FileCoverage, StatementCoverage[]>();

export async function loadDetailedCoverage(_: TestRun, file: FileCoverage): Promise<StatementCoverage[]> {
  return details.get(file) ?? [];
}

/** Gives a run the audits' lines in the APIs' own source. VS Code keeps one entry for a file, so the audits are merged. */
export function addCoverage(run: TestRun, lines: readonly CoveredLine[]): void {
  for (const uri of new Set(lines.map((each) => each.uri))) {
    const all = lines.filter((each) => each.uri === uri);
    const statements = [...new Set(all.map(({ line }) => line))].map((line) => {
      const [place, runs] = [new Position(line, 0), all.filter((each) => each.line === line)];
      const takes = runs.flatMap(({ branches }) => branches);
      const branches = [...new Set(takes.map(({ label }) => label))].map(
        (label) =>
          new BranchCoverage(
            takes.some((each) => each.label === label && each.isTaken),
            undefined,
            label,
          ),
      );
      return new StatementCoverage(
        runs.some(({ isRun }) => isRun),
        place,
        branches,
      );
    });
    const file = FileCoverage.fromDetails(Uri.parse(uri), statements);
    details.set(file, statements);
    run.addCoverage(file);
  }
  if (lines.length > 0) return;
  tell(
    say(
      "There are no lines to show: no audited API is written in Python.",
      "没有可显示的行：被审查的 API 都不是用 Python 编写的。",
    ),
  );
}
