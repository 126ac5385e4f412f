import type { Migration } from "../../features/migrate/migrate";
import { proofLine, type TestVerdict } from "../../features/migrate/verdicts";
import type { VerifiedMigration } from "../../features/migrate/verify";
import { type Localized, say, sentences } from "../../text/localized";
import { displayPath } from "../../workspace/files/paths";
import type { DiskFile } from "../../workspace/files/read";
import { replaceSource } from "../../workspace/files/write";
import { printDiff } from "../diff";
import type { Terminal } from "../terminal";
import { printable } from "./frame";
import { type Place, Places } from "./places";
import { plural } from "./summary";
import { locationOf } from "./text";

/** One element of the array that `--format json` prints. */
interface JsonMigration {
  readonly file: string;
  readonly changed: boolean;
  readonly reason?: string | undefined;
  readonly test?: string;
  readonly way?: string | undefined;
  readonly leftovers: readonly (Place & { readonly rule: string; readonly message: string })[];
  readonly runs?: number | undefined;
  readonly tests?: readonly { readonly name: string; readonly verdict: TestVerdict["verdict"] }[] | undefined;
}

/** Writes or prints each file's migration, and at the end lists what is left. */
export class MigrationOutput {
  readonly records: JsonMigration[] = [];
  private readonly leftovers: string[] = [];

  constructor(
    private readonly options: { readonly diff?: boolean; readonly format: string },
    private readonly terminal: Terminal,
  ) {}

  readonly tell = (message: Localized): void => this.terminal.err(`${printable(message[this.terminal.language])}\n`);

  async add(
    file: DiskFile,
    result: Migration & Partial<VerifiedMigration>,
    more?: Partial<JsonMigration>,
  ): Promise<void> {
    const { language, colors } = this.terminal;
    const changed = result.text !== file.text;
    if (changed && this.options.diff) printDiff(file, result.text, this.terminal);
    else if (changed) await replaceSource(file, result.text);
    const places = new Places(result.text);
    const leftovers = result.leftovers.map((each) => ({
      ...places.of(each),
      rule: each.rule,
      message: each.reason[language],
    }));
    const tests = result.tests?.map(({ name, verdict }) => ({ name, verdict }));
    const reason = result.reason?.[language];
    this.records.push({ file: displayPath(file.path), changed, reason, leftovers, runs: result.runs, tests, ...more });
    for (const each of leftovers)
      this.leftovers.push(
        `${colors.bold(locationOf(file.path, each))}: ${colors.yellow(`[${each.rule}]`)} ${printable(each.message)}\n`,
      );
  }

  close(total: number): void {
    const { records, leftovers, terminal } = this;
    const { diff = false, format } = this.options;
    // A diff must be all that stdout holds.
    const list = diff ? terminal.err : terminal.out;
    if (format === "json") terminal.out(`${JSON.stringify(records, undefined, 2)}\n`);
    else if (leftovers.length > 0)
      list(`${say("Left to do by hand:", "需要手动处理：")[terminal.language]}\n${leftovers.join("")}`);
    const tests = records.flatMap((record) => record.tests ?? []);
    if (tests.length > 0) this.tell(proofLine(tests));
    if (total > 0)
      this.tell(closingLine(records.filter(({ changed }) => changed).length, total, leftovers.length, diff));
  }
}

function closingLine(changed: number, total: number, left: number, diff: boolean): Localized {
  return sentences(
    diff
      ? say(`Would change ${changed} of ${plural(total, "file")}.`, `将修改 ${total} 个文件中的 ${changed} 个。`)
      : say(`Changed ${changed} of ${plural(total, "file")}.`, `已修改 ${total} 个文件中的 ${changed} 个。`),
    left > 0 ? say(`${plural(left, "place")} left to do by hand.`, `还有 ${left} 处需要手动处理。`) : undefined,
  );
}
