import path from "node:path";
import { ProgressType } from "vscode-languageserver/node";
import { engineReady } from "../features/check/io/check";
import { unappliedPatchWarnings } from "../features/patch/io/needed";
import type { MethodId, TestClass } from "../features/run/discover";
import { dryRun } from "../features/run/io/dry-run";
import { environmentsOf, type RunOptions, type RunReport, runTests } from "../features/run/io/run";
import { subjectOf } from "../features/run/io/subject";
import { placeOf, resultTable } from "../features/run/table";
import { verdictNames } from "../features/run/verdict";
import { notingDryRun } from "../features/task/io/trials";
import type { RunEvent, TestName } from "../protocol";
import { nameAPython } from "../text/advice";
import { type Language, type Localized, say, sentences, UserError } from "../text/localized";
import { readSource } from "../workspace/files/read";
import { findPython, installCommand, usablePython } from "../workspace/python";
import type { Folders } from "./folders";
import { asMarkdown, markdownTable } from "./markdown";
import { Outcomes } from "./run-outcomes";
import { type Session, signalOf } from "./session";
import { requirePath } from "./uris";

const runEvents = new ProgressType<RunEvent>();

export function serveRuns(session: Session, folders: Folders): void {
  const { connection, language } = session;
  const shutdown = new AbortController();
  connection.onShutdown(() => shutdown.abort());

  session.serve("npukit/run", async ({ uri, tests, environments, partialResultToken, ...request }, token) => {
    session.requireTrust();
    const send = (event: RunEvent): void => void connection.sendProgress(runEvents, partialResultToken, event);
    const file = requirePath(uri);
    const signal = AbortSignal.any([signalOf(token), shutdown.signal]);
    await engineReady();
    const { text } = readSource(file);
    const { editorPython, debug } = request;
    const config = await folders.configFor(file);
    const hasEnvironments = Object.keys(config.environments).length > 0;
    const wanted = methodsIn(subjectOf(file, text, Object.values(config.environments)).classes, tests);
    const reports: RunReport[] = [];

    async function runIn(place: string, run: (options: RunOptions) => Promise<RunReport>): Promise<void> {
      send({ output: `── ${place} ──\n` });
      const outcomes = new Outcomes(wanted, place, language, (outcome) => send({ outcome }));
      const report = await run({
        select: tests,
        checkout: folders.checkoutsFor(file, config).checkout,
        warnings: unappliedPatchWarnings(file, text, config),
        signal,
        onOutput: (output: string): void => send({ output }),
        onStart: outcomes.onStart.bind(outcomes),
        onResult: outcomes.onResult.bind(outcomes),
      });
      reports.push(report);
      const obstacle = report.dryRun || !hasEnvironments ? obstacleIn(report) : undefined;
      if (obstacle) send({ obstacle: obstacle[language] });
      else outcomes.finish(report);
      const verdict = `[${place}] ${verdictNames[report.verdict][language]}: ${report.detail[language]}`;
      send({ output: `\n${[verdict, ...warningsOf(report, language)].join("\n")}\n` });
    }

    if (request.dryRun) {
      const onProgress = (message: Localized): void => send({ preparing: message[language] });
      const place = placeOf({ environment: "", dryRun: true }, language);
      await runIn(place, (options) =>
        notingDryRun(file, async () =>
          dryRun(file, await folders.dryRunConfigFor(file), { ...options, editorPython, debug, onProgress }),
        ),
      );
    } else {
      // One at a time: environments often share an NPU.
      for (const each of environmentsOf({ ...config, python: config.python ?? editorPython }, environments)) {
        await runIn(each.name, (options) => runTests(file, each, options));
      }
    }
    const warnings = reports.flatMap((report) => warningsOf(report, language)).map(asMarkdown);
    return [markdownTable(resultTable(reports, language)), ...warnings].join("\n\n");
  });

  session.serve("npukit/debugger", async ({ uri, editorPython, bundled }) => {
    session.requireTrust();
    const python = await findPython(await folders.configFor(requirePath(uri)), { editorPython });
    const { program, debugpy } = usablePython(python);
    const library = debugpy ? path.dirname(path.dirname(debugpy)) : bundled;
    if (library !== undefined) return { python: program, library };
    const command = installCommand(python, ["debugpy"]);
    throw new UserError(
      say(
        `Debugging needs debugpy. Install the Python Debugger extension, or run: ${command}`,
        `调试需要 debugpy。请安装 Python Debugger 扩展，或运行：${command}`,
      ),
    );
  });
}

/** What is wrong with this machine's Python, and so is no test's fault. */
function obstacleIn({ verdict, detail, crash, dryRun }: RunReport): Localized | undefined {
  if (dryRun) return verdict === "unavailable" ? detail : undefined;
  const lacksTorch = /^torch(_npu)?$/.test(crash?.missing ?? "");
  if (verdict !== "unavailable" && !lacksTorch) return undefined;
  const cause = lacksTorch ? say(`${crash?.missing} is not installed`, `未安装 ${crash?.missing}`) : detail;
  return sentences(say(`Nothing ran: ${cause.en}.`, `未运行任何测试：${cause.zh}。`), nameAPython());
}

function methodsIn(classes: readonly TestClass[], selected: readonly TestName[]): MethodId[] {
  const isSelected = ({ className, test }: TestName): boolean =>
    selected.length === 0 ||
    selected.some((each) =>
      each.test === undefined
        ? `${className}.`.startsWith(`${each.className}.`)
        : each.className === className && each.test === test,
    );
  return classes
    .flatMap(({ name: className, tests }) => tests.map(({ name }) => ({ className, test: name })))
    .filter(isSelected);
}

function warningsOf(report: RunReport, language: Language): string[] {
  return report.warnings.map((warning) => `[${placeOf(report, language)}] ${warning[language]}`);
}
