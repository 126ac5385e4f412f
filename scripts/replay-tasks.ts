import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Option, program } from "commander";
import type { ApiAudit } from "../server/src/features/audit/audit";
import { blanksIn } from "../server/src/features/scaffold/file";

interface Options {
  readonly half: "even" | "odd";
  readonly out: string;
  readonly since: string;
  readonly only?: string;
}

interface Task {
  readonly commit: string;
  readonly file: string;
  readonly text: string;
  /** The APIs in its title, which serve where the file names none. */
  readonly names: readonly string[];
}

const python = process.env.NPUKIT_PYTHON ?? "python3";
const cli = process.env.NPUKIT_CLI ?? "dist/npukit.js";

/** A commit that changes only tests, patches and docs, and adds a test file that names PyTorch's APIs. */
function tasksIn(checkout: string, { since, half }: Options): Task[] {
  const git = (...args: string[]): string =>
    execFileSync("git", ["-C", checkout, ...args], { encoding: "utf8", maxBuffer: 2 ** 28 });
  const commits = git("log", "--no-merges", `--since=${since}`, "--name-status", "--format=%x00%H %s").split("\0");
  return commits.slice(1).flatMap((entry) => {
    const [title = "", ...changes] = entry.split("\n").filter(Boolean);
    const commit = title.slice(0, 40);
    const isTask = changes.every((each) => /\t(test|test_upstream|docs)\//.test(each));
    const file = changes.map((each) => /^A\t(test\/(.*\/)?test_\w+\.py)$/.exec(each)?.[1]).find(Boolean);
    if (!isTask || !file || BigInt(`0x${commit}`) % 2n !== (half === "odd" ? 1n : 0n)) return [];
    const text = git("show", `${commit}:${file}`);
    const docstring = /^(?:\s*#.*\n)*\s*"""([\s\S]*?)"""/.exec(text)?.[1] ?? "";
    const names = [...new Set(title.match(/\b(torch|Tensor)(\.[A-Za-z_]\w*)+/g))];
    return names.length > 0 || /\btorch\.\w/.test(docstring) ? { commit, file, text, names } : [];
  });
}

function npukit(...args: string[]): string {
  const options = { encoding: "utf8", maxBuffer: 2 ** 28, env: { ...process.env, LC_ALL: "C.UTF-8" } } as const;
  return spawnSync(process.execPath, [cli, ...args, "--python", python], options).stdout;
}

/** Of the APIs that some passing test is about. */
function audit(file: string, names: readonly string[]): ApiAudit[] {
  const json = npukit(
    "audit",
    file,
    ...names.flatMap((name) => ["--api", name]),
    "--timeout",
    "300",
    "--format",
    "json",
  );
  return (JSON.parse(json || "[]") as ApiAudit[]).filter(({ obstacle, mutants }) => !obstacle && mutants.length > 0);
}

function scoreOf(audits: readonly ApiAudit[]): { lines: number; killed: number; mutants: number } {
  const mutants = audits.flatMap((each) => each.mutants);
  const lines = audits.reduce((sum, each) => sum + (each.lines?.run ?? 0), 0);
  return { lines, killed: mutants.filter(({ killed }) => killed).length, mutants: mutants.length };
}

function replay(checkout: string, options: Options): void {
  const counts = { tasks: 0, unaudited: 0, noBlank: 0, lines: 0, share: 0, all: 0, allByCount: 0 };
  for (const { commit, file, text, names } of tasksIn(checkout, options)) {
    if (options.only && !new RegExp(options.only).test(`${commit} ${file}`)) continue;
    const folder = path.resolve(options.out, commit.slice(0, 9));
    const [merged, ours, kept] = [path.join(folder, file), path.join(folder, "test_ours.py"), `${folder}/merged.json`];
    mkdirSync(path.dirname(merged), { recursive: true });
    writeFileSync(path.join(folder, "npukit.toml"), `checkout = ${JSON.stringify(path.resolve(checkout))}\n`);
    writeFileSync(merged, text);
    if (!existsSync(kept)) {
      const named = audit(merged, []);
      writeFileSync(kept, JSON.stringify(named.length > 0 || names.length === 0 ? named : audit(merged, names)));
    }
    const theirs: ApiAudit[] = JSON.parse(readFileSync(kept, "utf8"));
    if (theirs.length === 0) {
      counts.unaudited++;
      continue;
    }
    const tested = theirs.map(({ api }) => api);
    rmSync(ours, { force: true });
    const started = performance.now();
    npukit("new", ...tested, "--out", ours);
    const seconds = (performance.now() - started) / 1000;
    const blanks = existsSync(ours) ? blanksIn(readFileSync(ours, "utf8")) : 1;
    const audits = existsSync(ours) ? audit(ours, tested) : [];
    writeFileSync(path.join(folder, "ours.json"), JSON.stringify(audits));
    const [a, b] = [scoreOf(audits), scoreOf(theirs)];
    const isWhole = audits.length === theirs.length;
    const [lines, share] = [a.lines >= b.lines, a.killed * b.mutants >= b.killed * a.mutants];
    const all = blanks === 0 && isWhole && lines && share;
    const passes = { tasks: true, noBlank: blanks === 0, lines: isWhole && lines, share: isWhole && share, all };
    for (const [key, holds] of Object.entries({ ...passes, allByCount: all && a.killed >= b.killed })) {
      counts[key as keyof typeof counts] += Number(holds);
    }
    const scores = `lines ${a.lines}:${b.lines}, mutants ${a.killed}/${a.mutants}:${b.killed}/${b.mutants}`;
    console.log(
      `${commit.slice(0, 9)} ${all ? "yes" : "no "} ${blanks} blanks, ${scores}, ${seconds.toFixed(0)} s: ${tested.join(" ")}`,
    );
  }
  console.log(`${counts.tasks} tasks, and ${counts.unaudited} whose merged file could not be audited. Of our files:
${counts.noBlank} have no blank, ${counts.lines} run as many lines, and ${counts.share} kill as large a share of mutants.
${counts.all} do all three, and ${counts.allByCount} of those also kill as many mutants.`);
}

program
  .name("npx tsx scripts/replay-tasks.ts")
  .description("Audit merged API tests beside what `new` writes for their APIs. NPUKIT_PYTHON names the Python.")
  .argument("<checkout>", "of torch_npu, on the branch to mine")
  .addOption(new Option("--half <half>", "by the commit's id").choices(["even", "odd"]).makeOptionMandatory())
  .requiredOption("--out <folder>", "for both files and their audits. Those of merged files are used again")
  .option("--since <date>", "the first day", "2026-05-01")
  .option("--only <pattern>", "the tasks whose commit or file matches")
  .action(replay)
  .parse();
