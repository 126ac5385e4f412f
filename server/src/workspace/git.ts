import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { devNull } from "node:os";
import { say, UserError } from "../text/localized";

/** A file that differs from a commit. Paths are relative to the repository's root, with `/`. */
export interface Change {
  readonly path: string;
  /** Where the commit has it: the same path, another after a rename, or undefined for a new file. */
  readonly oldPath: string | undefined;
  readonly deleted: boolean;
}

// A git hook sets these for its own repository, which need not be the one that we ask about.
const hookVariables = /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY)$/;

function spawnGit(cwd: string, args: readonly string[], env: NodeJS.ProcessEnv): { output?: Buffer; problem: string } {
  const result = spawnSync("git", ["-C", cwd, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", ...args], {
    env: { ...env, GIT_LITERAL_PATHSPECS: "1", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C" },
    maxBuffer: Number.POSITIVE_INFINITY,
    windowsHide: true,
  });
  if (result.error) {
    const cause = result.error.message;
    throw new UserError(say(`Cannot run git (${cause}). Is it on PATH?`, `无法运行 git（${cause}）。它在 PATH 中吗？`));
  }
  const problem = result.stderr.toString().trim().split("\n")[0] ?? "";
  return result.status === 0 ? { output: result.stdout, problem } : { problem };
}

function environmentWithout(names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !names.test(name)));
}

function outputOf(cwd: string, args: readonly string[], env: NodeJS.ProcessEnv): Buffer {
  const { output, problem } = spawnGit(cwd, args, env);
  if (output) return output;
  throw new UserError(
    say(`git ${args[0]} failed in ${cwd}: ${problem}`, `git ${args[0]} 在 ${cwd} 中失败：${problem}`),
  );
}

function ask(cwd: string, args: readonly string[]): Buffer | undefined {
  return spawnGit(cwd, args, environmentWithout(hookVariables)).output;
}

/** The fields that a git command prints with `-z`. */
function fields(root: string, args: readonly string[]): string[] {
  return outputOf(root, args, environmentWithout(hookVariables)).toString().split("\0").slice(0, -1);
}

/** Runs git in a scratch folder, with none of the user's configuration, attributes or variables. */
export function isolatedGit(cwd: string, args: readonly string[]): Buffer {
  const home = { HOME: cwd, XDG_CONFIG_HOME: cwd };
  const config = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };
  return outputOf(cwd, args, { ...environmentWithout(/^GIT_(?!EXEC_PATH$)/), ...home, ...config });
}

/** The top of the work tree that holds a folder, with symbolic links resolved; undefined outside one. */
export function repositoryRoot(folder: string): string | undefined {
  const { output, problem } = spawnGit(folder, ["rev-parse", "--show-toplevel"], environmentWithout(hookVariables));
  // Usual in a container, where the checkout is mounted from another user.
  if (problem.includes("dubious ownership")) {
    throw new UserError(
      say(
        `git refuses ${folder}, which another user owns. Add it to git's safe.directory setting.`,
        `${folder} 属于其他用户，git 拒绝访问。请把它加入 git 的 safe.directory 设置。`,
      ),
    );
  }
  return output && realpathSync(output.toString().replace(/\n$/, ""));
}

/** Like `repositoryRoot`, for a command that cannot do without git. */
export function requireRepository(folder: string): string {
  const root = repositoryRoot(folder);
  if (root !== undefined) return root;
  throw new UserError(say(`${folder} is not in a git repository.`, `${folder} 不在 git 仓库中。`));
}

/** The commit that a name stands for, if any. */
export function commitOf(root: string, ref: string): string | undefined {
  return ask(root, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`])
    ?.toString()
    .trim();
}

/** Where HEAD left `ref`, so that later commits on `ref` do not count as ours. With no shared history, `ref` itself. */
export function forkPoint(root: string, ref: string): string {
  const commit = commitOf(root, ref);
  if (commit === undefined)
    throw new UserError(say(`git knows no commit named ${ref}.`, `git 中没有名为 ${ref} 的提交。`));
  return ask(root, ["merge-base", commit, "HEAD"])?.toString().trim() ?? commit;
}

/** A file's bytes in a commit, or undefined if it is not there. `path` is relative to `folder`, with `/`. */
export function contentAt(folder: string, commit: string, path: string): Buffer | undefined {
  return ask(folder, ["cat-file", "blob", `${commit}:./${path}`]);
}

/** How the work tree differs from a commit: committed, staged and untracked alike, less what git ignores. */
export function changesSince(root: string, commit: string): Change[] {
  const changes: Change[] = [];
  const flags = ["--name-status", "-z", "--find-renames", "--no-color", "--no-ext-diff", "--ignore-submodules"];
  const listed = fields(root, ["diff", ...flags, commit, "--"]).values();
  for (const status of listed) {
    const first: string = listed.next().value ?? "";
    const path: string = status.startsWith("R") ? (listed.next().value ?? "") : first;
    changes.push({ path, oldPath: status === "A" ? undefined : first, deleted: status === "D" });
  }
  for (const path of fields(root, ["ls-files", "-z", "--others", "--exclude-standard"])) {
    changes.push({ path, oldPath: undefined, deleted: false });
  }
  return changes;
}

/** The commit that HEAD's own commits stand on: the newest one that a remote's branch also has, if any. */
export function lastPublishedCommit(root: string): string | undefined {
  // A pushed copy of this very branch holds our own commits, so it does not count.
  const branch = ask(root, ["symbolic-ref", "--quiet", "--short", "HEAD"])?.toString().trim();
  const others = branch === undefined ? ["--remotes"] : [`--exclude=*/${branch}`, "--remotes"];
  for (const remotes of [others, ["--remotes"]]) {
    const lines = ask(root, ["rev-list", "--boundary", "--topo-order", "HEAD", "--not", ...remotes])?.toString();
    if (lines === "") return commitOf(root, "HEAD");
    const boundary = /^-(\w+)$/m.exec(lines ?? "")?.[1];
    if (boundary !== undefined) return boundary;
  }
  return undefined;
}
