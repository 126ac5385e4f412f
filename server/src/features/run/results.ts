import { Lines } from "../../text/lines";
import type { MethodId, TestClass, TestId } from "./discover";
import type { DeviceUse, ReportedFailure, ReportedName, ReportedTest, TestStatus } from "./events";
import { sourceOf } from "./names";

export interface Failure {
  /** The exception and its message. */
  readonly message: string;
  readonly traceback: string;
  /** As in `(dim=1)`. */
  readonly subtest: string | undefined;
  /** In the test file, counted from 1. */
  readonly line: number | undefined;
}

/**
 * One test of a run. A method that is device-generic or parametrized gives several. Which operators it ran on the
 * device is known only in a dry run.
 */
export interface TestResult extends Partial<DeviceUse> {
  readonly className: string;
  readonly name: string;
  /** Where it is written, if in this file. A failed or skipped `setUpClass` has only its class. */
  readonly source: TestId | undefined;
  readonly status: TestStatus;
  readonly skipReason: string | undefined;
  readonly skippedSubtests: ReportedTest["skippedSubtests"];
  readonly failures: readonly Failure[];
  readonly doubts: ReportedTest["doubts"];
}

/** Ties what a run reported to the file that it ran. */
export class ResultLocator {
  private readonly lines: Lines;

  constructor(
    text: string,
    private readonly classes: readonly TestClass[],
  ) {
    this.lines = new Lines(text);
  }

  sourceOf({ className, name, method }: ReportedName): TestId | undefined {
    return sourceOf(this.classes, className, name, method ?? undefined);
  }

  resultOf(test: ReportedTest): TestResult {
    const { className, name, status, skipReason, skippedSubtests, device, doubts } = test;
    const source = this.sourceOf(test);
    const failures = test.failures.map((failure) => this.failureOf(failure, source));
    return {
      className,
      name,
      source,
      status,
      skipReason: skipReason ?? undefined,
      skippedSubtests,
      failures,
      doubts,
      ...device,
    };
  }

  /** For a test that the run ended in. */
  endedBy(test: ReportedName, failure: ReportedFailure): TestResult {
    const rest = { skipReason: null, skippedSubtests: [], device: null, doubts: [] };
    return this.resultOf({ ...test, ...rest, status: "errored", failures: [failure] });
  }

  /** The innermost frame in the test itself or, failing that, in its file. */
  failureOf({ message, traceback, subtest, lines }: ReportedFailure, source?: TestId): Failure {
    const method = this.classes
      .find(({ name }) => name === source?.className)
      ?.tests.find(({ name }) => name === source?.test);
    const isInMethod = (line: number): boolean =>
      method !== undefined && this.lines.startOf(line) > method.start && this.lines.startOf(line - 1) < method.end;
    return { message, traceback, subtest: subtest ?? undefined, line: lines.findLast(isInMethod) ?? lines.at(-1) };
  }
}

/** The stack that Python prints on a fatal signal, when it can no longer send an event. It only places the crash. */
export function fatalErrorIn(output: string, fileName: string): ReportedFailure | undefined {
  const start = output.lastIndexOf("Fatal Python error: ");
  if (start < 0) return undefined;
  const traceback = output.slice(start).trim();
  const innermostFirst = [...traceback.matchAll(/^ *File "(.*)", line (\d+)/gm)]
    .filter(([, file = ""]) => file.split("/").at(-1) === fileName)
    .map((frame) => Number(frame[2]));
  return { message: traceback.split("\n")[0] ?? "", traceback, lines: innermostFirst.toReversed() };
}

/** Whether a result is of a method, or of a fixture that kept it from running. */
export function concerns({ source, name }: TestResult, { className, test }: MethodId): boolean {
  return name === "setUpModule" || (source?.className === className && (source.test === test || name === "setUpClass"));
}
