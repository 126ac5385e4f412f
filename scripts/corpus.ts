import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { program } from "commander";
import type { JsonFinding } from "../server/src/cli/report/json";
import { packageRoot } from "../server/src/workspace/files/paths";

interface Options {
  readonly select?: string;
  readonly upstream?: string;
  readonly baseline?: string;
  readonly save: boolean;
}

/** What is kept of a run. */
interface Run {
  readonly format: 1;
  readonly findings: readonly JsonFinding[];
}

// npm runs a script in the package's folder; paths are from where the user typed it.
const typedIn = process.env.INIT_CWD ?? ".";

function findingsIn(folder: string, { select, upstream }: Options): JsonFinding[] {
  const flags = [
    ...(select ? ["--select", select] : []),
    ...(upstream ? ["--upstream", path.resolve(typedIn, upstream)] : []),
  ];
  const { stdout } = spawnSync(
    process.execPath,
    [path.join(packageRoot(), "dist/npukit.js"), "check", "--no-cache", "--format", "json", ...flags],
    { cwd: folder, env: { ...process.env, LC_ALL: "C" }, stdio: ["ignore", "pipe", "inherit"], maxBuffer: 2 ** 30 },
  );
  return stdout?.length ? JSON.parse(stdout.toString()) : program.error(`Could not check ${folder}.`);
}

/** Rewording a message is no change. */
function without(findings: readonly JsonFinding[], others: readonly JsonFinding[]): JsonFinding[] {
  const keyOf = ({ file, line, column, rule, severity }: JsonFinding): string =>
    [file, line, column, rule, severity].join();
  const known = new Set(others.map(keyOf));
  return findings.filter((finding) => !known.has(keyOf(finding)));
}

function report(now: readonly JsonFinding[], before: readonly JsonFinding[] | undefined): void {
  const added = before ? without(now, before) : [];
  const dropped = before ? without(before, now) : [];
  for (const [sign, findings] of [
    ["+", added],
    ["-", dropped],
  ] as const) {
    for (const { file, line, column, rule, message } of findings)
      console.log(`${sign} ${file}:${line}:${column} [${rule}] ${message}`);
  }
  const row = (label: string, cells: readonly (string | number)[]): void =>
    console.log(label.padEnd(28) + cells.map((cell) => String(cell).padStart(10)).join(""));
  const counts = (wanted: (finding: JsonFinding) => boolean): number[] => [
    now.filter(wanted).length,
    new Set(now.filter(wanted).map((finding) => finding.file)).size,
    ...(before ? [added.filter(wanted).length, dropped.filter(wanted).length] : []),
  ];
  row("rule", ["findings", "files", ...(before ? ["added", "dropped"] : [])]);
  for (const rule of [...new Set([...now, ...dropped].map((finding) => finding.rule))].sort()) {
    row(
      rule,
      counts((finding) => finding.rule === rule),
    );
  }
  row(
    "all",
    counts(() => true),
  );
}

program
  .name("npm run corpus --")
  .description("Count a folder's findings by rule, and list what has changed since the last run on it.")
  .argument("<dir>")
  .option("--select <rules>", "as for npukit check")
  .option("--upstream <dir>", "as for npukit check")
  .option("--baseline <file>", "where the earlier run is kept")
  .option("--no-save", "keep the earlier run as the baseline")
  .action((dir: string, options: Options) => {
    const folder = path.resolve(typedIn, dir);
    const key = createHash("sha256")
      .update([folder, options.select, options.upstream].join())
      .digest("hex")
      .slice(0, 12);
    const kept = path.resolve(typedIn, options.baseline ?? path.join(packageRoot(), ".npukit/corpus", `${key}.json`));
    const earlier: Run | undefined = existsSync(kept) ? JSON.parse(readFileSync(kept, "utf8")) : undefined;
    if (earlier && earlier.format !== 1) program.error(`${kept} is not a run that this script kept.`);
    const run: Run = { format: 1, findings: findingsIn(folder, options) };
    report(run.findings, earlier?.findings);
    if (!options.save) return;
    mkdirSync(path.dirname(kept), { recursive: true });
    writeFileSync(kept, JSON.stringify(run));
    console.log(`\nThe next run is compared with this one, kept in ${kept}`);
  })
  .parse();
