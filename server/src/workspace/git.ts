import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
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

// A repository may track a bare one, whose configuration could name programs for git to start.
const settings = ["core.fsmonitor=false", "core.quotePath=false", "safe.bareRepository=explicit"];

export interface GitOptions {
  readonly input?: string | Buffer;
  readonly env?: NodeJS.ProcessEnv;
}

export interface GitResult {
  /** Null if a signal ended it. */
  readonly status: number | null;
  readonly output: Buffer;
  /** The first line that it printed on stderr. */
  readonly problem: string;
}

/** For a command whose exit code is an answer. An undefined value in `env` unsets that variable. */
export function runGit(cwd: string, args: readonly string[], { input, env }: GitOptions = {}): GitResult {
  const own = { GIT_LITERAL_PATHSPECS: "1", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C" };
  const result = spawnSync("git", ["-C", cwd, ...settings.flatMap((each) => ["-c", each]), ...args], {
    env: { ...process.env, ...unset(hookVariables), ...own, ...env },
    input,
    maxBuffer: Number.POSITIVE_INFINITY,
    windowsHide: true,
  });
  if (result.error && result.status === null) {
    const cause = result.error.message;
    throw new UserError(say(`Cannot run git (${cause}). Is it on PATH?`, `无法运行 git（${cause}）。它在 PATH 中吗？`));
  }
  return {
    status: result.status,
    output: result.stdout,
    problem: result.stderr.toString().trim().split("\n")[0] ?? "",
  };
}

function unset(names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.keys(process.env).flatMap((name) => (names.test(name) ? [[name, undefined]] : [])));
}

export function gitFailure(cwd: string, args: readonly string[], { problem }: GitResult): UserError {
  const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
  return new UserError(
    say(`git ${command} failed in ${cwd}: ${problem}`, `git ${command} 在 ${cwd} 中失败：${problem}`),
  );
}

/** Throws a UserError unless the command succeeds. */
export function gitBytes(cwd: string, args: readonly string[], options?: GitOptions): Buffer {
  const result = runGit(cwd, args, options);
  if (result.status === 0) return result.output;
  throw gitFailure(cwd, args, result);
}

/** The output, less its last line end. */
export function git(cwd: string, args: readonly string[], options?: GitOptions): string {
  return gitBytes(cwd, args, options).toString().replace(/\n$/, "");
}

export function gitLines(cwd: string, args: readonly string[], options?: GitOptions): string[] {
  return git(cwd, args, options).split("\n").filter(Boolean);
}

/** The fields that a command prints with `-z`. */
export function gitFields(cwd: string, args: readonly string[], options?: GitOptions): string[] {
  return git(cwd, args, options).split("\0").slice(0, -1);
}

/** The answer of a command that fails where there is none. */
export function askGit(cwd: string, args: readonly string[], options?: GitOptions): string | undefined {
  const { status, output } = runGit(cwd, args, options);
  return status === 0 ? output.toString().trim() : undefined;
}

/** Runs git in a scratch folder, with none of the user's configuration, attributes or variables. */
export function isolatedGit(cwd: string, args: readonly string[]): Buffer {
  return gitBytes(cwd, args, { env: isolatedEnv(cwd) });
}

export function isolatedEnv(home: string): NodeJS.ProcessEnv {
  // Git for Windows takes /dev/null, and refuses the system's own name for it.
  const config = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };
  return { ...unset(/^GIT_(?!(EXEC_PATH|LITERAL_PATHSPECS)$)/), HOME: home, XDG_CONFIG_HOME: home, ...config };
}

/** The top of the work tree that holds a folder, with symbolic links resolved; undefined outside one. */
export function repositoryRoot(folder: string): string | undefined {
  const { status, output, problem } = runGit(folder, ["rev-parse", "--show-toplevel"]);
  // Usual in a container, where the checkout is mounted from another user.
  if (problem.includes("dubious ownership")) {
    throw new UserError(
      say(
        `git refuses ${folder}, which another user owns. Add it to git's safe.directory setting.`,
        `${folder} 属于其他用户，git 拒绝访问。请把它加入 git 的 safe.directory 设置。`,
      ),
    );
  }
  return status === 0 ? realpathSync(output.toString().replace(/\n$/, "")) : undefined;
}

