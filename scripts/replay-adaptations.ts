// Holds `migrate --api --verify` against the patch tasks that were merged on torch_npu's v2.7.1, from each API's name alone.
// Usage: tsx scripts/replay-adaptations.ts TORCH_NPU PYTORCH PYTHON|none even|odd [COMMIT_PATTERN]
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { lastPart } from "../server/src/text/dotted";

const [checkout = ".", upstream = ".", python = "none", half = "even", pattern = ""] = process.argv.slice(2);
const git = (...words: string[]): string =>
  execFileSync("git", ["-C", checkout, ...words], { encoding: "utf8", maxBuffer: 2 ** 30 });

interface Task {
  readonly commit: string;
  readonly api: string;
  /** The lines that its patch adds and removes. */
  readonly size: number;
}

/** A commit is a task if its message names an API that one of the test files which it patches has in it. */
function taskOf(commit: string): Task[] {
  const patches = git("show", "--format=", "--name-only", commit, "--", "test_upstream/test/*.py.patch").split("\n");
  const message = git("show", "--no-patch", "--format=%B", commit);
  const [title = ""] = message.split("\n");
  if (patches.length > 5 || /^\W*(fix|skip|refactor)|\b(skip|disable)\b/i.test(title)) return [];
  const names = (message.match(/(?<![\w./])(torch|Tensor|Generator)(\.[A-Za-z_]\w*)+(?![\w/])/g) ?? []).filter(
    (name) => !/^torch\.(npu|cuda|testing\._internal|accelerator|device|float|__)|\.(npu|py|md|to)$/.test(name),
  );
  const isInTitle = (name: string): number => Number(title.includes(lastPart(name)));
  // A module or a class is named on the way to what the task is about.
  const apis = names.filter((name) => !names.some((other) => other.startsWith(`${name}.`)));
  for (const api of apis.sort((a, b) => isInTitle(b) - isInTitle(a))) {
    for (const patch of patches) {
      const file = path.join(upstream, patch.replace(/^test_upstream\/|\.patch$/g, ""));
      if (!patch || !existsSync(file) || !new RegExp(`\\b${lastPart(api)}[(.]`).test(readFileSync(file, "utf8")))
        continue;
      const size = git("show", "--format=", commit, "--", patch).match(/^\+[+-](?![+-]{1,2} [ab]\/)/gm)?.length ?? 0;
      if (size > 0) return [{ commit, api, size }];
    }
  }
  return [];
}

function adapted(api: string): { lines: number; isProved: boolean; summary: string } {
  const verify = python === "none" ? [] : ["--verify", "--python", python];
  const cli = path.join(__dirname, "../dist/npukit.js");
  const { stdout, stderr } = spawnSync(process.execPath, [cli, "migrate", ".", "--api", api, "--diff", ...verify], {
    cwd: upstream,
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C.UTF-8" },
    maxBuffer: 2 ** 28,
  });
  return {
    lines: stdout.match(/^[+-](?![+-]{2} [ab]\/)/gm)?.length ?? 0,
    isProved: /: 1 proved,/.test(stderr),
    summary: stderr.replace(/^Dry run.*\n/gm, "").trimEnd(),
  };
}

const commits = git("log", "--since=2026-05-01", "--format=%H", "--", "test_upstream/test/*.py.patch").split("\n");
const isOurs = (commit: string): boolean => Number.parseInt(commit.slice(-1), 16) % 2 === Number(half === "odd");
const tasks = commits.filter((each) => each.match(pattern) && each && isOurs(each)).flatMap(taskOf);
const ratios: number[] = [];
for (const { commit, api, size } of tasks) {
  const { lines, isProved, summary } = adapted(api);
  if (isProved) ratios.push(lines / size);
  const verdict = isProved ? "proved" : lines > 0 ? "changed" : "unchanged";
  console.log(`${commit.slice(0, 9)} ${api} ${verdict} ${lines}/${size} lines\n${summary.replace(/^/gm, "    ")}`);
}
const median = ratios.sort((a, b) => a - b)[ratios.length >> 1];
console.log(
  `${ratios.length} of ${tasks.length} proved, at a median of ${median?.toFixed(2)} times the merged patch's lines`,
);
