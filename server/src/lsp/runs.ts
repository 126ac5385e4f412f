import { ProgressType } from "vscode-languageserver/node";
import { engineReady } from "../features/check/io/check";
import { discoverTests } from "../features/run/discover";
import { environmentsOf, type RunReport, runTests } from "../features/run/io/run";
import { type Failure, outcomeOf, type TestResult } from "../features/run/results";
import { resultTable } from "../features/run/table";
import { verdictNames } from "../features/run/verdict";
import type { RunEvent, TestName, TestOutcome } from "../protocol";
import { parseModule } from "../syntax/module";
import { type Language, say } from "../text/localized";
import { readSource } from "../workspace/files/read";
import type { Folders } from "./folders";
import { asMarkdown, markdownTable } from "./markdown";
import { type Session, signalOf } from "./session";
import { requirePath } from "./uris";

type Note = TestOutcome["notes"][number];

const runEvents = new ProgressType<RunEvent>();

export function serveRuns(session: Session, folders: Folders): void {
  const { connection, language } = session;
  const shutdown = new AbortController();
  connection.onShutdown(() => shutdown.abort());

  session.serve("npukit/run", async ({ uri, tests, environments, partialResultToken }, token) => {
    session.requireTrust();
    const send = (event: RunEvent): void => void connection.sendProgress(runEvents, partialResultToken, event);
    const file = requirePath(uri);
    await engineReady();
    const wanted = methodsIn(file, tests);
    const signal = AbortSignal.any([signalOf(token), shutdown.signal]);
    const reports: RunReport[] = [];
    // One at a time: environments often share an NPU.
    for (const environment of environmentsOf(await folders.configFor(file), environments)) {
      send({ output: `── ${environment.name} ──\n` });
      const report = await runTests(file, environment, {
        select: tests,
        signal,
        onOutput: (output: string): void => send({ output }),
        // A pass is the one state that the report can still replace.
        onResult({ source, status }: TestResult): void {
          if (status !== "passed" || source?.test === undefined) return;
          send({ outcome: { name: { className: source.className, test: source.test }, status, notes: [] } });
        },
      });
      reports.push(report);
      for (const outcome of outcomesOf(report, wanted, language)) send({ outcome });
      send({ output: `\n${[verdictOf(report, language), ...warningsOf(report, language)].join("\n")}\n` });
    }
    const warnings = reports.flatMap((report) => warningsOf(report, language)).map(asMarkdown);
    return [markdownTable(resultTable(reports, language)), ...warnings].join("\n\n");
  });
}

function methodsIn(file: string, selected: readonly TestName[]): Required<TestName>[] {
  const isSelected = ({ className, test }: TestName): boolean =>
    selected.length === 0 || selected.some((each) => each.className === className && (each.test ?? test) === test);
  return discoverTests(parseModule(readSource(file).text))
    .flatMap(({ name: className, tests }) => tests.map(({ name }) => ({ className, test: name })))
    .filter(isSelected);
}

function verdictOf({ environment, verdict, detail }: RunReport, language: Language): string {
  return `[${environment}] ${verdictNames[verdict][language]}: ${detail[language]}`;
}

function warningsOf({ environment, warnings }: RunReport, language: Language): string[] {
  return warnings.map((warning) => `[${environment}] ${warning[language]}`);
}

function noteOn({ line, message, traceback }: Failure, where: readonly (string | undefined)[]): Note {
  const text = `[${where.filter(Boolean).join(" ")}] ${message}\n\n${traceback}`;
  return { text, line: line === undefined ? undefined : line - 1 };
}

function failuresIn(results: readonly TestResult[], { environment }: RunReport, test?: string): Note[] {
  return results.flatMap(({ name, failures }) =>
    failures.map((failure) => noteOn(failure, [environment, name === test ? undefined : name, failure.subtest])),
  );
}

/** A test that gave no result never counts as passed, and a failure that is no test's own goes to the file. */
function outcomesOf(report: RunReport, wanted: readonly Required<TestName>[], language: Language): TestOutcome[] {
  const { verdict, results, crash, environment } = report;
  if (verdict === "cancelled") return [];
  const isComplete = ["passed", "failed", "all-skipped"].includes(verdict);
  const mishap = crash ? noteOn(crash, [environment]) : { text: verdictOf(report, language) };
  const placed = new Set<TestResult>();

  const outcomes = wanted.map((name): TestOutcome => {
    const outcome = outcomeOf(results, name);
    for (const result of outcome?.results ?? []) placed.add(result);
    if (outcome?.status === "passed" || outcome?.status === "expected-failure") {
      return { name, status: "passed", notes: [] };
    }
    if (outcome?.status === "skipped") {
      const reasons = new Set(outcome.results.flatMap(({ skipReason }) => skipReason ?? []));
      return { name, status: "skipped", notes: [...reasons].map((text) => ({ text })) };
    }
    if (!outcome && isComplete) {
      return { name, status: "skipped", notes: [{ text: say("it did not run", "未被运行")[language] }] };
    }
    const failures = failuresIn(outcome?.results ?? [], report, name.test);
    return { name, status: outcome?.status ?? "errored", notes: failures.length > 0 ? failures : [mishap] };
  });

  const stray = failuresIn(
    results.filter((result) => !placed.has(result)),
    report,
  );
  const isUnexplained = !isComplete && !outcomes.some(({ notes }) => notes.includes(mishap));
  const notes = isUnexplained ? [...stray, mishap] : stray;
  return notes.length > 0 ? [...outcomes, { name: undefined, status: "errored", notes }] : outcomes;
}
