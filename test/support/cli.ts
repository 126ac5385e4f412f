import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";

export const repository = path.resolve(__dirname, "../..");
export const builtCli = path.join(repository, "dist/npukit.js");

export type Files = Record<string, string | Uint8Array>;

export interface RunOptions {
  /** Relative to the folder. */
  cwd?: string;
  env?: Record<string, string>;
  input?: string | Uint8Array;
}

/** English, no colour, and none of the developer's own git configuration. */
export const cleanEnv = {
  ...process.env,
  LC_ALL: "C",
  FORCE_COLOR: undefined,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "npukit tests",
  GIT_AUTHOR_EMAIL: "tests@example.invalid",
  GIT_COMMITTER_NAME: "npukit tests",
  GIT_COMMITTER_EMAIL: "tests@example.invalid",
};

/** A temporary folder, with a space and Chinese in its path. Make it inside a test: it is removed when that ends. */
export class Folder {
  readonly root = realpathSync(mkdtempSync(path.join(tmpdir(), "npukit 测试-")));

  constructor(files: Files = {}) {
    onTestFinished(() => rmSync(this.root, { recursive: true, force: true }));
    this.write(files);
  }

  path(name: string) {
    return path.join(this.root, name);
  }

  write(files: Files) {
    for (const [name, contents] of Object.entries(files)) {
      mkdirSync(path.dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), contents);
    }
    return this;
  }

  read(name: string) {
    return readFileSync(this.path(name), "utf8");
  }

  bytes(name: string) {
    return readFileSync(this.path(name));
  }

  git(...args: string[]) {
    return execFileSync("git", args, { cwd: this.root, env: cleanEnv, encoding: "utf8", stdio: "pipe" });
  }

  /** Commits everything, in a new repository on branch main if there is none. */
  commit(message = "Change") {
    this.git("init", "--quiet", "--initial-branch=main");
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message", message);
    return this;
  }

  /** Runs any program here. */
  run(program: string, args: string[], { cwd = ".", env, input }: RunOptions = {}) {
    const options = { cwd: this.path(cwd), env: { ...cleanEnv, ...env }, input, maxBuffer: 2 ** 28 };
    const { status, stdout, stderr, error } = spawnSync(program, args, { ...options, encoding: "utf8" });
    if (error) throw error;
    return { code: status, stdout, stderr };
  }

  /** Runs the built CLI here. */
  npukit(args: string[], options?: RunOptions) {
    return this.run(process.execPath, [builtCli, ...args], options);
  }
}
