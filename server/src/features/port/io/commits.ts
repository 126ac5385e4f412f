import { isUtf8 } from "node:buffer";
import { patchFolder, placeOf } from "../../../facts/patch-place";
import { type Localized, say, UserError } from "../../../text/localized";
import { askGit, git, gitLines } from "../../../workspace/git";
import { retitled } from "../title";
import { entryChanges, type Merged, mergeChanges } from "./merge";
import { type PatchPort, portPatches } from "./patches";

type Ported<T> = (T | { readonly conflicts: readonly string[] }) & { readonly notes: readonly Localized[] };

/** The target's tree with all of the change in it. */
async function portTree(port: PatchPort): Promise<Ported<Merged>> {
  const { root, source, tip, target, withheld } = port;
  const all = entryChanges(root, source.commit, tip).filter(({ after }) => !withheld.includes(after.path));
  const isIn = (commit: string, name: string): boolean => git(root, ["ls-tree", commit, "--", name]) !== "";
  const leftOut = isIn(target.commit, patchFolder)
    ? []
    : all.filter(({ after }) => after.path.startsWith(`${patchFolder}/`));
  const changes = all.filter((change) => !leftOut.includes(change));
  const names = changes.map(({ after }) => after.path).filter((name) => placeOf(name) !== undefined);
  const misnamed = changes.find(({ after }) => names.includes(after.path) && !isUtf8(after.rawPath))?.after.path;
  if (misnamed !== undefined) {
    throw new UserError(
      say(`The name of ${misnamed} is not UTF-8. Rename it.`, `${misnamed} 的文件名不是 UTF-8。请重命名。`),
    );
  }
  const patches = await portPatches(names, port);
  const others = changes.filter(({ after }) => !names.includes(after.path));
  const merged = await mergeChanges(root, { base: source.commit, onto: target.commit }, others, patches.entries);
  const notes = [
    ...withheld.map((name) =>
      say(`Left out ${name}: it holds hosts or variables.`, `未移植 ${name}：其中含有主机或环境变量。`),
    ),
    ...leftOut.map(({ after: { path } }) =>
      say(
        `Left out ${path}: ${target.name} has no ${patchFolder} folder.`,
        `未移植 ${path}：${target.name} 没有 ${patchFolder} 目录。`,
      ),
    ),
    ...patches.notes,
    ...("conflicts" in merged ? merged.conflicts : [])
      .filter((name) => isIn(source.commit, name) && !isIn(target.commit, name))
      .map((name) => say(`${target.name} has no ${name} to change.`, `${target.name} 中没有可修改的 ${name}。`)),
  ];
  const conflicts = [...("conflicts" in merged ? merged.conflicts : []), ...patches.conflicts];
  return conflicts.length > 0 ? { conflicts, notes } : { ...merged, notes };
}

/**
 * Makes the change's commits again on the target, and gives the last. Where the whole merges and some step on the way
 * does not, or the change holds a merge, they become one commit. No ref is touched.
 */
export async function portCommits(port: PatchPort): Promise<Ported<{ readonly commit: string }>> {
  const { root, source, tip, target } = port;
  const whole = await portTree(port);
  if (!("tree" in whole)) return whole;
  const { notes } = whole;
  const treeOf = (commit: string): string => git(root, ["rev-parse", `${commit}^{tree}`]);
  if (whole.tree === treeOf(target.commit)) return { commit: target.commit, notes };

  const range = `${source.commit}..${tip}`;
  const own = gitLines(root, ["rev-list", "--reverse", "--no-merges", range, "--"]);
  const squashed = (): Ported<{ commit: string }> => ({
    commit: commitLike(port, own.length > 0 ? own : [tip], whole.tree, target.commit),
    notes,
  });
  if (gitLines(root, ["rev-list", "--merges", range, "--"]).length > 0) return squashed();
  let commit = target.commit;
  for (const step of own) {
    const result = step === tip ? whole : await portTree({ ...port, tip: step }).catch(() => undefined);
    if (!result || !("tree" in result)) return squashed();
    if (result.tree !== treeOf(commit)) commit = commitLike(port, [step], result.tree, commit);
  }
  return { commit, notes };
}

/** It keeps the dates too, so that porting the same change again makes the very same commit. */
function commitLike(
  { root, source, target }: PatchPort,
  originals: readonly string[],
  tree: string,
  parent: string,
): string {
  const show = (commit: string | undefined, format: string): string =>
    git(root, [
      "log",
      "-1",
      "--no-show-signature",
      "--encoding=UTF-8",
      "--date=raw",
      `--format=${format}`,
      commit ?? "",
      "--",
    ]);
  const [name, email, date] = show(originals[0], "%an%n%ae%n%ad").split("\n");
  const [committer, committerEmail, committed] = show(originals.at(-1), "%cn%n%ce%n%cd").split("\n");
  const isKnown = askGit(root, ["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"]) !== undefined;
  const env = {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_AUTHOR_DATE: `@${date}`,
    GIT_COMMITTER_DATE: `@${committed}`,
    ...(isKnown ? {} : { GIT_COMMITTER_NAME: committer, GIT_COMMITTER_EMAIL: committerEmail }),
  };
  const input = originals.map((each) => retitled(show(each, "%B"), source.name, target.name)).join("\n");
  return git(root, ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree, "-p", parent], { env, input });
}
