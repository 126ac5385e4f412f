import { join } from "shlex";
import { advice } from "../../../text/advice";
import { say, UserError } from "../../../text/localized";
import { type RemoteBranch, releaseBranches, remoteBranches } from "../../../workspace/branches";
import { displayPath } from "../../../workspace/files/paths";
import { commitOf, contentAt, repositoryRoot } from "../../../workspace/git";
import { didYouMean } from "../../../workspace/suggest";
import { type Pristine, pristineAt } from "../../patch/io/upstream";
import { releasesOf, tagOf } from "../../patch/release";
import type { ReleaseBranch } from "../../pr/io/evidence";

/** A release branch at the commit that a change starts from, or is to go on. */
export interface Side extends ReleaseBranch {
  readonly commit: string;
}

export type Target = Side & RemoteBranch;

export function sideAt(root: string, commit: string, name: string): Side {
  return { name, commit, releases: releasesOf(contentAt(root, commit, "version.txt")?.toString(), name) };
}

/** A name may start with its remote's, as in `fork/v2.7.1`. Throws a UserError for one that no remote has. */
export function targetsNamed(root: string, names: readonly string[]): Target[] {
  const branches = remoteBranches(root);
  const found = names.map((name) => {
    const branch =
      branches.find((each) => each.name === name || each.name === `v${name}`) ??
      branches.find((each) => `${each.remote}/${each.name}` === name);
    if (branch) return branch;
    const hint =
      didYouMean(
        name,
        releaseBranches(root).map((each) => each.name),
      ) ?? say("", "");
    throw new UserError(
      say(
        `no remote has a branch ${name} that git has fetched, and npukit never fetches${hint.en}`,
        `已获取的远程分支中没有 ${name}，而 npukit 不会执行 fetch${hint.zh}`,
      ),
    );
  });
  return found
    .filter((branch, index) => found.findIndex(({ name }) => name === branch.name) === index)
    .map((branch) => ({ ...branch, ...sideAt(root, branch.commit, branch.name) }));
}

export interface UpstreamRelease extends Pristine {
  readonly tag: string;
  readonly commit: string;
}

/** PyTorch at the tag that a branch's patches are for. Throws a UserError that says how to get it. */
export function upstreamOf({ name, releases }: Side, upstream: string | undefined): UpstreamRelease {
  const tag = tagOf(releases);
  if (tag === undefined) {
    throw new UserError(
      say(
        `npukit cannot tell which PyTorch release the patches of ${name} are for, from its name or its version.txt.`,
        `无法从 ${name} 的名称或 version.txt 确定其补丁对应的 PyTorch 版本。`,
      ),
    );
  }
  const root = upstream && repositoryRoot(upstream);
  if (!root) {
    throw new UserError(
      advice(
        say(
          `To port a patch, set \`upstream\` (or --upstream) to a git clone of PyTorch that has the tag ${tag}.`,
          `要移植补丁，请把 \`upstream\`（或 --upstream）设为含有 ${tag} 标签的 PyTorch git 仓库。`,
        ),
        say(
          `To port a patch, set npukit.upstream to a git clone of PyTorch that has the tag ${tag}.`,
          `要移植补丁，请把 npukit.upstream 设为含有 ${tag} 标签的 PyTorch git 仓库。`,
        ),
      ),
    );
  }
  const commit = commitOf(root, `refs/tags/${tag}`);
  if (commit !== undefined) return { ...pristineAt(root, commit), tag, commit };
  const command = join(["git", "-C", displayPath(root), "fetch", "origin", "tag", tag]);
  throw new UserError(
    say(
      `The PyTorch checkout has no tag ${tag}. Get it with: ${command}`,
      `PyTorch 代码目录中没有 ${tag} 标签。请运行：${command}`,
    ),
  );
}
