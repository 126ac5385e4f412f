// Replays torch_npu's own history: ports each test change that went to several branches, and compares the result with
// what was merged. Usage: tsx scripts/replay-ports.ts CLONE SINCE BRANCH...   It adds unreferenced objects to CLONE.
import { portCommits } from "../server/src/features/port/io/commits";
import { sideAt } from "../server/src/features/port/io/sides";
import { groupedBy } from "../server/src/text/grouping";
import { git, gitLines } from "../server/src/workspace/git";

interface Merged {
  readonly branch: string;
  readonly commit: string;
  readonly title: string;
}

const [root = ".", since = "", ...branches] = process.argv.slice(2);

/** Patches are left out: replaying them takes a clone of PyTorch too. */
function testChangesOn(branch: string): Merged[] {
  return git(root, ["log", "--first-parent", `--since=${since}`, "--name-only", "--format=%x00%H %s", branch, "--"])
    .split("\0")
    .flatMap((record) => {
      const [head = "", ...files] = record.split("\n").filter(Boolean);
      const isTestChange = files.length > 0 && files.every((file) => file.startsWith("test/"));
      return isTestChange ? [{ branch, commit: head.slice(0, 40), title: head.slice(41) }] : [];
    });
}

/** The files, and the lines that go and come, wherever they stand. */
function essenceOf({ commit }: Merged): string {
  return gitLines(root, ["diff-tree", "-p", "-U0", "--no-commit-id", commit])
    .filter((line) => /^[-+]/.test(line))
    .join("\n");
}

async function replay(from: Merged, to: Merged): Promise<string> {
  const parent = ({ commit }: Merged): string => git(root, ["rev-parse", `${commit}^`]);
  const [source, target] = [sideAt(root, parent(from), from.branch), sideAt(root, parent(to), to.branch)];
  const ported = await portCommits({ root, source, target, tip: from.commit, upstream: undefined, withheld: [] });
  if (!("commit" in ported)) return "conflict";
  return git(root, ["diff-tree", "-r", ported.commit, to.commit]) === "" ? "equal" : "merged, but different";
}

async function main(): Promise<void> {
  const withoutRelease = ({ title }: Merged): string => title.replace(/master|v?2(\.\d+)+|[^\p{L}\p{N}]/gu, "");
  const changes = [...groupedBy(branches.flatMap(testChangesOn), withoutRelease).values()].filter(
    (each) => each.length > 1 && new Set(each.map(({ branch }) => branch)).size === each.length,
  );
  const outcomes: string[] = [];
  for (const [from, ...others] of changes) {
    for (const to of others) {
      const outcome = `${essenceOf(from) === essenceOf(to) ? "same" : "another"} change: ${await replay(from, to)}`;
      outcomes.push(outcome);
      if (outcome !== "same change: equal") console.log(from.commit.slice(0, 9), to.commit.slice(0, 9), outcome);
    }
  }
  console.log(`${changes.length} changes, ${outcomes.length} ports`);
  for (const [outcome, all] of groupedBy(outcomes.sort(), String)) console.log(`${all.length}\t${outcome}`);
}

void main();
