import { ProgressType } from "vscode-languageserver/node";
import { engineReady } from "../features/check/io/check";
import { unappliedPatchWarnings } from "../features/patch/io/needed";
import type { TestClass } from "../features/run/discover";
import { dryRun } from "../features/run/io/dry-run";
import { environmentsOf, type RunOptions, type RunReport, runTests } from "../features/run/io/run";
import { subjectOf } from "../features/run/io/subject";
import { placeOf, resultTable } from "../features/run/table";
import { verdictNames } from "../features/run/verdict";
import type { RunEvent, TestName } from "../protocol";
import type { Language, Localized } from "../text/localized";
import { readSource } from "../workspace/files/read";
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
    const config = await folders.configFor(file);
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
      outcomes.finish(report);
      const verdict = `[${place}] ${verdictNames[report.verdict][language]}: ${report.detail[language]}`;
      send({ output: `\n${[verdict, ...warningsOf(report, language)].join("\n")}\n` });
      if (report.dryRun && report.verdict === "unavailable") send({ obstacle: report.detail[language] });
    }

    if (request.dryRun) {
      const { editorPython } = request;
      const onProgress = (message: Localized): void => send({ preparing: message[language] });
      const place = placeOf({ environment: "", dryRun: true }, language);
      await runIn(place, (options) => dryRun(file, config, { ...options, editorPython, onProgress }));
    } else {
      // One at a time: environments often share an NPU.
      for (const each of environmentsOf(config, environments)) {
        await runIn(each.name, (options) => runTests(file, each, options));
      }
    }
    const warnings = reports.flatMap((report) => warningsOf(report, language)).map(asMarkdown);
    return [markdownTable(resultTable(reports, language)), ...warnings].join("\n\n");
  });
}

function methodsIn(classes: readonly TestClass[], selected: readonly TestName[]): Required<TestName>[] {
  const isSelected = ({ className, test }: TestName): boolean =>
    selected.length === 0 || selected.some((each) => each.className === className && (each.test ?? test) === test);
  return classes
    .flatMap(({ name: className, tests }) => tests.map(({ name }) => ({ className, test: name })))
    .filter(isSelected);
}

function warningsOf(report: RunReport, language: Language): string[] {
  return report.warnings.map((warning) => `[${placeOf(report, language)}] ${warning[language]}`);
}
