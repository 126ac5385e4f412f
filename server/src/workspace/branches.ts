import { LRUCache } from "lru-cache";
import { compareReleases } from "../facts/support";
import { askGit, git, gitLines, lastSharedCommit } from "./git";

/** A branch of a remote, as it was when last fetched. */
export interface RemoteBranch {
  readonly remote: string;
  readonly name: string;
  readonly commit: string;
}

/** torch_npu's: `master`, `v2.7.1`, and the branch of a product release such as `v2.7.1-26.1.0`. */
export function isReleaseBranch(name: string): boolean {
  return /^(master|main|v\d+(\.\d+)+(-\d+\.[\w.]+)?)$/.test(name);
}

/** Undefined while HEAD is detached. */
export function currentBranch(root: string): string | undefined {
  return askGit(root, ["symbolic-ref", "--quiet", "HEAD"])?.replace("refs/heads/", "");
}

function ascendRemotes(root: string): string[] {
  return gitLines(root, ["remote"]).filter((remote) =>
    /[/:]ascend\/pytorch(\.git)?\/*$/i.test(askGit(root, ["config", `remote.${remote}.url`]) ?? ""),
  );
}

/** Those of Ascend's own repository come first, since a fork's release branches are often stale. */
export function remoteBranches(root: string, ...filter: string[]): RemoteBranch[] {
  const remotes = gitLines(root, ["remote"]).sort((a, b) => b.length - a.length);
  const official = ascendRemotes(root);
  const rank = ({ remote }: RemoteBranch): number =>
    [official.includes(remote), remote === "upstream", remote === "origin", true].indexOf(true);
  return gitLines(root, ["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", ...filter, "refs/remotes"])
    .map((line) => {
      const [commit = "", full = ""] = line.split(" ");
      const remote = remotes.find((each) => full.startsWith(`${each}/`)) ?? full.split("/")[0] ?? "";
      return { remote, name: full.slice(remote.length + 1), commit };
    })
    .filter(({ name }) => name !== "HEAD")
    .sort((a, b) => rank(a) - rank(b));
}

/** One for each name: master, then from the newest release down, then the branches of product releases. */
export function releaseBranches(root: string): RemoteBranch[] {
  const rank = ({ name }: RemoteBranch): number => (name.includes("-") ? 2 : name.startsWith("v") ? 1 : 0);
  return remoteBranches(root)
    .filter(({ name }, index, all) => isReleaseBranch(name) && all.findIndex((each) => each.name === name) === index)
    .sort((a, b) => rank(a) - rank(b) || compareReleases(b.name, a.name));
}

/** Ascend's branches, if git has fetched any: what is pushed to a fork is still the user's own. Otherwise, all. */
function publishedBranches(root: string, ...filter: string[]): RemoteBranch[] {
  const official = ascendRemotes(root);
  const isOfficial = ({ remote }: RemoteBranch): boolean => official.includes(remote);
  const branches = remoteBranches(root, ...filter);
  return remoteBranches(root).some(isOfficial) ? branches.filter(isOfficial) : branches;
}

/** Where HEAD's own work starts: the newest commit that a published release branch has or, failing that, any other. */
export function lastPublishedCommit(root: string): string | undefined {
  const all = publishedBranches(root);
  const current = currentBranch(root);
  // A pushed copy of a feature branch holds our own commits, so it comes last.
  const choices = [all.filter(({ name }) => isReleaseBranch(name)), all.filter(({ name }) => name !== current), all];
  for (const branches of choices.filter((each) => each.length > 0)) {
    const shared = lastSharedCommit(root, [...new Set(branches.map(({ commit }) => commit))]);
    if (shared !== undefined) return shared;
  }
  return undefined;
}

/** git walks every branch's history for this, and the editor asks at each refresh. Commits never change. */
const holdersByCommits = new LRUCache<string, RemoteBranch[]>({ max: 10 });

function releasesHolding(root: string, commit: string): RemoteBranch[] {
  const key = JSON.stringify([root, commit, publishedBranches(root)]);
  const holders =
    holdersByCommits.get(key) ??
    publishedBranches(root, `--contains=${commit}`).filter(({ name }) => isReleaseBranch(name));
  holdersByCommits.set(key, holders);
  return holders;
}

/** The release branch that HEAD's own work stands on. Of several that hold its base, the likeliest. */
export function baseBranch(root: string, base = lastPublishedCommit(root)): RemoteBranch | undefined {
  if (base === undefined) return undefined;
  const holders = releasesHolding(root, base);
  if (holders.length < 2) return holders[0];
  const current = currentBranch(root) ?? "";
  const tracked = askGit(root, ["config", `branch.${current}.merge`]);
  const title = git(root, ["log", "-1", "--no-show-signature", "--format=%s", "HEAD", "--"]);
  const distance = new Map(
    holders.map((each) => [each, git(root, ["rev-list", "--count", `${base}..${each.commit}`])]),
  );
  return (
    holders.find(({ name }) => tracked === `refs/heads/${name}`) ??
    holders.find(({ name }) => current.endsWith(name) || title.includes(`[${name}]`)) ??
    holders.toSorted((a, b) => Number(distance.get(a)) - Number(distance.get(b)))[0]
  );
}
