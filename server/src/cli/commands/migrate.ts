import { isPatch, settingsOf } from "../../features/check/io/check";
import { migrate as migrateText } from "../../features/migrate/migrate";
import { helpersFirst } from "../../features/migrate/order";
import { noSuchTest, testsCalled } from "../../features/migrate/scope";
import { maxRuns } from "../../features/migrate/verdicts";
import { parseModule } from "../../syntax/module";
import { type Localized, say, UserError } from "../../text/localized";
import { sourceAt } from "../../workspace/files/neighbours";
import { displayPath } from "../../workspace/files/paths";
import { readSource } from "../../workspace/files/read";
import { diskForOnePass } from "../../workspace/files/tree";
import { MigrationOutput } from "../report/migration";
import { forEachFile, targetsOf } from "../targets";
import type { Terminal } from "../terminal";

export interface MigrateOptions {
  readonly api?: string;
  readonly strategy?: "explicit" | "transfer";
  readonly moveTensors?: boolean;
  readonly diff?: boolean;
  readonly test?: string;
  readonly verify?: boolean;
  readonly python?: string;
  readonly format: "text" | "json";
}

function refuseConflicts(paths: readonly string[], options: MigrateOptions): void {
  const { diff, format, python, verify, api } = options;
  if (diff && format === "json")
    throw new UserError(
      say(
        "--diff and --format json both need stdout: choose one",
        "--diff 与 --format json 都要使用标准输出，请只选其一",
      ),
    );
  if (python !== undefined && !verify)
    throw new UserError(say("--python needs --verify", "--python 需要与 --verify 一起使用"));
  if (api !== undefined && paths.length > 1)
    throw new UserError(say("--api takes one file or one checkout", "--api 只接受一个文件或一个源码目录"));
  if (api !== undefined && (options.strategy || options.moveTensors))
    throw new UserError(
      say(
        "--api chooses the way itself: leave out --strategy and --move-tensors",
        "--api 会自行选择改法，请去掉 --strategy 和 --move-tensors",
      ),
    );
  const patch = paths.find(isPatch);
  if (patch !== undefined)
    throw new UserError(
      say(
        `${patch} is a patch: put it on its file with "npukit patch apply", and migrate that`,
        `${patch} 是补丁：请先用“npukit patch apply”把它应用到对应文件，再迁移该文件`,
      ),
    );
}

export async function migrate(paths: readonly string[], options: MigrateOptions, terminal: Terminal): Promise<number> {
  refuseConflicts(paths, options);
  const interrupt = new AbortController();
  const cancel = (): void => interrupt.abort();
  if (options.verify) process.once("SIGINT", cancel).once("SIGTERM", cancel);
  try {
    const run = options.api === undefined ? migrateFiles : adaptTest;
    return await run(paths, options, terminal, interrupt.signal);
  } finally {
    process.off("SIGINT", cancel).off("SIGTERM", cancel);
  }
}

async function migrateFiles(
  paths: readonly string[],
  options: MigrateOptions,
  terminal: Terminal,
  signal: AbortSignal,
): Promise<number> {
  const { strategy = "explicit", moveTensors = false, python } = options;
  const output = new MigrationOutput(options, terminal);
  const { tell } = output;
  const targets = (await targetsOf(paths, {})).filter((target) => !isPatch(target.path));
  // A diff writes nothing, yet each file must see its helpers as migrated.
  const unwritten = new Map<string, string>();
  const disk = diskForOnePass({ writes: true });
  const tree = { ...disk, textOf: (file: string): string | undefined => unwritten.get(file) ?? disk.textOf(file) };

  const failures = await forEachFile(helpersFirst(targets, tree), terminal, async ({ path, config }) => {
    if (signal.aborted) return;
    const file = readSource(path);
    const settings = await settingsOf(config);
    const only = options.test === undefined ? undefined : testsCalled(parseModule(file.text), options.test);
    if (only?.length === 0) return;
    const [source, how] = [sourceAt(path, file.text, tree), { strategy, moveTensors, only }];
    const name = displayPath(path);
    const running = { python, signal, onProgress: tell, onRun: (count: number): void => tell(runLine(name, count)) };
    const result = options.verify
      ? await (await import("../../features/migrate/io/verify")).verifyOnStandin(
          path,
          source,
          { config, settings },
          how,
          running,
        )
      : migrateText(source, settings, how);
    await output.add(file, result);
    if (options.diff && result.text !== file.text) unwritten.set(path, result.text);
    const isIdle = targets.length === 1 && result.text === file.text && result.leftovers.length === 0 && !moveTensors;
    const reason = result.reason ?? (isIdle ? hasNoCuda : undefined);
    if (reason) tell(say(`${name}: ${reason.en}`, `${name}：${reason.zh}`));
  });
  if (options.test !== undefined && output.records.length + failures.length === 0) throw noSuchTest(options.test);
  output.close(targets.length);
  return failures.length > 0 || signal.aborted ? 2 : 0;
}

const hasNoCuda = say(
  "there is no CUDA to rewrite. For tests on the CPU, use --api NAME or --move-tensors.",
  "没有需要改写的 CUDA。对于 CPU 上的测试，请使用 --api NAME 或 --move-tensors。",
);

async function adaptTest(
  [root = "."]: readonly string[],
  options: MigrateOptions,
  terminal: Terminal,
  signal: AbortSignal,
): Promise<number> {
  const { api = "", test, python } = options;
  const output = new MigrationOutput(options, terminal);
  const { tell } = output;
  const onRun = (count: number): void => tell(say(`Dry run ${count}`, `第 ${count} 次模拟运行`));
  const { summary, runs, chosen } = await (await import("../../features/migrate/io/adapt")).adaptTestOf(api, root, {
    test,
    verify: options.verify ? { python, signal, onProgress: tell, onRun } : undefined,
    search: { signal, onProgress: terminal.progress },
  });
  const name = displayPath(chosen?.source.path ?? root);
  const counted = options.verify ? { runs } : { tests: undefined };
  if (chosen) await output.add(chosen.source, chosen.migration, { test: chosen.test, way: chosen.way, ...counted });
  else output.records.push({ file: name, changed: false, reason: summary[terminal.language], leftovers: [] });
  tell(say(`${name}: ${summary.en}`, `${name}：${summary.zh}`));
  output.close(chosen?.way ? 1 : 0);
  return 0;
}

function runLine(file: string, count: number): Localized {
  return say(
    `${file}: dry run ${count} of at most ${maxRuns}`,
    `${file}：第 ${count} 次模拟运行（最多 ${maxRuns} 次）`,
  );
}
