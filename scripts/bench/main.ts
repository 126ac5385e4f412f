import { appendFileSync, cpSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import path from "node:path";
import { Option, program } from "commander";
import { filesIn } from "../../server/src/workspace/files/find";
import { readSource } from "../../server/src/workspace/files/read";
import { type Command, check, cli, cpuMs, peakMegabytes, quantile, sideBySide, wallMs } from "./processes";
import { shapes } from "./shapes";
import { typeInto } from "./typing";

interface Bench {
  readonly folder: string;
  readonly files: readonly string[];
  /** test_jit.py, or else the largest file. */
  readonly large: string;
  readonly scratch: string;
  readonly runs: number;
  readonly edits: number;
}

function row(measure: string, value: number, target: number | undefined, unit: "x" | " MB", detail: string): void {
  const reached = `${value.toFixed(unit === "x" ? 2 : 0)}${unit}`;
  const verdict = target === undefined ? "|" : `${target}${unit} | ${value <= target ? "yes" : "NO"}`;
  console.log(`| ${measure} | ${reached} | ${verdict} | ${detail} |`);
}

function ratio(measure: string, [ours, other]: readonly [number, number], target?: number): void {
  row(measure, ours / other, target, "x", `${ours.toFixed(1)} ms / ${other.toFixed(1)} ms`);
}

/** What is known of a neighbour is cached by its text, so plain copies would be too cheap. */
function distinctCopy(text: string, copy: number): string {
  return text.replace(/\b(self|x|y|a|b|input|output|result)\b(?!['"=])/g, `$1${copy}`);
}

const tenCopies = [...Array(10).keys()];

const measures: Readonly<Record<string, (bench: Bench) => void | Promise<void>>> = {
  cpu({ folder, runs }: Bench): void {
    const ty = ["ty", "check", "--exit-zero", "--project", folder, folder] as const;
    ratio("CPU time of a cold check / ty's", sideBySide(cpuMs, check(folder), ty, runs), 0.9);
  },

  cache({ folder, files, scratch, runs }: Bench): void {
    const copy = path.join(scratch, "project/test");
    cpSync(folder, copy, { recursive: true });
    writeFileSync(path.join(copy, "../npukit.toml"), "");
    const cached = [process.execPath, cli, "check", copy] as const;
    const ruff = ["ruff", "check", "--no-cache", "--isolated", copy] as const;
    const edited = path.join(copy, path.relative(folder, files[Math.floor(files.length / 2)] ?? ""));
    const afterEdit = (command: Command): number => {
      appendFileSync(edited, "\nedited = True\n");
      return cpuMs(command);
    };
    cpuMs(cached);
    ratio(
      "CPU time of a check after one file changed / Ruff's with no cache",
      sideBySide(afterEdit, cached, ruff, runs * 3),
      1,
    );
  },

  async typing({ large, runs, edits }: Bench): Promise<void> {
    const cold = (): number[] => Array.from({ length: runs }, () => wallMs(check(large)));
    const before = cold();
    const inTests = await typeInto(large, edits, /^ *def test\w*\(.*\):$/);
    const anywhere = await typeInto(large, edits, /^ *(def|class) .*:$/);
    const whole = quantile([...before, ...cold()], 0.5);
    ratio(
      `Keystroke in a test of ${path.basename(large)} / its cold check, median`,
      [quantile(inTests.latenciesMs, 0.5), whole],
      0.1,
    );
    ratio("Keystroke in any function or class, 95th percentile", [quantile(anywhere.latenciesMs, 0.95), whole], 0.5);
    row(
      `Growth of the heap over ${edits} edits`,
      inTests.heapGrowth,
      20,
      " MB",
      `resident: ${inTests.residentGrowth.toFixed(1)} MB`,
    );
  },

  shapes({ scratch, runs }: Bench): void {
    for (const [name, { size, write }] of Object.entries(shapes)) {
      const [whole, tenth] = [path.join(scratch, "test_whole.py"), path.join(scratch, "test_tenth.py")];
      writeFileSync(whole, write(size));
      writeFileSync(tenth, write(size / 10));
      ratio(`${size} ${name} / a tenth as many`, sideBySide(wallMs, check(whole), check(tenth), runs), 12);
      row("Its peak memory", peakMegabytes(check(whole)), 300, " MB", "");
    }
  },

  start({ files, runs }: Bench): void {
    const small = files
      .filter((file) => path.basename(file).startsWith("test_"))
      .find((file) => Math.abs(statSync(file).size - 2000) < 500);
    const file = small ?? files[0] ?? "";
    const bare = [process.execPath, "-e", "0"] as const;
    ratio(`Check of ${path.basename(file)} / bare Node's start`, sideBySide(wallMs, check(file), bare, runs * 7), 2.2);
  },

  memory({ folder, files }: Bench): void {
    row("Peak memory on the whole folder", peakMegabytes(check(folder)), 300, " MB", `${files.length} files`);
  },

  files({ folder, files, scratch, runs }: Bench): void {
    // A fifth of the files, in their own folders, keeps the run short.
    for (const file of files.filter((_, index) => index % 5 === 0)) {
      const { text } = readSource(file);
      for (const copy of tenCopies) {
        const target = path.join(scratch, "test", `copy${copy}`, path.relative(folder, file));
        mkdirSync(path.dirname(target), { recursive: true });
        writeFileSync(target, distinctCopy(text, copy));
      }
    }
    const [all, tenth] = [path.join(scratch, "test"), path.join(scratch, "test/copy0")];
    ratio("Ten times the files", sideBySide(wallMs, check(all), check(tenth), runs), 12);
  },

  length({ large, scratch, runs }: Bench): void {
    // Ten copies must stay under the limit on a file's size.
    const whole = readSource(large).text;
    const text = whole.length > 400_000 ? whole.slice(0, whole.lastIndexOf("\n    def ", 400_000) + 1) : whole;
    const [once, tenTimes] = [path.join(scratch, "test_once.py"), path.join(scratch, "test_ten_times.py")];
    const copyOf = (copy: number): string => distinctCopy(text, copy).replace(/^class Test/gm, `$&${copy}`);
    writeFileSync(once, copyOf(0));
    writeFileSync(tenTimes, tenCopies.map(copyOf).join("\n"));
    ratio("One file ten times as long", sideBySide(wallMs, check(tenTimes), check(once), runs), 12);
  },
};

program
  .name("npm run bench --")
  .description(
    "Measure the speed and memory of the built CLI and server on a folder of tests. Needs bash, ruff and ty.",
  )
  .argument("<dir>")
  .addOption(new Option("--only <measure...>", "run just these").choices(Object.keys(measures)))
  .option("--runs <count>", "runs to take the median of", Number, 3)
  .option("--edits <count>", "keystrokes to time", Number, 2000)
  .action(async (dir: string, { only, runs, edits }: { only?: string[]; runs: number; edits: number }) => {
    // npm runs a script in the package's folder; the path is from where the user typed it.
    const folder = path.resolve(process.env.INIT_CWD ?? ".", dir);
    const files = (await filesIn(folder)).filter((file) => file.endsWith(".py"));
    const large =
      files.find((file) => file === path.join(folder, "test_jit.py")) ??
      files.toSorted((a, b) => statSync(b).size - statSync(a).size)[0] ??
      program.error(`There are no Python files in ${folder}.`);
    const scratch = mkdtempSync(path.join(tmpdir(), "npukit-bench-"));
    process.env.XDG_CACHE_HOME = path.join(scratch, "cache");
    console.log(`Node ${process.version} on ${cpus().length} x ${cpus()[0]?.model}; medians of ${runs} runs\n`);
    console.log("| Measure | Reached | At most | Met | From |\n|---|---|---|---|---|");
    try {
      for (const name of only ?? Object.keys(measures))
        await measures[name]?.({ folder, files, large, scratch, runs, edits });
    } finally {
      rmSync(scratch, { recursive: true });
    }
  })
  .parseAsync()
  .catch((error: Error) => program.error(error.message));
