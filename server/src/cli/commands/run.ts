import { engineReady } from "../../features/check/io/check";
import { environmentsOf, type RunReport, runTests } from "../../features/run/io/run";
import { resultTable } from "../../features/run/table";
import { type Language, say } from "../../text/localized";
import { configFor } from "../../workspace/config/load";
import { displayPath } from "../../workspace/files/paths";
import { aligned } from "../report/table";
import type { Terminal } from "../terminal";

interface Options {
  readonly env?: readonly string[];
  readonly test?: string;
  readonly timeout?: number;
  readonly format: string;
}

/** 0 if the file passed everywhere, 2 if some environment gave no verdict on it, and 1 otherwise. */
export async function run(file: string, { env, test, timeout, format }: Options, terminal: Terminal): Promise<number> {
  const environments = environmentsOf(await configFor(file), env);
  await engineReady();
  const interrupt = new AbortController();
  const cancel = (): void => interrupt.abort();
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  const reports: RunReport[] = [];
  // One at a time: environments often share an NPU.
  for (const environment of environments) {
    terminal.err(`── ${environment.name} ──\n`);
    const options = { select: test, timeout, signal: interrupt.signal, onOutput: terminal.err };
    reports.push(await runTests(file, environment, options));
    terminal.err("\n");
  }
  process.off("SIGINT", cancel).off("SIGTERM", cancel);

  if (format === "json") {
    const rows = reports.map((report) => toJson(report, terminal.language));
    terminal.out(`${JSON.stringify(rows, null, 2)}\n`);
  } else {
    for (const report of reports) printNotes(displayPath(file), report, terminal);
    printTable(reports, terminal);
  }
  if (reports.some(({ verdict }) => ["unavailable", "disconnected", "cancelled"].includes(verdict))) return 2;
  return reports.every(({ verdict }) => verdict === "passed") ? 0 : 1;
}

function toJson(
  { environment, release, verdict, detail, results, crash, warnings, log }: RunReport,
  language: Language,
): object {
  return {
    environment,
    release: release ?? null,
    verdict,
    detail: detail[language],
    tests: results.map(({ className, name, source, status, skipReason, failures }) => ({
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
    })),
    crash: crash ? { line: crash.line ?? null, message: crash.message } : null,
    warnings: warnings.map((warning) => warning[language]),
    log: log ?? null,
  };
}

function printNotes(file: string, report: RunReport, { language, colors, out }: Terminal): void {
  const note = (line: number | undefined, text: string): void =>
    out(
      `${file}${line === undefined ? "" : `:${line}`}: ${colors.dim(`[${report.environment}]`)} ${text.split("\n")[0]}\n`,
    );
  for (const { className, name, status, skipReason, failures } of report.results) {
    const title = className === "" ? name : `${className}.${name}`;
    for (const { line, subtest, message } of failures)
      note(line, `${title}${subtest ? ` ${subtest}` : ""}: ${message}`);
    if (status === "skipped") note(undefined, `${title}: ${say("skipped", "已跳过")[language]} (${skipReason ?? ""})`);
  }
  if (report.crash) note(report.crash.line, report.crash.message);
  for (const warning of report.warnings) note(undefined, colors.yellow(warning[language]));
}

function printTable(reports: readonly RunReport[], { language, colors, out }: Terminal): void {
  for (const [index, line] of aligned(resultTable(reports, language)).entries()) {
    const verdict = reports[index - 1]?.verdict;
    const paint = verdict === undefined ? colors.bold : verdict === "passed" ? colors.green : colors.red;
    out(`${paint(line)}\n`);
  }
}
