import { Lines } from "../../text/lines";
import type { TestClass, TestId } from "./discover";
import { sourceOf } from "./names";
import type { PrintedFailure, PrintedTest, TestStatus } from "./output";

export interface Failure extends PrintedFailure {
  /** The exception and its message. */
  readonly message: string;
  /** In the test file, counted from 1. */
  readonly line: number | undefined;
}

/** One test of a run. A method that is device-generic or parametrized gives several. */
export interface TestResult {
  readonly className: string;
  readonly name: string;
  /** Where it is written, if in this file. A failed or skipped `setUpClass` has only its class. */
  readonly source: TestId | undefined;
  readonly status: TestStatus;
  readonly skipReason: string | undefined;
  readonly failures: readonly Failure[];
}

/** Ties what a run printed to the file that it ran. */
export class ResultLocator {
  private readonly lines: Lines;

  constructor(
    private readonly fileName: string,
    text: string,
    private readonly classes: readonly TestClass[],
  ) {
    this.lines = new Lines(text);
  }

  /** A test that never ended counts as an error. */
  resultOf({ className, name, status, skipReason, failures }: PrintedTest): TestResult {
    const source = sourceOf(this.classes, className, name);
    const located = failures.map((failure) => this.failureOf(failure, source));
    return { className, name, source, status: status ?? "errored", skipReason, failures: located };
  }

  /** The innermost frame in the test itself or, failing that, in its file. */
  failureOf({ subtest, traceback }: PrintedFailure, source?: TestId): Failure {
    const frames = [...traceback.matchAll(/^[ |]*File "(.*)", line (\d+)/gm)]
      .filter(([, file = ""]) => file.split("/").at(-1) === this.fileName && !/\/(site|dist)-packages\//.test(file))
      .map((frame) => Number(frame[2]));
    const method = this.classes
      .find(({ name }) => name === source?.className)
      ?.tests.find(({ name }) => name === source?.test);
    const isInMethod = (line: number): boolean =>
      method !== undefined && this.lines.startOf(line) > method.start && this.lines.startOf(line - 1) < method.end;
    return { subtest, traceback, message: exceptionIn(traceback), line: frames.findLast(isInMethod) ?? frames.at(-1) };
  }
}

/** Of chained exceptions, the first: PyTorch wraps the real one in a note about the sample input. */
function exceptionIn(traceback: string): string {
  const [first = ""] = traceback.split(/\n+The above exception was the direct cause/);
  const last = first.split(/\n+During handling of the above exception.*\n+/).at(-1) ?? "";
  return last
    .replace(/^(?:Traceback .*\n)?(?: .*\n|\n)*/, "")
    .replace(/\n+To execute this test, run the following[\s\S]*/, "")
    .trim();
}

const worstFirst: readonly TestStatus[] = ["errored", "failed", "passed", "expected-failure", "skipped"];

/** What became of a method, over all its generated tests and its class's fixtures. Undefined if it did not run. */
export function outcomeOf(
  results: readonly TestResult[],
  { className, test }: Required<TestId>,
): { readonly status: TestStatus; readonly results: readonly TestResult[] } | undefined {
  const own = results.filter(({ source, name }) => {
    if (name === "setUpModule") return true;
    return source?.className === className && (source.test === test || name === "setUpClass");
  });
  const status = worstFirst.find((each) => own.some((result) => result.status === each));
  return status && { status, results: own };
}
