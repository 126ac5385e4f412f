import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Command } from "commander";

const root = join(__dirname, "../..");

async function python<Result>(script: string, args: readonly string[]): Promise<Result> {
  const interpreter = process.env.NPUKIT_PYTHON ?? "python3";
  const stdout = execFileSync(interpreter, ["-B", join(__dirname, script), ...args], { encoding: "utf8" });
  return JSON.parse(stdout);
}

async function generate(checkout: string, others: string[]): Promise<void> {
  const commit = execFileSync("git", ["-C", checkout, "rev-parse", "HEAD"], { encoding: "utf8" }).trim();
  const { torch, ...devices } = await python<{ torch: string }>("devices.py", [checkout, ...others]);
  const facts = { source: { commit, torch }, ...devices };
  await writeFile(join(root, "server/src/facts/generated/cuda.json"), `${JSON.stringify(facts, null, 1)}\n`);
}

new Command("npm run facts --").argument("<checkout>").argument("[others...]").action(generate).parseAsync();
