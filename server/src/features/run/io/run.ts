import path from "node:path";
import { join } from "shlex";
import { type Localized, say, UserError } from "../../../text/localized";
import type { Config, Environment } from "../../../workspace/config/config";
import { encode } from "../../../workspace/files/encoding";
import { causeOf } from "../../../workspace/files/errors";
import { readSource } from "../../../workspace/files/read";
import { didYouMean } from "../../../workspace/suggest";
import type { TestId } from "../discover";
import type { ReportedCrash } from "../events";
import { type Host, hostWarnings, observationOf, releaseOf } from "../observation";
import { type Failure, fatalErrorIn, ResultLocator, type TestResult } from "../results";
import type { TableRow } from "../table";
import { cancelled, type Judgement, judge } from "../verdict";
import { type Attempt, attempt, type RunListener } from "./attempt";
import { type JobOptions, jobFor } from "./job";
import { hashOf, hashOfFile, keepLog, rootOf } from "./logs";
import { mishapOf } from "./mishaps";
import { privateNamesOf } from "./private-names";
import { recorded } from "./record";
import { shipmentOf } from "./shipment";
import { checkoutAround, subjectOf } from "./subject";
import { variableWarnings } from "./variables";

export interface NamedEnvironment extends Environment {
  readonly name: string;
  /** Its Python gets the stand-in for a device. Only `dryRun` makes such an environment. */
  readonly dryRun?: boolean;
}

export interface RunOptions extends RunListener {
  /** Tests of the file, or a text as for `-k`, which is taken exactly if it names a test or class. Default: all. */
  readonly select?: readonly TestId[] | string;
  /** Runs in place of the file's own text, which is left alone. Such a run keeps no log. */
  readonly text?: string;
  /** For a dry run: a script that each of its Pythons runs first. */
  readonly plugin?: JobOptions["plugin"];
  /** What the caller knows already, for the report. */
  readonly warnings?: readonly Localized[];
  /** The torch_npu checkout, for a file that is in none. */
  readonly checkout?: string;
  /** The run waits for this debugger before it starts. */
  readonly debug?: JobOptions["debug"];
  /** In seconds, in place of the environment's. */
  readonly timeout?: number;
  /** Ends the process tree; the report's verdict is then `cancelled`. */
  readonly signal?: AbortSignal;
}

export interface RunReport extends TableRow {
  readonly results: readonly TestResult[];
  /** Undefined for a dry run, and for one that did not start. */
  readonly host?: Host;
  /** What ended Python outside a test's verdict, such as an import error or a signal. */
  readonly crash: (Failure & Partial<Pick<ReportedCrash, "missing" | "conftest">>) | undefined;
  readonly warnings: readonly Localized[];
  /** The kept log's path. A dry run, and one that was cancelled or could not start, leaves the last one alone. */
  readonly log: string | undefined;
}

