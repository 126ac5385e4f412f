import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { Command } from "commander";
import type { Introspection } from "../../server/src/facts/api";
import { supportTables } from "./support";

function output(program: string, args: readonly string[], input = ""): string {
  return execFileSync(program, args, {
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    stdio: ["pipe", "pipe", "inherit"],
  });
}

function python<Result>(script: string, args: readonly string[], input?: string): Result {
  return JSON.parse(
    output(process.env.NPUKIT_PYTHON ?? "python3", ["-B", path.join(__dirname, script), ...args], input),
  );
}

/** JSON with one record a line, so that a diff shows what a new release changed. */
function lineByRecord(value: unknown, depth = 2): string {
  if (depth === 0 || typeof value !== "object" || value === null || Array.isArray(value)) return JSON.stringify(value);
  const records = Object.entries(value).map(([key, each]) => `${JSON.stringify(key)}:${lineByRecord(each, depth - 1)}`);
  return `{\n${records.join(",\n")}\n}`;
}

function generate(checkout: string, others: readonly string[]): void {
  const commit = output("git", ["-C", checkout, "rev-parse", "HEAD"]).trim();
  const support = supportTables(checkout, commit, console.log);
  const { torch, ...devices } = python<{ torch: string }>("devices.py", [checkout, ...others]);
  const introspection = python<Introspection>("introspect.py", [], JSON.stringify(Object.keys(support.apis)));
  const files = {
    "server/src/facts/generated/cuda.json": JSON.stringify({ source: { commit, torch }, ...devices }, null, 1),
    "data/generated/support.json": lineByRecord(support),
    "data/generated/pytorch.json": lineByRecord(introspection),
  };
  for (const [file, json] of Object.entries(files)) {
    writeFileSync(path.join(__dirname, "../..", file), `${json}\n`);
    console.log(`Wrote ${file}`);
  }
}

new Command("npm run facts --")
  .description("Regenerate npukit's facts. NPUKIT_PYTHON names a Python that has PyTorch.")
  .argument("<checkout>", "a git checkout of torch_npu that has the support tables")
  .argument("[others...]", "checkouts of other releases, whose torch.npu names are added")
  .action(generate)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