/** Like `repositoryRoot`, for a command that cannot do without git. */
export function requireRepository(folder: string): string {
  const root = repositoryRoot(folder);
  if (root !== undefined) return root;
  throw new UserError(say(`${folder} is not in a git repository.`, `${folder} 不在 git 仓库中。`));
}

/** The commit that a name stands for, if any. */
export function commitOf(root: string, ref: string): string | undefined {
  return askGit(root, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]);
}

/** Where HEAD left `ref`, so that later commits on `ref` do not count as ours. With no shared history, `ref` itself. */
export function forkPoint(root: string, ref: string): string {
  const commit = commitOf(root, ref);
  if (commit === undefined)
    throw new UserError(say(`git knows no commit named ${ref}.`, `git 中没有名为 ${ref} 的提交。`));
  return askGit(root, ["merge-base", commit, "HEAD"]) ?? commit;
}

/** A file's bytes in a commit, or undefined if it is not there. `path` is relative to `folder`, with `/`. */
export function contentAt(folder: string, commit: string, path: string): Buffer | undefined {
  const { status, output } = runGit(folder, ["cat-file", "blob", `${commit}:./${path}`]);
  return status === 0 ? output : undefined;
}

/** How one commit or tree differs from another. With no `to`, how the tracked files of the work tree do. */
export function changesBetween(root: string, from: string, ...to: [] | [string]): Change[] {
  const changes: Change[] = [];
  const flags = ["--name-status", "-z", "--find-renames", "--no-color", "--no-ext-diff", "--ignore-submodules"];
  const listed = gitFields(root, ["diff", ...flags, from, ...to, "--"]).values();
  for (const status of listed) {
    const first: string = listed.next().value ?? "";
    const path: string = status.startsWith("R") ? (listed.next().value ?? "") : first;
    changes.push({ path, oldPath: status === "A" ? undefined : first, deleted: status === "D" });
  }
  return changes;
}

/** How the work tree differs from a commit: committed, staged and untracked alike, less what git ignores. */
export function changesSince(root: string, commit: string): Change[] {
  const untracked = gitFields(root, ["ls-files", "-z", "--others", "--exclude-standard"]);
  return [...changesBetween(root, commit), ...untracked.map((path) => ({ path, oldPath: undefined, deleted: false }))];
}

/** The commit that HEAD's own commits stand on: the newest that these revisions have too, if any. */
export function lastSharedCommit(root: string, revisions: readonly string[]): string | undefined {
  const listed = askGit(root, ["rev-list", "--boundary", "HEAD", "--not", ...revisions, "--"]);
  if (listed === "") return commitOf(root, "HEAD");
  const boundaries = listed?.match(/(?<=^-)\w+$/gm);
  // A branch that has merged its base again stands on several.
  return boundaries ? gitLines(root, ["merge-base", "--independent", ...boundaries])[0] : undefined;
}

/** The files of a commit, among some pathspecs, that hold a text. `flags` are those of `git grep`. */
export function filesHolding(
  root: string,
  commit: string,
  flags: readonly string[],
  paths: readonly string[],
): string[] {
  const args = ["grep", "--no-color", "--no-recurse-submodules", "-l", "-z", "-F", ...flags, commit, "--", ...paths];
  const result = runGit(root, args, { env: { GIT_LITERAL_PATHSPECS: "0" } });
  if (result.status !== 0 && result.status !== 1) throw gitFailure(root, args, result);
  return result.output
    .toString()
    .split("\0")
    .slice(0, -1)
    .map((name) => name.slice(commit.length + 1));
}