/** The named environments or, with no names, all. Where none is configured, the configured Python on this machine is `local`. */
export function environmentsOf(config: Config, names: readonly string[] = []): NamedEnvironment[] {
  const configured = Object.entries(config.environments).map(([name, each]) => ({ ...each, name }));
  const local = { name: "local", python: config.python ?? "python", sshOptions: [], env: {}, paths: {} };
  const all = configured.length > 0 ? configured : [local];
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

export function blankReport({
  name,
  release,
  dryRun = false,
}: Pick<NamedEnvironment, "name" | "release" | "dryRun">): Omit<RunReport, keyof Judgement> {
  return { environment: name, release, dryRun, results: [], crash: undefined, warnings: [], log: undefined };
}

/** Runs a saved file, which executes the user's code. The parser must be loaded. Throws only if the file is unreadable. */
export async function runTests(
  file: string,
  environment: NamedEnvironment,
  options: RunOptions = {},
): Promise<RunReport> {
  const absolute = path.resolve(file);
  const { text, encoding } = options.text === undefined ? readSource(absolute) : { text: options.text, encoding: "" };
  const subject = subjectOf(absolute, text, [environment]);
  const locator = new ResultLocator(text, subject.classes);
  let job = jobFor(subject, environment, options);
  if (options.signal?.aborted) return { ...blankReport(environment), ...cancelled };

  const seconds = options.timeout ?? environment.timeout;
  const deadline =
    seconds === undefined ? undefined : AbortSignal.timeout(Math.min(Math.ceil(seconds * 1000), 2 ** 31 - 1));
  const signal = AbortSignal.any([options.signal, deadline].filter((each) => each !== undefined));
  const startedAt = new Date().toISOString();
  const warnings = [...(options.warnings ?? []), ...variableWarnings(environment)];
  let run = await attempt(environment, job, locator, signal, options);
  if (run.end.marks.has("no-file") && needsFiles(environment) && !signal.aborted) {
    job = jobFor(subject, environment, { ...options, shipment: shipmentOf(absolute) });
    run = await attempt(environment, job, locator, signal, options);
  }
  const { end, output, progress } = run;
  const exitCode = Number(end.marks.get("exit"));
  const fault = progress.crash?.failure ?? (exitCode > 128 ? fatalErrorIn(output, path.basename(file)) : undefined);
  const judgement =
    (options.signal?.aborted ? cancelled : undefined) ??
    (deadline?.aborted && !(exitCode < 128) ? timedOut(seconds) : undefined) ??
    mishapOf(end, environment, absolute, output) ??
    lackOf(run, environment) ??
    judge(exitCode, progress, run.results, fault?.message);
  if (job.sent && ["failed", "crashed"].includes(judgement.verdict)) warnings.push(onlyImportsSent);
  const cause = fault ?? { message: judgement.detail.en, traceback: "", lines: [] };
  const cutShort = judgement === cancelled ? [] : progress.unfinished().map((test) => locator.endedBy(test, cause));
  const results = [...run.results, ...cutShort];
  const { missing, conftest } = progress.crash ?? {};
  const crash =
    fault && judgement.verdict !== "not-modelled" ? { ...locator.failureOf(fault), missing, conftest } : undefined;
  const report = { ...blankReport(environment), ...judgement, results, crash, warnings };
  const isKept = !environment.dryRun && options.text === undefined;
  if (!isKept || judgement === cancelled || judgement.verdict === "unavailable") return report;

  const observation = observationOf(progress.seen);
  const { host } = observation;
  const observed = { ...report, host, release: releaseOf(host) ?? environment.release };
  if (progress.count("end") > 0) warnings.push(...hostWarnings(host, environment.release));
  const command = join([path.posix.basename(environment.python), ...job.command]);
  const record = recorded({
    file: absolute,
    job,
    observation,
    results,
    checkout: checkoutAround(absolute) ?? options.checkout,
    configured: privateNamesOf(environment),
    said: [command, judgement.detail.zh, output].join("\n"),
  });
  const sha256 = /^[\da-f]{64}/.exec(end.marks.get("started") ?? "")?.[0];
  if (sha256 !== undefined && sha256 !== hashOf(encode(text, encoding))) warnings.push(otherCopy(path.basename(file)));
  for (const [name, hash] of Object.entries(record.files)) {
    if ((hashOfFile(path.join(rootOf(absolute), name)) ?? hash) !== hash) warnings.push(otherCopy(name));
  }
  const kept = { environment: environment.name, sha256, command, startedAt, ...judgement, ...record, output };
  try {
    return { ...observed, log: await keepLog(absolute, kept, job.isWhole) };
  } catch (error) {
    return { ...observed, warnings: [...warnings, causeOf(error)] };
  }
}

/** With `paths`, a file that is not there is a mistake in them, or one that the user has yet to copy. */
function needsFiles({ ssh, docker, paths }: Environment): boolean {
  return (ssh ?? docker) !== undefined && Object.keys(paths).length === 0;
}

const onlyImportsSent = say(
  "The file was not there, so it ran in a temporary folder with only the project's files that it imports. If it needs others, copy the project and set `paths`.",
  "该环境中没有此文件，因此它在临时文件夹中运行，其中只有它导入的项目文件。如果还需要其他文件，请复制项目并设置 `paths`。",
);

/** The program ran to its end, and no reporter was in it: a wrapper script dropped PYTHONPATH. */
function wasUnheard({ end, progress }: Attempt): boolean {
  return (
    end.marks.has("started") &&
    Number(end.marks.get("exit")) < 128 &&
    progress.count("ready") + progress.count("begin") === 0
  );
}

/** What the environment lacks, which only Python could tell. */
function lackOf(run: Attempt, { python, runner }: Environment): Judgement | undefined {
  if (wasUnheard(run)) {
    const code = run.end.marks.get("exit");
    const detail = say(
      `${python} exited with code ${code} and never loaded npukit's reporter. A wrapper script must run Python on its arguments, without -E, -I or -S, and keep PYTHONPATH: write PYTHONPATH="/your/folder:$PYTHONPATH".`,
      `${python} 以退出码 ${code} 结束，且没有加载 npukit 的报告程序。包装脚本必须把参数传给 Python，不能使用 -E、-I 或 -S，并且要保留 PYTHONPATH：请写成 PYTHONPATH="/你的目录:$PYTHONPATH"。`,
    );
    return { verdict: "unavailable", detail };
  }
  if (run.progress.count("no-pytest") === 0) return undefined;
  const command = join([python, "-m", "pip", "install", "pytest"]);
  const detail = say(`pytest is not installed. Install it with: ${command}`, `未安装 pytest。安装命令：${command}`);
  if (runner === "pytest") return { verdict: "unavailable", detail };
  return {
    verdict: "nothing-ran",
    detail: say(`the file does not call run_tests(), and ${detail.en}`, `文件没有调用 run_tests()，且${detail.zh}`),
  };
}

function otherCopy(name: string): Localized {
  return say(
    `The ${name} that ran there differs from the one here. Copy it over, and run again.`,
    `该环境中运行的 ${name} 与本地文件不同。请同步文件后重新运行。`,
  );
}

function timedOut(seconds: number | undefined): Judgement {
  return { verdict: "timed-out", detail: say(`ended after ${seconds} s`, `${seconds} 秒后被终止`) };
}
