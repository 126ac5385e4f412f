// Drafts merged tasks again, with no run and with a log, and counts the blanks. The log is from the stand-in, passing for
// a card. Usage: tsx scripts/replay-drafts.ts CLONE BRANCH PYTORCH OUT COMMIT[:API]...   Give copies: it changes both.
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { join } from "shlex";
import { git, gitLines } from "../server/src/workspace/git";

const [root = "", branch = "", upstream = "", out = "", ...commits] = process.argv.slice(2);
const python = process.env.NPUKIT_PYTHON ?? "python3";
const cli = path.resolve(process.env.NPUKIT_CLI ?? "dist/npukit.js");

function npukit(cwd: string, ...args: string[]): string {
  const ran = spawnSync(process.execPath, [cli, ...args], { cwd, encoding: "utf8", maxBuffer: 2 ** 28 });
  if (ran.status === 2) console.error(ran.stderr);
  return ran.stdout;
}

/** Commits the files of a task on the tip of the branch, under the merged title alone. */
function replay(commit: string): string[] {
  const files = gitLines(root, ["diff-tree", "-r", "--name-only", "--no-commit-id", commit]);
  git(root, ["checkout", "--quiet", "--force", "-B", "replay", branch]);
  for (const source of [`${commit}^`, commit]) {
    git(root, ["rm", "--quiet", "--ignore-unmatch", "--", ...files]);
    const present = gitLines(root, ["ls-tree", "--name-only", source, "--", ...files]);
    if (present.length > 0) git(root, ["checkout", source, "--", ...present]);
    git(root, ["commit", "--allow-empty", "--message", git(root, ["log", "-1", "--format=%s", commit])]);
  }
  return files;
}

function blanksIn(name: string, ...flags: string[]): number {
  const args = ["--base", "HEAD^", "--issue", "1", "--upstream", upstream, ...flags, "--format", "json"];
  const { text, blanks } = JSON.parse(npukit(root, "pr", ...args));
  writeFileSync(path.join(out, `${name}.md`), text);
  return blanks;
}

mkdirSync(out, { recursive: true });
const card = path.resolve(out, "card");
const runner = join([python, path.resolve("test/standin/card.py")]);
writeFileSync(card, `#!/bin/sh\nTORCH_NPU_SOURCE=${join([path.resolve(root)])} exec ${runner} "$@"\n`, { mode: 0o755 });
writeFileSync(
  path.join(root, "npukit.toml"),
  `upstream = ${JSON.stringify(upstream)}\nenvironments.card.python = ${JSON.stringify(card)}\n`,
);
writeFileSync(path.join(upstream, "npukit.toml"), `environments.card.python = ${JSON.stringify(card)}\n`);

console.log("commit\tno run\tlog and audit");
for (const task of commits) {
  const [commit = "", api] = task.split(":");
  const named = api ? ["--api", api] : [];
  for (const each of [root, upstream]) rmSync(path.join(each, ".npukit"), { recursive: true, force: true });
  const files = replay(commit);
  const unrun = blanksIn(`${commit}-no-run`, ...named);
  for (const file of files) {
    const target = /^test_upstream\/(test\/.*)\.patch$/.exec(file)?.[1];
    if (target) npukit(upstream, "patch", "apply", target, "--from", path.resolve(root), "--force");
    npukit(target ? upstream : root, "run", target ?? file, "--timeout", "300");
  }
  console.log([commit, unrun, blanksIn(`${commit}-log`, ...named, "--python", python)].join("\t"));
}
