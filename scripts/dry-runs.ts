import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import path from "node:path";
import { program } from "commander";
import { packageRoot } from "../server/src/workspace/files/paths";

interface Options {
  readonly sample?: string;
  readonly seed: string;
  readonly timeout: string;
}

/** The same files on every machine, wherever they are kept. */
function sampleOf(files: readonly string[], { sample, seed }: Options): string[] {
  const rank = (file: string): string =>
    createHash("sha256")
      .update(`${seed} ${path.basename(file)}`)
      .digest("hex");
  return files.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1)).slice(0, Number(sample ?? files.length));
}

/** As much of `npukit run --format json` as is counted. */
interface Report {
  readonly verdict: string;
  readonly detail: string;
  readonly tests: readonly {
    readonly name: string;
    readonly status: string;
    readonly failures: readonly { readonly line: number | null; readonly message: string }[];
    readonly notModelled: readonly string[];
    readonly shapesChecked: readonly string[];
    readonly doubts: readonly string[];
  }[];
}

function dryRun(file: string, { timeout }: Options): Report {
  const flags = [
    "--dry-run",
    "--python",
    process.env.NPUKIT_PYTHON ?? "python3",
    "--timeout",
    timeout,
    "--format",
    "json",
  ];
  const { stdout } = spawnSync(process.execPath, [path.join(packageRoot(), "dist/npukit.js"), "run", file, ...flags], {
    env: { ...process.env, LC_ALL: "C.UTF-8" },
    stdio: ["ignore", "pipe", "ignore"],
    maxBuffer: 2 ** 30,
  });
  return JSON.parse(stdout.toString())[0];
}

function sweep(files: readonly string[], options: Options): void {
  const counts = new Map<string, number>();
  let [doubted, compared] = [0, 0];
  for (const file of sampleOf(files, options)) {
    const { verdict, detail, tests } = dryRun(file, options);
    console.log(`${file}: ${verdict}: ${detail}`);
    for (const { name, status, failures, notModelled, shapesChecked, doubts } of tests) {
      if (status === "passed" && doubts.length > 0) doubted++;
      const lacksOnlyValues = status === "not-modelled" && notModelled.every((each) => shapesChecked.includes(each));
      if (status === "passed" || lacksOnlyValues) compared++;
      counts.set(status, (counts.get(status) ?? 0) + 1);
      const why = failures[0] ? `${failures[0].line}: ${failures[0].message.split("\n")[0]}` : notModelled.join(", ");
      const said = [lacksOnlyValues ? "only values" : why, ...doubts].filter(Boolean);
      if (said.length > 0) console.log(`  ${name}: ${status}: ${said.join("; ")}`);
    }
  }
  const unskipped = [...counts].filter(([status]) => status !== "skipped");
  const total = unskipped.reduce((sum, [, count]) => sum + count, 0);
  console.log(`${total} tests ran, and ${counts.get("skipped") ?? 0} were skipped.`);
  for (const [status, count] of unskipped) console.log(`${status}: ${count} (${((100 * count) / total).toFixed(1)}%)`);
  console.log(`${doubted} passed with a doubt. ${compared} passed, or reached a comparison of made-up values.`);
}

program
  .name("npx tsx scripts/dry-runs.ts")
  .description("Dry-run test files that pass on real NPUs, and count the results. NPUKIT_PYTHON names the Python.")
  .argument(
    "<files...>",
    "test files, in a copy that they may write to and that is in a checkout or names one in npukit.toml",
  )
  .option("--sample <count>", "only this many of the files")
  .option("--seed <text>", "chooses the sample", "1")
  .option("--timeout <seconds>", "for each file", "300")
  .action(sweep)
  .parse();
