// Replays torch_npu's own history: for each small commit that adds an API to the support tables, or ticks one, writes
// that entry on the commit's parent and compares it with what was merged. Usage: tsx scripts/replay-support.ts CLONE SINCE
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { anyHardware } from "../server/src/facts/support";
import { readTablePage, type TableEntry } from "../server/src/features/api/table-page";
import { supportAdditions, tableHardware } from "../server/src/features/support/io/add";
import { groupedBy } from "../server/src/text/grouping";
import { UserError } from "../server/src/text/localized";
import { defaultConfig } from "../server/src/workspace/config/config";
import { contentAt, gitBytes, gitLines } from "../server/src/workspace/git";

interface Merged extends TableEntry {
  readonly file: string;
  readonly release: string;
  readonly isNewPage: boolean;
}

const [root = ".", since = ""] = process.argv.slice(2);
const folders = ["docs/zh/api/native_api", "docs/zh/native_apis"];
/** A commit that adds or ticks more in one release is a reorganisation, and no contributor's task. */
const mostEntries = 20;

const tickedIn = ({ entry: { hardware } }: TableEntry): string[] =>
  tableHardware().filter((each) => hardware[each] ?? hardware[anyHardware]);

function mergedIn(commit: string): Merged[] {
  const files = gitLines(root, ["diff-tree", "-r", "--name-only", "--no-commit-id", commit, "--", ...folders]);
  if (files.length > 30) return [];
  const merged = files.flatMap((file) => {
    const release = /pytorch_([\d-]+)\//.exec(file)?.[1]?.replaceAll("-", ".");
    const [before = [], after = []] = [`${commit}^`, commit].map(
      (each) => readTablePage(path.basename(file), contentAt(root, each, file)?.toString() ?? "").entries,
    );
    const isGain = (entry: TableEntry): boolean =>
      tickedIn(entry).some((each) => !before.some((old) => old.name === entry.name && tickedIn(old).includes(each)));
    return release
      ? after.filter(isGain).map((entry) => ({ ...entry, file, release, isNewPage: before.length === 0 }))
      : [];
  });
  return [...groupedBy(merged, ({ release }) => release).values()].some((each) => each.length > mostEntries)
    ? []
    : merged;
}

/** As its author would ask: with the hardware and the release of the merged entry. */
async function replay(checkout: string, merged: Merged): Promise<string[]> {
  const options = { hardware: tickedIn(merged), releases: [merged.release] };
  try {
    const { results, edits } = await supportAdditions([merged.name], checkout, defaultConfig, options);
    const [{ outcome = "", page = "", name = "" } = {}] = results;
    const [edit] = edits;
    if (!edit) return [`not written: ${outcome}`];
    if (page !== path.join(checkout, merged.file))
      return [merged.isNewPage ? "the commit made a page" : "another page"];
    const [before = [], after = []] = [edit.file.text, edit.text].map((text) => readTablePage("", text).entries);
    const ours =
      after.find((each) => each.name === name) ??
      after.find((each, at) => `${tickedIn(each)}` !== `${tickedIn(before[at] ?? each)}`);
    if (!ours || `${tickedIn(ours)}` !== `${tickedIn(merged)}`) return ["another verdict"];
    const pageOf = (text: string, { line }: TableEntry): string | undefined =>
      /pytorch\.org\/docs\/[^/]+\/([^#)]+)/.exec(
        text
          .split("\n")
          .slice(line, line + 5)
          .join(),
      )?.[1];
    const theirs = pageOf(contentAt(root, path.basename(checkout), merged.file)?.toString() ?? "", merged);
    const link = theirs === pageOf(edit.text, ours) ? "the same" : "another";
    return [
      "same page and verdict",
      ...(theirs && outcome === "added" ? [`(of the new ones with a link, to ${link} page)`] : []),
      ...(merged.note && merged.note !== "-" && outcome === "added" ? ["(the merged one has a note too)"] : []),
    ];
  } catch (error) {
    if (error instanceof UserError) return [`refused: ${error.message.replace(/^\S+ (\w+ \w+).*/, "$1")}`];
    throw error;
  }
}

async function main(): Promise<void> {
  const scratch = mkdtempSync(path.join(tmpdir(), "npukit-"));
  const outcomes: string[] = [];
  let [commits, entries] = [0, 0];
  for (const commit of gitLines(root, [
    "log",
    "--remotes",
    "--no-merges",
    `--since=${since}`,
    "--format=%H",
    "--",
    ...folders,
  ])) {
    const all = mergedIn(commit);
    if (all.length === 0) continue;
    const checkout = path.join(scratch, commit);
    mkdirSync(checkout);
    const present = gitLines(root, ["ls-tree", "--name-only", `${commit}^`, "--", ...folders]);
    execFileSync("tar", ["-xC", checkout], { input: gitBytes(root, ["archive", `${commit}^`, ...present]) });
    for (const merged of all) {
      const said = await replay(checkout, merged);
      outcomes.push(...said);
      if (said[0] !== "same page and verdict") console.log(commit.slice(0, 9), merged.release, merged.name, said[0]);
    }
    [commits, entries] = [commits + 1, entries + all.length];
    rmSync(checkout, { recursive: true });
  }
  rmSync(scratch, { recursive: true });
  console.log(`${commits} commits, ${entries} entries`);
  for (const [outcome, all] of groupedBy(outcomes.sort(), String)) console.log(`${all.length}\t${outcome}`);
}

void main();
