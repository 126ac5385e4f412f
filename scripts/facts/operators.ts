import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Command } from "commander";
import { parse } from "yaml";

type Entry = string | { readonly func: string; readonly device_check?: string };

const python = process.env.NPUKIT_PYTHON ?? "python3";

function run(...args: string[]): (input?: string) => string {
  return (input = ""): string =>
    execFileSync(python, ["-B", ...args], { input, encoding: "utf8", maxBuffer: 2 ** 28, stdio: ["pipe", "pipe", 2] });
}

function yamlOf<T>(text: string): T {
  return parse(text, { uniqueKeys: false });
}

function yamlIn<T>(...parts: string[]): T {
  return yamlOf(readFileSync(path.join(...parts), "utf8"));
}

type Lists = Record<string, Entry[] | undefined>;

/** The custom operators of a checkout's release branches from 7.2.0 on, whose parameters users may still pass. */
function releasedIn(checkout: string, file: string): Entry[] {
  const git = (...args: string[]): string =>
    execFileSync("git", ["-C", checkout, ...args], { encoding: "utf8", maxBuffer: 2 ** 26 });
  return git("for-each-ref", "--format=%(refname)", "refs/remotes")
    .split("\n")
    .filter((ref) => /\/(v2\.7\.1-)?(7\.[23]|[2-9]\d\.\d)\.\d$/.test(ref))
    .flatMap((ref) => yamlOf<Lists>(git("show", `${ref}:${file}`)).custom ?? []);
}

/** From each operator's schema, or its name alone, to how its tensors' devices are checked. */
function checksOf(...lists: (readonly Entry[] | undefined)[]): Record<string, string> {
  const entries = lists.flatMap((list) => list ?? []).map((each) => (typeof each === "string" ? { func: each } : each));
  return Object.fromEntries(entries.map(({ func, device_check }) => [func, device_check ?? "ExactSame"]));
}

function write(file: string, tables: Record<string, object>): void {
  // One record a line, so that a diff shows what a new release changed.
  const lines = (table: object): string[] =>
    Object.entries(table).map(([key, record]) => `${JSON.stringify(key)}:${JSON.stringify(record)}`);
  const sections = Object.entries(tables).map(([name, table]) => `"${name}":{\n${lines(table).join(",\n")}\n}`);
  writeFileSync(path.join(__dirname, "../..", file), `{\n${sections.join(",\n")}\n}\n`);
  console.log(`Wrote ${file}`);
}

function generate(checkout: string, opPlugin: string): void {
  const [pluginFile, ownFile] = [
    "op_plugin/config/op_plugin_functions.yaml",
    "torch_npu/csrc/aten/npu_native_functions.yaml",
  ];
  const plugin = yamlIn<Lists>(opPlugin, pluginFile);
  const own = yamlIn<Lists>(checkout, ownFile);
  const input = {
    kernels: checksOf(plugin.official, own.supported),
    custom: checksOf(plugin.custom, own.custom),
    released: Object.keys(checksOf(releasedIn(opPlugin, pluginFile), releasedIn(checkout, ownFile))),
  };
  const { source, torch, npu } = JSON.parse(run(path.join(__dirname, "operators.py"))(JSON.stringify(input)));
  write("server/src/facts/generated/operators.json", { source, torch, npu });
  const byName = (schemas: readonly string[]): Record<string, string[]> => {
    const table: Record<string, string[]> = {};
    for (const schema of schemas) {
      const name = schema.split(/[.( ]/, 1).join("");
      table[name] = [...(table[name] ?? []), schema];
    }
    return table;
  };
  const earlier = input.released.filter((schema) => !(schema in input.custom));
  write("server/src/facts/generated/schemas.json", {
    newest: byName(Object.keys(input.custom)),
    earlier: byName(earlier),
  });
}

new Command("npm run facts:operators --")
  .description("Regenerate the table of what operators do. NPUKIT_PYTHON names a Python that has PyTorch.")
  .argument("<checkout>", "a clone of torch_npu, with its release branches")
  .argument("<op-plugin>", "a clone of op-plugin, with its release branches")
  .action(generate)
  .parse();
