import path from "node:path";
import { engineReady } from "../../features/check/io/check";
import { unappliedPatchWarnings } from "../../features/patch/io/needed";
import { dryRun } from "../../features/run/io/dry-run";
import { blankReport, environmentsOf, type NamedEnvironment, runTests } from "../../features/run/io/run";
import { sideBySide } from "../../features/run/io/side-by-side";
import { type Verdict, verdictNames } from "../../features/run/verdict";
import { notingDryRun } from "../../features/task/io/trials";
import { type Localized, say, UserError } from "../../text/localized";
import { failureIn } from "../../workspace/files/errors";
import { displayPath } from "../../workspace/files/paths";
import { readSource } from "../../workspace/files/read";
import type { ConfiguredFile } from "../../workspace/search";
import { type FileReport, printNotes, printTable, toJson } from "../report/runs";
import { isFolder, targetsOf } from "../targets";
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
const eventful: readonly Verdict[] = ["failed", "crashed", "timed-out"];

/** One file in one environment or, with none, on the stand-in. */
interface Task extends ConfiguredFile {
  readonly environment?: NamedEnvironment;
}

/** In a folder, the files that pytest would collect: the helpers beside them have no tests. */
async function filesFor(paths: readonly string[]): Promise<ConfiguredFile[]> {
  const named = new Set(paths.map((each) => path.resolve(each)));
  const files = (await targetsOf(paths, {})).filter(
    (file) => named.has(file.path) || /^(test_.*|.*_test)\.py$/.test(path.basename(file.path)),
  );
  if (files.length > 0) return files;
  throw new UserError(
    say(`no test file was found in ${paths.join(", ")}`, `在 ${paths.join("、")} 中没有找到测试文件`),
  );
}

/** 0 if every file passed everywhere, 2 if some run gave no verdict, and 1 otherwise. */
export async function run(paths: readonly string[], options: Options, terminal: Terminal): Promise<number> {
  const { env, test, timeout, python, format } = options;
  if (python !== undefined && !options.dryRun) {
    throw new UserError(
      say(
        "--python is for --dry-run; an environment names its own Python",
        "--python 仅用于 --dry-run；各环境的 Python 在配置中指定",
      ),
    );
  }
  const tasks = (await filesFor(paths)).flatMap((file): Task[] =>
    options.dryRun ? [file] : environmentsOf(file.config, env).map((environment) => ({ ...file, environment })),
  );
  const hasFiles = paths.length > 1 || paths.some(isFolder);
  await engineReady();
  const interrupt = new AbortController();
  const cancel = (): void => interrupt.abort();
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  const { language } = terminal;
  const tell = (message: Localized): void => terminal.err(`${message[language]}\n`);

  async function reportOn({ path: file, config, environment }: Task, onOutput: Terminal["err"]): Promise<FileReport> {
    try {
      const warnings = unappliedPatchWarnings(file, readSource(file).text, config);
      for (const warning of warnings) tell(warning);
      const common = { select: test, timeout, warnings, checkout: config.checkout, signal: interrupt.signal, onOutput };
      const report = await (environment
        ? runTests(file, environment, common)
        : notingDryRun(file, () => dryRun(file, config, { ...common, python, onProgress: tell })));
      return { ...report, file: displayPath(file) };
    } catch (error) {
      if (!hasFiles) throw error;
      const blank = blankReport(environment ?? { name: "dry-run", dryRun: true });
      return { ...blank, file: displayPath(file), verdict: "unavailable", detail: failureIn(file, error).text };
    }
  }

  let ended = 0;
  async function perform(task: Task): Promise<FileReport> {
    const title = [hasFiles && displayPath(task.path), task.environment?.name].filter(Boolean).join(": ");
    const heading = title && `── ${title} ──\n`;
    // The output of runs that go side by side would mix, so it is held, and shown only where it may help.
    const isHeld = hasFiles && !task.environment;
    const held: string[] = [];
    const write = isHeld ? (text: string): void => void held.push(text) : terminal.err;
    write(heading);
    const report = await reportOn(task, write);
    write("\n");
    if (eventful.includes(report.verdict)) terminal.err(held.join(""));
    const outcome = `${verdictNames[report.verdict][language]}: ${report.detail[language]}`;
    if (hasFiles && !interrupt.signal.aborted) terminal.err(`[${++ended}/${tasks.length}] ${title}: ${outcome}\n`);
    return report;
  }

  const reports: FileReport[] = [];
  if (options.dryRun) {
    tell(say("── dry run: a stand-in device, not an NPU ──", "── 模拟运行：替身设备，并非 NPU ──"));
    reports.push(...(await sideBySide(tasks, perform)));
  } else {
    // One at a time: environments often share an NPU.
    for (const task of tasks) reports.push(await perform(task));
  }
  process.off("SIGINT", cancel).off("SIGTERM", cancel);

  if (format === "json") {
    const rows = reports.map((report) => toJson(report, language));
    terminal.out(`${JSON.stringify(rows, null, 2)}\n`);
  } else {
    for (const report of reports) printNotes(report, terminal);
    printTable(reports, hasFiles, terminal);
  }
  if (reports.some(({ verdict }) => undecided.includes(verdict))) return 2;
  return reports.every(({ verdict }) => verdict === "passed") ? 0 : 1;
}
