// Holds `migrate` against torch_npu's merged patches: of the code lines that they turn from CUDA to NPU, how many does
// it change, and how many does it list? Usage: tsx scripts/replay-migrations.ts TORCH_NPU PYTORCH [PATH_PATTERN]
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { diffArrays } from "diff";
import { defaultSettings } from "../server/src/engine/settings";
import { migrate } from "../server/src/features/migrate/migrate";
import { loadParser } from "../server/src/syntax/parser";
import { Lines } from "../server/src/text/lines";
import { sourceAt } from "../server/src/workspace/files/neighbours";
import { diskForOnePass } from "../server/src/workspace/files/tree";

const [checkout = ".", upstream = ".", pattern = ""] = process.argv.slice(2);
const codeOf = (line: string): string => line.replace(/#.*/, "");
const count = (line: string, word: RegExp): number => codeOf(line).match(word)?.length ?? 0;
const [cuda, npu] = [/cuda|nccl/gi, /(?<!i)npu|hccl|privateuse/gi];
const bare = (line: string): string => codeOf(line).replace(/cuda|nccl|npu|hccl|privateuse1|[\s"']/gi, "");

/** The lines of `source` that a patch rewrites. It may be another release, so each is found by the lines around it. */
function rewrittenLines(patch: string, source: readonly string[]): Set<number> {
  const found = new Set<number>();
  for (const hunk of patch.split(/^@@.*\n/m).slice(1)) {
    const lines = hunk.split(/\r?\n/);
    const added = lines.filter((line) => line[0] === "+").map((line) => line.slice(1));
    const old = lines.filter((line) => /^[- ]/.test(line));
    for (const [index, line] of old.entries()) {
      const isTurned = (each: string): boolean =>
        bare(each) === bare(line.slice(1)) && count(each, npu) > count(line, npu);
      if (line[0] !== "-" || count(line, cuda) === 0 || !added.some(isTurned)) continue;
      const matches = source.flatMap((_, at) =>
        [-1, 0, 1].every((by) => !old[index + by] || old[index + by]?.slice(1) === source[at + by]) ? [at] : [],
      );
      const likeness = (at: number): number =>
        old.filter((each, by) => each.slice(1) === source[at + by - index]).length;
      const [best] = matches.filter((at) => !found.has(at)).sort((a, b) => likeness(b) - likeness(a));
      if (best !== undefined) found.add(best);
    }
  }
  return found;
}

/** For each old line that is still there, its new number. */
function survivors(before: string[], after: string[]): Map<number, number> {
  const kept = new Map<number, number>();
  let [from, to] = [0, 0];
  for (const { added, removed, count: length } of diffArrays(before, after)) {
    if (!added && !removed) for (let by = 0; by < length; by++) kept.set(from + by, to + by);
    if (!added) from += length;
    if (!removed) to += length;
  }
  return kept;
}

async function main(): Promise<void> {
  await loadParser(path.join(__dirname, "../dist"));
  const root = path.join(checkout, "test_upstream");
  const tree = diskForOnePass();
  const totals = { changed: 0, listed: 0, silent: 0 };
  for (const name of readdirSync(root, { recursive: true, encoding: "utf8" }).sort()) {
    const file = path.resolve(upstream, name.replace(/\.patch$/, ""));
    if (!/^test\/.*\.py\.patch$/.test(name) || !new RegExp(pattern).test(name) || !existsSync(file)) continue;
    const text = readFileSync(file, "utf8");
    const source = text.split("\n");
    const wanted = rewrittenLines(readFileSync(path.join(root, name), "utf8"), source);
    if (wanted.size === 0) continue;
    const result = migrate(sourceAt(file, text, tree), defaultSettings, { strategy: "explicit", moveTensors: false });
    const lines = new Lines(result.text);
    const listed = new Set(result.leftovers.map((each) => lines.positionAt(each.start).line));
    const kept = survivors(source, result.text.split("\n"));
    for (const line of wanted) {
      const now = kept.get(line);
      const outcome = now === undefined ? "changed" : listed.has(now) ? "listed" : "silent";
      totals[outcome]++;
      if (now !== undefined)
        console.log(`${outcome} ${path.relative(upstream, file)}:${line + 1} ${source[line]?.trim()}`);
    }
  }
  const all = Object.values(totals).reduce((sum, lines) => sum + lines);
  for (const [outcome, lines] of Object.entries(totals))
    console.log(`${lines} of ${all} ${outcome} (${((100 * lines) / all).toFixed(1)}%)`);
}

void main();
