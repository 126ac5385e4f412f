import { randomUUID } from "node:crypto";
import path from "node:path";
import { join } from "shlex";
import { parseModule } from "../../../syntax/module";
import { type Localized, say, UserError } from "../../../text/localized";
import type { Config, Environment } from "../../../workspace/config/config";
import { encode } from "../../../workspace/files/encoding";
import { causeOf } from "../../../workspace/files/errors";
import { readSource } from "../../../workspace/files/read";
import { didYouMean } from "../../../workspace/suggest";
import { discoverTests, type TestClass, type TestId } from "../discover";
import { patternsFor, testsNamed } from "../names";
import { OutputReader } from "../output";
import { type Failure, ResultLocator, type TestResult } from "../results";
import type { TableRow } from "../table";
import { type Judgement, judge } from "../verdict";
import { hashOf, keepLog } from "./logs";
import { mishapOf } from "./mishaps";
import { runScript } from "./process";
import { launcherOf, pythonArguments, scriptFor } from "./script";
import { variableWarnings } from "./variables";

export interface NamedEnvironment extends Environment {
  readonly name: string;
}

export interface RunOptions {
  /** Tests of the file, or a text as for `-k`, which is taken exactly if it names a test or class. Default: all. */
  readonly select?: readonly TestId[] | string;
  /** In seconds, in place of the environment's. */
  readonly timeout?: number;
  /** Ends the process tree; the report's verdict is then `cancelled`. */
  readonly signal?: AbortSignal;
  onOutput?(text: string): void;
  /** Early word of a pass or a skip. The report has the last word on every test. */
  onResult?(result: TestResult): void;
}

export interface RunReport extends TableRow {
  readonly results: readonly TestResult[];
  /** What ended Python outside unittest's own reporting, such as an import error or a crash. */
  readonly crash: Failure | undefined;
  readonly warnings: readonly Localized[];
  /** The kept log's path. A run that was cancelled or could not start leaves the last one alone. */
  readonly log: string | undefined;
}

/** The named environments or, with no names, all. Where none is configured, `python` on this machine is `local`. */
export function environmentsOf(config: Config, names: readonly string[] = []): NamedEnvironment[] {
  const configured = Object.entries(config.environments).map(([name, each]) => ({ ...each, name }));
  const all =
    configured.length > 0 ? configured : [{ name: "local", python: "python", sshOptions: [], env: {}, paths: {} }];
  if (names.length === 0) return all;
  return [...new Set(names)].map((name) => {
    const found = all.find((each) => each.name === name);
    if (found) return found;
    const known = all.map((each) => each.name);
    const hint = didYouMean(name, known) ?? say("", "");
    throw new UserError(
      say(
        `no environment is named "${name}" (there is: ${known.join(", ")})${hint.en}`,
        `没有名为“${name}”的环境（现有：${known.join("、")}）${hint.zh}`,
      ),
    );
  });
}

/** Runs a saved file, which executes the user's code. The parser must be loaded. Throws only if the file is unreadable. */
export async function runTests(
  file: string,
  environment: NamedEnvironment,
  options: RunOptions = {},
): Promise<RunReport> {
  const { text, encoding, path: absolute } = readSource(path.resolve(file));
  const classes = discoverTests(parseModule(text));
  const locator = new ResultLocator(path.basename(file), text, classes);
  const patterns = patternsOf(classes, options.select ?? []);
  const args = pythonArguments(absolute, patterns);
  const { name, release } = environment;
  const blank = { environment: name, release, results: [], crash: undefined, warnings: [], log: undefined };
  if (options.signal?.aborted) return { ...blank, ...cancelled };

  const seconds = options.timeout ?? environment.timeout;
  const deadline =
    seconds === undefined ? undefined : AbortSignal.timeout(Math.min(Math.ceil(seconds * 1000), 2 ** 31 - 1));
  const reader = new OutputReader((test) => options.onResult?.(locator.resultOf(test)));
  const token = randomUUID();
  const startedAt = new Date().toISOString();
  let output = "";
  const end = await runScript(launcherOf(environment), scriptFor(environment, absolute, args, token), {
    token,
    signal: AbortSignal.any([options.signal, deadline].filter((signal) => signal !== undefined)),
    onOutput(chunk: string): void {
      output += chunk;
      if (output.length > 2 * keptCharacters) output = `…${output.slice(-keptCharacters)}`;
      reader.push(chunk);
      options.onOutput?.(chunk);
    },
  });

  const results = reader.finish().map((test) => locator.resultOf(test));
  const exitCode = Number(end.marks.get("exit"));
  const crash = exitCode !== 0 && !reader.summary ? crashIn(output, locator) : undefined;
  const judgement =
    (options.signal?.aborted ? cancelled : undefined) ??
    (deadline?.aborted && !(exitCode < 128) ? timedOut(seconds) : undefined) ??
    mishapOf(end, environment, absolute, output) ??
    judge(exitCode, reader.summary, results, crash?.message);
  const report = { ...blank, ...judgement, results, crash, warnings: variableWarnings(environment) };
  if (judgement === cancelled || !end.marks.has("started")) return report;

  const sha256 = /^[\da-f]{64}/.exec(end.marks.get("started") ?? "")?.[0];
  const differs = sha256 !== undefined && sha256 !== hashOf(encode(text, encoding));
  const warnings = [...report.warnings, ...(differs ? [otherCopy] : [])];
  const command = join([path.posix.basename(environment.python), ...args]);
  const kept = { environment: name, release, sha256, command, startedAt, ...judgement, output };
  try {
    return { ...report, warnings, log: await keepLog(absolute, kept, patterns.length === 0) };
  } catch (error) {
    return { ...report, warnings: [...warnings, causeOf(error)] };
  }
}

/** A test that prints without end must not use up the memory. */
const keptCharacters = 8_000_000;

const cancelled: Judgement = { verdict: "cancelled", detail: say("ended on request", "已按要求结束") };

const otherCopy = say(
  "The file that ran there differs from the one here. Copy it over, and run again.",
  "该环境中运行的文件与本地文件不同。请同步文件后重新运行。",
);

function timedOut(seconds: number | undefined): Judgement {
  return { verdict: "timed-out", detail: say(`ended after ${seconds} s`, `${seconds} 秒后被终止`) };
}

function patternsOf(classes: readonly TestClass[], select: readonly TestId[] | string): string[] {
  if (typeof select !== "string") return patternsFor(classes, select);
  const named = testsNamed(classes, select);
  return named.length > 0 ? patternsFor(classes, named) : [select];
}

/** The last traceback, a syntax error's place, or the stack that Python prints on a fatal signal. */
function crashIn(output: string, locator: ResultLocator): Failure | undefined {
  const fatal = output.lastIndexOf("Fatal Python error: ");
  const traceback = output.lastIndexOf("Traceback (most recent call last):");
  if (fatal > traceback) {
    // This stack has its innermost frame first.
    const [message = "", ...stack] = output.slice(fatal).split("\n");
    const { line } = locator.failureOf({ subtest: undefined, traceback: stack.toReversed().join("\n") });
    return { subtest: undefined, traceback: output.slice(fatal).trim(), message, line };
  }
  const start = traceback >= 0 ? traceback : output.search(/^ {2}File ".*", line \d+$/m);
  return start < 0 ? undefined : locator.failureOf({ subtest: undefined, traceback: output.slice(start).trimEnd() });
}
