import { isPatch, settingsOf } from "../../features/check/io/check";
import { migrate as migrateText } from "../../features/migrate/migrate";
import { type Localized, say, sentences, UserError } from "../../text/localized";
import { sourceAt } from "../../workspace/files/neighbours";
import { readSource } from "../../workspace/files/read";
import { diskForOnePass } from "../../workspace/files/tree";
import { replaceSource } from "../../workspace/files/write";
import { printDiff } from "../diff";
import { printable } from "../report/frame";
import { Places } from "../report/places";
import { plural } from "../report/summary";
import { locationOf } from "../report/text";
import { forEachFile, targetsOf } from "../targets";
import type { Terminal } from "../terminal";

export interface MigrateOptions {
  readonly strategy: "explicit" | "transfer";
  readonly moveTensors?: boolean;
  readonly diff?: boolean;
}

export async function migrate(paths: readonly string[], options: MigrateOptions, terminal: Terminal): Promise<number> {
  const { strategy, moveTensors = false, diff = false } = options;
  const { language, colors } = terminal;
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
  const leftovers: string[] = [];
  const tree = diskForOnePass();
  let changed = 0;

  const failures = await forEachFile(targets, terminal, async ({ path, config }) => {
    const file = readSource(path);
    const result = migrateText(sourceAt(path, file.text, tree), await settingsOf(config), { strategy, moveTensors });
    if (result.text !== file.text) {
      if (diff) printDiff(file, result.text, terminal);
      else await replaceSource(file, result.text);
      changed++;
    }
    const places = new Places(result.text);
    for (const each of result.leftovers) {
      const location = colors.bold(locationOf(path, places.of(each)));
      leftovers.push(`${location}: ${colors.yellow(`[${each.rule}]`)} ${printable(each.reason[language])}\n`);
    }
  });

  // A diff must be all that stdout holds.
  const list = diff ? terminal.err : terminal.out;
  if (leftovers.length > 0) list(`${say("Left to do by hand:", "需要手动处理：")[language]}\n${leftovers.join("")}`);
  terminal.err(`${closingLine(changed, targets.length, leftovers.length, diff)[language]}\n`);
  return failures.length > 0 ? 2 : 0;
}

function closingLine(changed: number, total: number, left: number, diff: boolean): Localized {
  return sentences(
    diff
      ? say(`Would change ${changed} of ${plural(total, "file")}.`, `将修改 ${total} 个文件中的 ${changed} 个。`)
      : say(`Changed ${changed} of ${plural(total, "file")}.`, `已修改 ${total} 个文件中的 ${changed} 个。`),
    left > 0 ? say(`${plural(left, "place")} left to do by hand.`, `还有 ${left} 处需要手动处理。`) : undefined,
  );
}
