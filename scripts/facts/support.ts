import { isDeepStrictEqual } from "node:util";
import type { SupportEntry, SupportTables } from "../../server/src/facts/support";
import { type CheckoutRelease, tablesFolder, tablesIn } from "../../server/src/features/api/io/checkout";
import { ownEntry, type TableEntry } from "../../server/src/features/api/table-page";

const repository = "https://gitcode.com/Ascend/pytorch";
const credit = "Facts extracted from the native API support lists of Ascend/pytorch, by Huawei, under CC BY 4.0.";

/** One line that accounts for every entry of a release. Throws if one could not be read. */
function account({ release, pages }: CheckoutRelease): string {
  const unreadable = [...pages].flatMap(([name, page]) => page.unreadable.map((line) => `${name}: ${line}`));
  if (unreadable.length > 0) throw new Error(`Cannot read these entries of ${release}:\n${unreadable.join("\n")}`);
  const entries = [...pages.values()].flatMap((page) => page.entries);
  const headings = [...pages.values()].flatMap((page) => page.headingsOnly);
  const repeats = entries.length - new Set(entries.map(({ name }) => name)).size;
  return `${release}: ${entries.length} entries, ${repeats} of them repeats; ${headings.length} headings with no table`;
}

function entriesOf({ pages }: CheckoutRelease): TableEntry[] {
  const byName = new Map<string, TableEntry[]>();
  for (const each of [...pages.values()].flatMap((page) => page.entries)) {
    byName.set(each.name, [...(byName.get(each.name) ?? []), each]);
  }
  return [...byName.values()].flatMap((entries) => ownEntry(entries) ?? []);
}

export function supportTables(checkout: string, commit: string, log: (line: string) => void): SupportTables {
  const tables = tablesIn(checkout);
  if (tables.length === 0) throw new Error(`${checkout} has no support tables; they are on torch_npu's master branch`);
  const apis: Record<string, (SupportEntry & { releases: string[] })[]> = {};
  for (const table of tables) {
    log(account(table));
    for (const { name, entry } of entriesOf(table)) {
      const known = apis[name] ?? [];
      const same = known.find(({ releases: _, ...other }) => isDeepStrictEqual(other, entry));
      if (same) same.releases.push(table.release);
      else apis[name] = [...known, { releases: [table.release], ...entry }];
    }
  }
  return {
    format: 1,
    source: { repository, commit, folder: tablesFolder, credit },
    releases: tables.map(({ release }) => release),
    apis,
  };
}
