import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { type BuildOptions, build, type Plugin, type PluginBuild } from "esbuild";
import writeFileAtomic from "write-file-atomic";
import { thirdPartyNotices } from "./notices";

const root = path.resolve(__dirname, "..");
const dist = path.join(root, "dist");
const codeCache = path.join(dist, `cli-${process.platform}-${process.arch}.cache`);

/**
 * Node scans a whole file before it runs any of it. Each of these libraries gets a file of its own, which is
 * read when the module that imports it is first used, so that `check FILE` pays for none of them.
 */
const lazyLibraries = [
  "diff",
  "execa",
  "globby",
  "iconv-lite",
  "picomatch",
  "smol-toml",
  "string-width",
  "write-file-atomic",
  "zod",
];

const wasmFiles = ["web-tree-sitter/web-tree-sitter.wasm", "tree-sitter-python/tree-sitter-python.wasm"];

const separateFiles: Plugin = {
  name: "separate-files",
  setup(bundler: PluginBuild): void {
    bundler.onResolve({ filter: new RegExp(`^(${lazyLibraries.join("|")})$`) }, (request) => ({
      path: `./lib/${request.path}.js`,
      external: true,
    }));
    bundler.onResolve({ filter: /^\.\/lsp\/server$/ }, () => ({ path: "./server.js", external: true }));
  },
};

const bundles: BuildOptions[] = [
  { entryPoints: { npukit: "server/src/launch.ts" } },
  { entryPoints: { cli: "server/src/main.ts" }, plugins: [separateFiles] },
  { entryPoints: { server: "server/src/lsp/server.ts" }, plugins: [separateFiles] },
  { entryPoints: { extension: "client/src/extension.ts" }, external: ["vscode"] },
  { entryPoints: Object.fromEntries(lazyLibraries.map((name) => [`lib/${name}`, name])), minifyIdentifiers: true },
];

/** Whatever is running from dist/ meanwhile sees the old file or the new one, never half of one. */
async function publish(file: string, contents: Uint8Array | string): Promise<void> {
  const bytes = Buffer.from(contents);
  mkdirSync(path.dirname(file), { recursive: true });
  await writeFileAtomic(file, bytes, { mode: bytes.subarray(0, 2).toString() === "#!" ? 0o755 : 0o644, fsync: false });
}

/** Returns the source files that went in. */
async function bundle(options: BuildOptions): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    outdir: dist,
    bundle: true,
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    // Names are kept, so that a stack in a bug report can be read.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: "none",
    // require() spares the start of Node's ES module loader.
    supported: { "dynamic-import": false },
    // Its ES module build needs import.meta, which a CommonJS bundle lacks.
    alias: { "web-tree-sitter": "./node_modules/web-tree-sitter/web-tree-sitter.cjs" },
    logLevel: "warning",
    ...options,
    write: false,
    metafile: true,
  });
  await Promise.all(outputFiles.map((file) => publish(file.path, file.contents)));
  return Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
}

/** Checks the examples, so that all the code of a check is compiled, and gives what V8 made of it. */
function compiledCli(): Buffer {
  // V8 takes cached code only under the flags that it was made with, and at a start none is set yet.
  const program = `
    require("node:v8").setFlagsFromString = () => {};
    process.argv = [process.execPath, "npukit", "check", "--no-cache", "examples"];
    process.execArgv = [];
    const { script } = require("./dist/npukit.js");
    process.on("exit", () => require("node:fs").writeFileSync(3, script.createCachedData()));`;
  const stdio = ["ignore", "ignore", "pipe", "pipe"] as const;
  const { output, stderr } = spawnSync(process.execPath, ["-e", program], {
    cwd: root,
    stdio: [...stdio],
    maxBuffer: 2 ** 26,
  });
  if (!output[3]?.length) throw new Error(`The built CLI does not start: ${stderr}`);
  return output[3];
}

async function main(): Promise<void> {
  // V8 would take the old code for any new source of the same length.
  rmSync(codeCache, { force: true });
  const inputs = (await Promise.all(bundles.map(bundle))).flat();
  for (const file of wasmFiles) {
    inputs.push(`node_modules/${file}`);
    await publish(path.join(dist, path.basename(file)), readFileSync(path.join(root, "node_modules", file)));
  }
  await publish(path.join(dist, "THIRD-PARTY-NOTICES.txt"), thirdPartyNotices(root, inputs));
  await publish(codeCache, compiledCli());
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
