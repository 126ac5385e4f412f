import path from "node:path";
import { engineReady } from "../../features/check/io/check";
import { unappliedPatchWarnings } from "../../features/patch/io/needed";
import { dryRun } from "../../features/run/io/dry-run";
import { environmentsOf, type RunReport, runTests } from "../../features/run/io/run";
import { remarksOn } from "../../features/run/remarks";
import { placeOf, resultTable } from "../../features/run/table";
import type { Verdict } from "../../features/run/verdict";
import { type Language, type Localized, say, UserError } from "../../text/localized";
import { configFor } from "../../workspace/config/load";
import { displayPath } from "../../workspace/files/paths";
import { readSource } from "../../workspace/files/read";
import { aligned } from "../report/table";
import type { Terminal } from "../terminal";

interface Options {
  readonly env?: readonly string[];
  readonly test?: string;
  readonly timeout?: number;
  readonly dryRun?: boolean;
  readonly python?: string;
  readonly format: string;
}

const undecided: readonly Verdict[] = ["unavailable", "disconnected", "cancelled", "not-modelled"];

/** 0 if the file passed everywhere, 2 if some environment gave no verdict on it, and 1 otherwise. */
export async function run(file: string, options: Options, terminal: Terminal): Promise<number> {
  const { env, test, timeout, python, format } = options;
  if (python !== undefined && !options.dryRun) {
    throw new UserError(
      say(
        "--python is for --dry-run; an environment names its own Python",
        "--python 仅用于 --dry-run；各环境的 Python 在配置中指定",
      ),
    );
  }
  const config = await configFor(file);
  const environments = options.dryRun ? [] : environmentsOf(config, env);
  await engineReady();
  const absolute = path.resolve(file);
  const warnings = unappliedPatchWarnings(absolute, readSource(absolute).text, config);
  const interrupt = new AbortController();
  const cancel = (): void => interrupt.abort();
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  const tell = (message: Localized): void => terminal.err(`${message[terminal.language]}\n`);
  for (const warning of warnings) tell(warning);
  const common = {
    select: test,
    timeout,
    warnings,
    checkout: config.checkout,
    signal: interrupt.signal,
    onOutput: terminal.err,
  };
  const reports: RunReport[] = [];
  if (options.dryRun) {
    tell(say("── dry run: a stand-in device, not an NPU ──", "── 模拟运行：替身设备，并非 NPU ──"));
    reports.push(await dryRun(file, config, { ...common, python, onProgress: tell }));
    terminal.err("\n");
  }
  // One at a time: environments often share an NPU.
  for (const environment of environments) {
    terminal.err(`── ${environment.name} ──\n`);
    reports.push(await runTests(file, environment, common));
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
  if (reports.some(({ verdict }) => undecided.includes(verdict))) return 2;
  return reports.every(({ verdict }) => verdict === "passed") ? 0 : 1;
}

function toJson(
  { environment, release, host, verdict, detail, results, crash, warnings, log, dryRun }: RunReport,
  language: Language,
): object {
  return {
    environment,
    dryRun,
    release: release ?? null,
    host: host ?? null,
    verdict,
    detail: detail[language],
    tests: results.map(({ className, name, source, status, skipReason, failures, ...rest }) => ({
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
      ...(dryRun && { npuOperators: [], cpuFallbacks: [], notModelled: [], touchedNpu: null }),
      ...rest,
    })),
    crash: crash ? { line: crash.line ?? null, message: crash.message } : null,
    warnings: warnings.map((warning) => warning[language]),
    log: log ?? null,
  };
}

function printNotes(file: string, report: RunReport, { language, colors, out }: Terminal): void {
  const note = (line: number | undefined, text: string): void =>
    out(
      `${file}${line === undefined ? "" : `:${line}`}: ${colors.dim(`[${placeOf(report, language)}]`)} ${text.split("\n")[0]}\n`,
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

function printTable(reports: readonly RunReport[], { language, colors, out }: Terminal): void {
  for (const [index, line] of aligned(resultTable(reports, language)).entries()) {
    const verdict = reports[index - 1]?.verdict;
    const paint = verdict === undefined ? colors.bold : verdict === "passed" ? colors.green : colors.red;
    out(`${paint(line)}\n`);
  }
}
