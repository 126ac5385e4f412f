import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { join } from "shlex";
import { say, UserError } from "../../../text/localized";
import { remoteBranches } from "../../../workspace/branches";
import { orNothing } from "../../../workspace/files/tree";
import { askGit, commitOf, git, gitLines, runGit } from "../../../workspace/git";
import type { Outcome } from "../outcome";
import type { Target } from "./sides";

/** Remembers the last commit that a port put on a branch. A mark in its message would survive an amendment. */
const recordOf = (branch: string): string => `refs/npukit/ports/${branch}`;

/** Points a branch at a ported commit. Throws a UserError where that would lose or disturb someone's work. */
export function moveBranch(root: string, branch: string, commit: string, target: Target): Outcome {
  const ref = `refs/heads/${branch}`;
  const old = commitOf(root, ref);
  if (old !== undefined && old !== commit) assertOurs(root, branch, target);
  const input = `${old ? `update ${ref} ${commit} ${old}` : `create ${ref} ${commit}`}\nupdate ${recordOf(branch)} ${commit}\n`;
  git(root, ["update-ref", "--create-reflog", "-m", "npukit port", "--stdin"], { input });
  return old === undefined ? "created" : old === commit ? "unchanged" : "updated";
}

function assertOurs(root: string, branch: string, target: Target): void {
  const known = [target.commit, commitOf(root, recordOf(branch)) ?? target.commit];
  const foreign = gitLines(root, ["rev-list", "--abbrev-commit", `refs/heads/${branch}`, "--not", ...known, "--"]);
  if (foreign.length > 0) {
    const listed = foreign.slice(0, 3).join(", ") + (foreign.length > 3 ? ", …" : "");
    throw new UserError(
      say(
        `${branch} holds commits that npukit did not make (${listed}). Rename or delete it, and port again.`,
        `${branch} 含有并非 npukit 生成的提交（${listed}）。请重命名或删除该分支后再移植。`,
      ),
    );
  }
  if (isBusy(root, branch)) {
    throw new UserError(
      say(
        `${branch} is being rebased or bisected in a worktree. Finish that, and port again.`,
        `${branch} 正在某个工作树中变基或二分查找。请先完成该操作，再移植。`,
      ),
    );
  }
  const worktree = git(root, ["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]);
  if (worktree === "") return;
  throw new UserError(
    say(
      `${branch} is checked out in ${worktree}. Switch away from it there, and port again.`,
      `${branch} 已在 ${worktree} 中检出。请先在那里切换到其他分支，再移植。`,
    ),
  );
}

/** The files in which a worktree with a detached HEAD names the branches that it will come back to. */
const branchesInUse = ["rebase-merge/head-name", "rebase-merge/update-refs", "rebase-apply/head-name", "BISECT_START"];

function isBusy(root: string, branch: string): boolean {
  const common = path.resolve(root, git(root, ["rev-parse", "--git-common-dir"]));
  const linked = orNothing(() => readdirSync(path.join(common, "worktrees")))() ?? [];
  return [common, ...linked.map((name) => path.join(common, "worktrees", name))]
    .flatMap((folder) => branchesInUse.map((name) => path.join(folder, name)))
    .flatMap((file) => orNothing(() => readFileSync(file, "utf8").split("\n"))() ?? [])
    .some((line) => line === branch || line === `refs/heads/${branch}`);
}

/** It goes where the current branch goes or went: to the fork, as a rule, and not to the target's remote. */
export function pushCommand(root: string, current: string, branch: string, target: Target): string {
  const published = remoteBranches(root);
  const remote =
    askGit(root, ["config", `branch.${current}.pushRemote`]) ??
    askGit(root, ["config", "remote.pushDefault"]) ??
    (published.find(({ name }) => name === branch) ?? published.findLast(({ name }) => name === current))?.remote ??
    gitLines(root, ["remote"]).find((each) => each === "origin" && each !== target.remote) ??
    gitLines(root, ["remote"]).find((each) => each === "fork") ??
    target.remote;
  const pushed = published.find((each) => each.remote === remote && each.name === branch)?.commit;
  const force = pushed && replacesOwnWork(root, branch, pushed) ? [`--force-with-lease=${branch}:${pushed}`] : [];
  return join(["git", "push", ...force, remote, branch]);
}

/** Whether the pushed commit is gone from the branch, and was once on it. Over anyone else's, git must refuse the push. */
function replacesOwnWork(root: string, branch: string, pushed: string): boolean {
  const holds = (commit: string): boolean => runGit(root, ["merge-base", "--is-ancestor", pushed, commit]).status === 0;
  const ref = `refs/heads/${branch}`;
  return !holds(ref) && gitLines(root, ["rev-list", "--walk-reflogs", ref, "--"]).some(holds);
}
