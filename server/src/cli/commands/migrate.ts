import { isPatch, settingsOf } from "../../features/check/io/check";
import { type Migration, migrate as migrateText } from "../../features/migrate/migrate";
import { helpersFirst } from "../../features/migrate/order";
import { noSuchTest, testsCalled } from "../../features/migrate/scope";
import { maxRuns, proofLine, type TestVerdict } from "../../features/migrate/verdicts";
import type { VerifiedMigration } from "../../features/migrate/verify";
import { parseModule } from "../../syntax/module";
import { type Localized, say, sentences, UserError } from "../../text/localized";
import { sourceAt } from "../../workspace/files/neighbours";
import { displayPath } from "../../workspace/files/paths";
import { readSource } from "../../workspace/files/read";
import { diskForOnePass } from "../../workspace/files/tree";
import { replaceSource } from "../../workspace/files/write";
import { printDiff } from "../diff";
import { printable } from "../report/frame";
import { type Place, Places } from "../report/places";
import { plural } from "../report/summary";
import { locationOf } from "../report/text";
import { forEachFile, targetsOf } from "../targets";
import type { Terminal } from "../terminal";

export interface MigrateOptions {
  readonly strategy: "explicit" | "transfer";
  readonly moveTensors?: boolean;
  readonly diff?: boolean;
  readonly test?: string;
  readonly verify?: boolean;
  readonly python?: string;
  readonly format: "text" | "json";
}

/** One element of the array that `--format json` prints. */
interface JsonMigration {
  readonly file: string;
  readonly changed: boolean;
  readonly reason?: string | undefined;
  readonly leftovers: readonly (Place & { readonly rule: string; readonly message: string })[];
  readonly runs?: number | undefined;
  readonly tests?: readonly { readonly name: string; readonly verdict: TestVerdict["verdict"] }[] | undefined;
}

function refuseConflicts({ diff, format, python, verify }: MigrateOptions): void {
  if (diff && format === "json")
    throw new UserError(
      say(
        "--diff and --format json both need stdout: choose one",
        "--diff 与 --format json 都要使用标准输出，请只选其一",
      ),
    );
  if (python !== undefined && !verify)
    throw new UserError(say("--python needs --verify", "--python 需要与 --verify 一起使用"));
}

export async function migrate(paths: readonly string[], options: MigrateOptions, terminal: Terminal): Promise<number> {
  const { strategy, moveTensors = false, diff = false } = options;
  const { language, colors } = terminal;
  refuseConflicts(options);
  const patch = paths.find(isPatch);
  if (patch !== undefined) {
    throw new UserError(
      say(
        `${patch} is a patch: put it on its file with "npukit patch apply", and migrate that`,
        `${patch} 是补丁：请先用“npukit patch apply”把它应用到对应文件，再迁移该文件`,
      ),
    );
  }
  const targets = (await targetsOf(paths, {})).filter((target) => !isPatch(target.path));
  const records: JsonMigration[] = [];
  const leftovers: string[] = [];
  // A diff writes nothing, yet each file must see its helpers as migrated.
  const unwritten = new Map<string, string>();
  const disk = diskForOnePass({ writes: true });
  const tree = { ...disk, textOf: (file: string): string | undefined => unwritten.get(file) ?? disk.textOf(file) };
  const tell = (message: Localized): void => terminal.err(`${message[language]}\n`);
  const interrupt = new AbortController();
  const cancel = (): void => interrupt.abort();
  if (options.verify) process.once("SIGINT", cancel).once("SIGTERM", cancel);

  const failures = await forEachFile(helpersFirst(targets, tree), terminal, async ({ path, config }) => {
    if (interrupt.signal.aborted) return;
    const file = readSource(path);
    const settings = await settingsOf(config);
    const only = options.test === undefined ? undefined : testsCalled(parseModule(file.text), options.test);
    if (only?.length === 0) return;
    const [source, how] = [sourceAt(path, file.text, tree), { strategy, moveTensors, only }];
    const result: Migration & Partial<VerifiedMigration> = options.verify
      ? await (await import("../../features/migrate/io/verify")).verifyOnStandin(
          path,
          source,
          { config, settings },
          how,
          {
            python: options.python,
            signal: interrupt.signal,
            onProgress: tell,
            onRun: (count: number) => tell(runLine(printable(displayPath(path)), count)),
          },
        )
      : migrateText(source, settings, how);
    const changed = result.text !== file.text;
    if (changed && diff) {
      printDiff(file, result.text, terminal);
      unwritten.set(path, result.text);
    } else if (changed) await replaceSource(file, result.text);
    if (result.reason) terminal.err(`${printable(`${displayPath(path)}: ${result.reason[language]}`)}\n`);
    const places = new Places(result.text);
    const left = result.leftovers.map((each) => ({
      ...places.of(each),
      rule: each.rule,
      message: each.reason[language],
    }));
    const tests = result.tests?.map(({ name, verdict }) => ({ name, verdict }));
    records.push({
      file: displayPath(path),
      changed,
      reason: result.reason?.[language],
      leftovers: left,
      runs: result.runs,
      tests,
    });
    for (const each of left)
      leftovers.push(
        `${colors.bold(locationOf(path, each))}: ${colors.yellow(`[${each.rule}]`)} ${printable(each.message)}\n`,
      );
  });
  process.off("SIGINT", cancel).off("SIGTERM", cancel);
  if (options.test !== undefined && records.length + failures.length === 0) throw noSuchTest(options.test);

  // A diff must be all that stdout holds.
  const list = diff ? terminal.err : terminal.out;
  if (options.format === "json") terminal.out(`${JSON.stringify(records, undefined, 2)}\n`);
  else if (leftovers.length > 0)
    list(`${say("Left to do by hand:", "需要手动处理：")[language]}\n${leftovers.join("")}`);
  const changed = records.filter((record) => record.changed).length;
  const tests = records.flatMap((record) => record.tests ?? []);
  if (tests.length > 0) tell(proofLine(tests));
  tell(closingLine(changed, targets.length, leftovers.length, diff));
  return failures.length > 0 || interrupt.signal.aborted ? 2 : 0;
}

function runLine(file: string, count: number): Localized {
  return say(
    `${file}: dry run ${count} of at most ${maxRuns}`,
    `${file}：第 ${count} 次模拟运行（最多 ${maxRuns} 次）`,
  );
}

function closingLine(changed: number, total: number, left: number, diff: boolean): Localized {
  return sentences(
    diff
      ? say(`Would change ${changed} of ${plural(total, "file")}.`, `将修改 ${total} 个文件中的 ${changed} 个。`)
      : say(`Changed ${changed} of ${plural(total, "file")}.`, `已修改 ${total} 个文件中的 ${changed} 个。`),
    left > 0 ? say(`${plural(left, "place")} left to do by hand.`, `还有 ${left} 处需要手动处理。`) : undefined,
  );
}
