import type { Environment } from "../../../workspace/config/config";
import type { TestId } from "../discover";
import { Progress } from "../events";
import type { ResultLocator, TestResult } from "../results";
import { runScript, type ScriptEnd } from "./process";
import { type Job, launcherOf, scriptFor } from "./script";

export interface RunListener {
  onOutput?(text: string): void;
  /** A test starts, which is written there. */
  onStart?(source: TestId | undefined): void;
  /** A test has ended. The report holds the same object. */
  onResult?(result: TestResult): void;
}

export interface Attempt {
  readonly end: ScriptEnd;
  readonly output: string;
  readonly progress: Progress;
  readonly results: readonly TestResult[];
}

/** A test that prints without end must not use up the memory. */
const keptCharacters = 8_000_000;

/** Starts Python once, and listens until it has ended. */
export async function attempt(
  environment: Environment,
  job: Job,
  locator: ResultLocator,
  signal: AbortSignal,
  listener: RunListener,
): Promise<Attempt> {
  const progress = new Progress();
  const results: TestResult[] = [];
  let output = "";
  const end = await runScript(launcherOf(environment), scriptFor(environment, job), {
    token: job.token,
    signal,
    onOutput(chunk: string): void {
      output += chunk;
      if (output.length > 2 * keptCharacters) output = `…${output.slice(-keptCharacters)}`;
      listener.onOutput?.(chunk);
    },
    onEvent(line: string, isLast: boolean): void {
      const event = progress.read(line, isLast);
      if (event?.kind === "start") listener.onStart?.(locator.sourceOf(event));
      if (event?.kind !== "result") return;
      const result = locator.resultOf(event);
      results.push(result);
      listener.onResult?.(result);
    },
  });
  return { end, output, progress, results };
}
