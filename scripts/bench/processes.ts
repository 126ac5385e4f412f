import { spawnSync } from "node:child_process";
import path from "node:path";
import { packageRoot } from "../../server/src/workspace/files/paths";

export type Command = readonly [program: string, ...args: string[]];

export const cli = path.join(packageRoot(), "dist/npukit.js");

export function check(target: string): Command {
  return [process.execPath, cli, "check", "--no-cache", target];
}

/** Exit code 1 means findings. Anything higher means that the time is not that of a whole check. */
function run([program, ...args]: Command, output: "ignore" | "pipe"): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    stdio: ["ignore", output, "pipe"],
    encoding: "utf8",
  });
  if (status !== 0 && status !== 1)
    throw new Error(`${[program, ...args].join(" ")} failed: ${error?.message ?? stderr}`);
  return output === "pipe" ? stdout : stderr;
}

export function wallMs(command: Command): number {
  const start = performance.now();
  run(command, "ignore");
  return performance.now() - start;
}

/** User and system time of all threads. Node cannot ask this of a child, but a shell can. */
export function cpuMs(command: Command): number {
  const script = '"$@" >/dev/null; status=$?; LC_ALL=C; times; exit $status';
  const children =
    run(["bash", "-c", script, "bash", ...command], "pipe")
      .trim()
      .split("\n")
      .at(-1) ?? "";
  return [...children.matchAll(/(\d+)m([\d.]+)s/g)].reduce(
    (sum, [, m, s]) => sum + Number(m) * 60_000 + Number(s) * 1000,
    0,
  );
}

export const probe = path.join(__dirname, "probe.cjs");

export function peakMegabytes([program, ...args]: Command): number {
  return Number(/peak (\d+)\s*$/.exec(run([program, "--require", probe, ...args], "ignore"))?.[1]) / 1024;
}

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;
}

/** The medians of two commands, which take turns so that a busy machine slows both alike. */
export function sideBySide(
  measure: (command: Command) => number,
  a: Command,
  b: Command,
  runs: number,
): [number, number] {
  const pairs = Array.from({ length: runs }, () => ({ a: measure(a), b: measure(b) }));
  return [
    quantile(
      pairs.map((pair) => pair.a),
      0.5,
    ),
    quantile(
      pairs.map((pair) => pair.b),
      0.5,
    ),
  ];
}
