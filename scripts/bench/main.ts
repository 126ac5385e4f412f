import { appendFileSync, cpSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import path from "node:path";
import { Option, program } from "commander";
import { filesIn } from "../../server/src/workspace/files/find";
import { foldersUpToRoot } from "../../server/src/workspace/files/paths";
import { readSource } from "../../server/src/workspace/files/read";
import { type Command, check, cli, cpuMs, peakMegabytes, quantile, sideBySide, wallMs } from "./processes";
import { shapes } from "./shapes";
import { type Typing, typeInto } from "./typing";

interface Bench {
  readonly folder: string;
  /** The checkout that it is in. */
  readonly root: string;
  /** The one that has PyTorch. */
  readonly python: string;
  readonly files: readonly string[];
  /** The file to type into. */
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
  cpu({ folder, root, python, runs }: Bench): void {
    const ty = ["ty", "check", "--exit-zero", "--python", python, "--project", root, folder] as const;
    ratio("CPU time of a cold check / ty's", sideBySide(cpuMs, check(folder), ty, runs), 2);
  },

  cache({ folder, root, files, scratch, runs }: Bench): void {
    const project = path.join(scratch, "project");
    cpSync(root, project, { recursive: true, filter: (source) => path.basename(source) !== ".git" });
    mkdirSync(path.join(project, ".git"));
    const copy = path.join(project, path.relative(root, folder));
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
      0.6,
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

  async project({ large, scratch, edits }: Bench): Promise<void> {
    const alone = path.join(mkdtempSync(path.join(scratch, "alone")), path.basename(large));
    cpSync(large, alone);
    const typed = (file: string): Promise<Typing> => typeInto(file, edits / 4, /^ *def test\w*\(.*\):$/);
    const [inProject, lone] = [await typed(large), await typed(alone)];
    const name = path.basename(large);
    ratio(`CPU time of opening ${name} in its project / alone`, [inProject.openingCpuMs, lone.openingCpuMs], 4);
    ratio("CPU time of a keystroke there / alone", [inProject.keystrokeCpuMs, lone.keystrokeCpuMs], 3);
  },

  shapes({ scratch, runs }: Bench): void {
    for (const [name, { size, write, command = check }] of Object.entries(shapes)) {
      const [whole, tenth] = [size, size / 10].map((count) => {
        const file = path.join(mkdtempSync(path.join(scratch, "shape")), "test_shape.py");
        writeFileSync(file, write(count));
        return command(file);
      }) as [Command, Command];
      ratio(`${size} ${name} / a tenth as many`, sideBySide(cpuMs, whole, tenth, runs), 12);
      row("Its peak memory", peakMegabytes(whole), 400, " MB", "");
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
    row("Peak memory on the whole folder", peakMegabytes(check(folder)), 400, " MB", `${files.length} files`);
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

interface Options extends Pick<Bench, "python" | "runs" | "edits"> {
  readonly only?: string[];
  readonly file?: string;
}

program
  .name("npm run bench --")
  .description(
    "Measure the speed and memory of the built CLI and server on a folder of tests in any checkout. Needs bash, ruff and ty.",
  )
  .argument("<dir>")
  .addOption(new Option("--only <measure...>", "run just these").choices(Object.keys(measures)))
  .option("--python <path>", "the Python that has PyTorch, for ty", process.env.NPUKIT_PYTHON ?? "python3")
  .option("--file <path>", "the file to type into, from <dir>; by default test_jit.py, or else the largest")
  .option("--runs <count>", "runs to take the median of", Number, 3)
  .option("--edits <count>", "keystrokes to time", Number, 2000)
  .action(async (dir: string, { only, python, file = "test_jit.py", runs, edits }: Options) => {
    // npm runs a script in the package's folder; the path is from where the user typed it.
    const folder = path.resolve(process.env.INIT_CWD ?? ".", dir);
    const files = (await filesIn(folder)).filter((file) => file.endsWith(".py"));
    const large =
      files.find((each) => each === path.resolve(folder, file)) ??
      files.toSorted((a, b) => statSync(b).size - statSync(a).size)[0] ??
      program.error(`There are no Python files in ${folder}.`);
    const top = foldersUpToRoot(folder).at(-1) ?? folder;
    const root = top === path.dirname(top) ? folder : top;
    const scratch = mkdtempSync(path.join(tmpdir(), "npukit-bench-"));
    process.env.XDG_CACHE_HOME = path.join(scratch, "cache");
    console.log(`Node ${process.version} on ${cpus().length} x ${cpus()[0]?.model}; medians of ${runs} runs\n`);
    console.log("| Measure | Reached | At most | Met | From |\n|---|---|---|---|---|");
    try {
      for (const name of only ?? Object.keys(measures))
        await measures[name]?.({ folder, root, python, files, large, scratch, runs, edits });
    } finally {
      rmSync(scratch, { recursive: true });
    }
  })
  .parseAsync()
  .catch((error: Error) => program.error(error.message));
