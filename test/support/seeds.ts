import { readFileSync } from "node:fs";
import { globbySync } from "globby";
import { check } from "../../server/src/engine/check";
import { fixSafely } from "../../server/src/engine/fix";
import { defaultSettings, type Settings } from "../../server/src/engine/settings";
import { migrate } from "../../server/src/features/migrate/migrate";
import { applyEdits } from "../../server/src/text/edits";
import { repository } from "./cli";
import { deviceProgram } from "./programs/program";
import type { Random } from "./random";
import { transferImport } from "./samples";
import { snippetFiles } from "./snippets";

export const allRules: Settings = { ...defaultSettings, select: ["all"] };

const read = (pattern: string, cwd: string) =>
  globbySync(pattern, { cwd, absolute: true })
    .sort()
    .map((name) => ({ name, text: readFileSync(name, "utf8") }));

function generated(seed: number) {
  const text = deviceProgram(seed);
  const forCuda = text.replace(/(?<![a-z])npu/g, "cuda");
  const variants = [text, forCuda, forCuda.replace("import torch\n", `$&${transferImport}`)];
  return { name: `program ${seed}`, text: variants[seed % variants.length] };
}

/** Valid Python to start from. NPUKIT_CORPUS names a folder of more. */
export const seeds = [
  ...read("{examples/*.py,test/properties/*.py}", repository),
  ...snippetFiles.map(({ prefix, files }) => ({ name: prefix, text: files[0] })),
  ...Array.from({ length: 9 }, (_, seed) => generated(seed)),
  ...(process.env.NPUKIT_CORPUS ? read("**/*.py", process.env.NPUKIT_CORPUS) : []),
];

/** The fix loops, by name. */
export const rewriters: Record<string, (text: string) => string> = {
  "safe fixes": (text) => fixSafely({ text }, defaultSettings).text,
  explicit: (text) => migrate({ text }, defaultSettings, { strategy: "explicit", moveTensors: false }).text,
  transfer: (text) => migrate({ text }, defaultSettings, { strategy: "transfer", moveTensors: false }).text,
  "move tensors": (text) => migrate({ text }, defaultSettings, { strategy: "explicit", moveTensors: true }).text,
};

/** The text after each fix loop, and after each quick fix of each rule's first few findings. */
export function everyFix(text: string) {
  const byRule = new Map<string, number>();
  const quick = check({ text }, allRules).findings.flatMap(({ rule, fixes }) => {
    const count = (byRule.get(rule) ?? 0) + 1;
    byRule.set(rule, count);
    if (count > 8) return [];
    return fixes.map(({ title, edits }) => ({
      title: `${rule} ${count}: ${title.en}`,
      text: applyEdits(text, edits()),
    }));
  });
  return [...quick, ...Object.entries(rewriters).map(([title, rewrite]) => ({ title, text: rewrite(text) }))];
}

const fragments = [
  ..."()[]{}\"':,.=@#\\\n\t ",
  '"""',
  'f"{',
  ".cuda()",
  ".npu()",
  "lambda ",
  " if ",
  "def ",
  "中😀",
  "*",
];

/** One edit of the sort that typing makes: it may well leave the text invalid. */
export function mutated(text: string, random: Random): string {
  const at = random.below(text.length + 1);
  const lines = text.split("\n");
  const line = random.below(lines.length);
  const withLine = (...replacement: string[]) => lines.toSpliced(line, 1, ...replacement).join("\n");
  return random.oneOf(
    () => text.slice(0, at),
    () => text.slice(0, at) + text.slice(at + 1 + random.below(12)),
    () => text.slice(0, at) + random.pick(...fragments) + text.slice(at),
    () => withLine(),
    () => withLine(lines[line].slice(0, random.below(lines[line].length + 1))),
    () => withLine(lines[line], lines[random.below(lines.length)]),
  );
}
