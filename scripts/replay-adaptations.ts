// Holds `migrate --api --verify` against the patch tasks that were merged on torch_npu's v2.7.1, from each API's name alone.
// Usage: tsx scripts/replay-adaptations.ts TORCH_NPU PYTORCH PYTHON even|odd [COMMIT_PATTERN]
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { adaptTestOf } from "../server/src/features/migrate/io/adapt";
import { changedLines } from "../server/src/features/migrate/ways";
import { loadParser } from "../server/src/syntax/parser";
import { lastPart } from "../server/src/text/dotted";

const [checkout = ".", upstream = ".", python, half = "even", pattern = ""] = process.argv.slice(2);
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

async function main(): Promise<void> {
  await loadParser(path.join(__dirname, "../dist"));
  const commits = git("log", "--since=2026-05-01", "--format=%H", "--", "test_upstream/test/*.py.patch").split("\n");
  const isOurs = (commit: string): boolean => Number.parseInt(commit.slice(-1), 16) % 2 === Number(half === "odd");
  const ratios: number[] = [];
  for (const { commit, api, size } of commits
    .filter((each) => each.match(pattern) && each && isOurs(each))
    .flatMap(taskOf)) {
    const verify = python === "none" ? undefined : { python, onRun: (): void => undefined };
    const result = await adaptTestOf(api, upstream, { verify }).catch(
      (error: Error) => void console.log(`${commit.slice(0, 9)} ${api}: ${error.message}`),
    );
    if (!result) continue;
    const { chosen, summary, runs } = result;
    const ours = chosen ? changedLines(chosen.source.text, chosen.migration.text) : 0;
    const verdict = chosen?.migration.tests[0]?.verdict ?? (ours > 0 ? "changed" : "unchanged");
    if (verdict === "proved") ratios.push(ours / size);
    const file = chosen ? path.relative(upstream, chosen.source.path) : "";
    console.log(
      `${commit.slice(0, 9)} ${api} ${verdict} ${ours}/${size} lines, ${runs} runs ${file}\n    ${summary.en}`,
    );
  }
  const median = ratios.sort((a, b) => a - b)[ratios.length >> 1];
  console.log(`${ratios.length} proved, at a median of ${median?.toFixed(2)} times the merged patch's lines`);
}

void main();
