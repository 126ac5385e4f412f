import { textOfDoubt } from "../../features/run/doubts";
import type { RunReport } from "../../features/run/io/run";
import { remarksOn } from "../../features/run/remarks";
import { placeOf, resultTable } from "../../features/run/table";
import { tally, verdictNames } from "../../features/run/verdict";
import { type Language, say } from "../../text/localized";
import type { Terminal } from "../terminal";
import { aligned } from "./table";

export interface FileReport extends RunReport {
  /** As it is shown. */
  readonly file: string;
}

export function toJson(
  { file, environment, release, host, verdict, detail, results, crash, warnings, log, dryRun }: FileReport,
  language: Language,
): object {
  return {
    file,
    environment,
    dryRun,
    release: release ?? null,
    host: host ?? null,
    verdict,
    detail: detail[language],
    tests: results.map(({ className, name, source, status, skipReason, failures, doubts, ...rest }) => ({
      className,
      name,
      source: source ? { className: source.className, test: source.test ?? null } : null,
      status,
      skipReason: skipReason ?? null,
      failures: failures.map(({ line, message, subtest }) => ({
        line: line ?? null,
        message,
        subtest: subtest ?? null,
      })),
      doubts: doubts.map((doubt) => textOfDoubt(doubt)[language]),
      ...(dryRun && { npuOperators: [], cpuFallbacks: [], notModelled: [], shapesChecked: [], touchedNpu: null }),
      ...rest,
    })),
    crash: crash
      ? {
          line: crash.line ?? null,
          message: crash.message,
          ...(crash.missing && { missing: crash.missing }),
          ...(crash.conftest && { conftest: crash.conftest }),
        }
      : null,
    warnings: warnings.map((warning) => warning[language]),
    log: log ?? null,
  };
}

export function printNotes(report: FileReport, { language, colors, out }: Terminal): void {
  const note = (line: number | undefined, text: string): void =>
    out(
      `${report.file}${line === undefined ? "" : `:${line}`}: ${colors.dim(`[${placeOf(report, language)}]`)} ${text.split("\n")[0]}\n`,
    );
  for (const result of report.results) {
    const { className, name, status, skipReason, failures } = result;
    const title = className === "" ? name : `${className}.${name}`;
    for (const { line, subtest, message } of failures)
      note(line, `${title}${subtest ? ` ${subtest}` : ""}: ${message}`);
    if (status === "skipped") note(undefined, `${title}: ${say("skipped", "已跳过")[language]} (${skipReason ?? ""})`);
    else for (const remark of remarksOn([result])) note(undefined, `${title}: ${remark[language]}`);
  }
  const isTold = report.results.some(({ failures }) =>
    failures.some(({ traceback }) => traceback === report.crash?.traceback),
  );
  if (report.crash && !isTold) note(report.crash.line, report.crash.message);
  for (const warning of report.warnings) note(undefined, colors.yellow(warning[language]));
}

/** With several files, it has a column for them and a line of totals. */
export function printTable(reports: readonly FileReport[], hasFiles: boolean, terminal: Terminal): void {
  const { language, colors, out } = terminal;
  const files = [say("File", "文件")[language], ...reports.map(({ file }) => file)];
  const rows = resultTable(reports, language).map((row, index) => (hasFiles ? [files[index] ?? "", ...row] : row));
  for (const [index, line] of aligned(rows).entries()) {
    const verdict = reports[index - 1]?.verdict;
    const paint = verdict === undefined ? colors.bold : verdict === "passed" ? colors.green : colors.red;
    out(`${paint(line)}\n`);
  }
  if (hasFiles) out(`${colors.bold(totalsOf(reports, language))}\n`);
}

function totalsOf(reports: readonly FileReport[], language: Language): string {
  const counts = Object.entries(verdictNames).flatMap(([verdict, { en, zh }]) => {
    const count = reports.filter((report) => report.verdict === verdict).length;
    return count > 0 ? say(`${count} ${en}`, `${count} 个${zh}`)[language] : [];
  });
  const tests = tally(reports.flatMap(({ results }) => results))[language];
  return say(
    `Files: ${counts.join(", ")}. Tests: ${tests || "none"}.`,
    `文件：${counts.join("，")}。测试：${tests || "无"}。`,
  )[language];
}
