import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { globbySync } from "globby";

/** A folder of server/src may import those before it. The two front ends share the last place. */
const layers = [
  "text",
  "syntax",
  "semantic",
  "facts",
  "analysis",
  "fixes",
  "rules",
  "engine",
  "workspace",
  "features",
  "lsp",
  "cli",
];
const frontEnds = ["lsp", "cli"];

/** What Node offers that touches nothing outside the process. */
const pureBuiltins = /^(node:)?(path(\/posix)?|crypto|util)$/;
const ioPackages = /^(execa|globby|tree-kill|write-file-atomic)$/;

/** Type-only imports count too, which is why this reads the source and not a bundler's graph. */
const specifiers = /^(?:import|export)\s[^;"`]*?\bfrom "([^"]+)"|^import "([^"]+)"|\b(?:import|require)\("([^"]+)"\)/gm;

function layerOf(file: string): string | undefined {
  return /^server\/src\/(?!protocol\/)([^/]+)\//.exec(file)?.[1];
}

/** The layers above workspace/, and all of a feature but its io/ folder. */
function isPure(file: string): boolean {
  const layer = layerOf(file);
  if (layer === "features") return !file.includes("/io/");
  return layer !== undefined && layers.indexOf(layer) < layers.indexOf("workspace");
}

function isRule(file: string): boolean {
  return /^server\/src\/rules\/(?!rule$|registry$)/.test(file);
}

/** Paths are from the project's root, with no extension. */
function faultOfFileImport(file: string, target: string): string | undefined {
  if (target === "package.json" || target === "server/src/protocol") {
    const layer = layerOf(file);
    return target !== "package.json" && layer && layer !== "lsp"
      ? "only lsp/ and the client speak the protocol"
      : undefined;
  }
  if (file.startsWith("client/"))
    return target.startsWith("client/") ? undefined : "the client takes only server/src/protocol";
  if (file.startsWith("server/src/protocol")) {
    return target.startsWith("server/src/protocol/")
      ? undefined
      : "the protocol must not bring server code into the client";
  }
  const [from, to] = [layerOf(file), layerOf(target)];
  if (to === undefined) return "the server imports only from its layers";
  if (from === undefined) return undefined;
  if (from !== to && frontEnds.includes(from) && frontEnds.includes(to)) return "the front ends share nothing directly";
  if (layers.indexOf(to) > layers.indexOf(from)) return `${from}/ comes before ${to}/`;
  if (isPure(file) && !isPure(target)) return "a feature's core does no I/O; that goes in its io/ folder";
  if (/analysis\/(domain|interpreter)\//.test(file) && target.includes("analysis/models/"))
    return "the interpreter knows Python alone, and asks the models through interpreter/models";
  const usesRule =
    from === "rules" && file !== "server/src/rules/registry" && (isRule(target) || target.endsWith("/registry"));
  return usesRule ? "only the registry imports a rule; shared code goes in analysis/queries/ or fixes/" : undefined;
}

function faultOfPackageImport(file: string, name: string): string | undefined {
  const layer = layerOf(file);
  if (name.includes("tree-sitter") && layer !== "syntax") return "only syntax/ touches tree-sitter";
  if (/^vscode($|-languageclient)/.test(name) && !file.startsWith("client/")) return "only the client runs in VS Code";
  if (name.startsWith("vscode-languageserver") && layer && layer !== "lsp") return "only lsp/ speaks LSP";
  const doesIo = ioPackages.test(name) || (isBuiltin(name) && !pureBuiltins.test(name));
  return doesIo && isPure(file) ? `${layer}/ does no I/O` : undefined;
}

function faultsIn(root: string, source: string): string[] {
  const file = source.replace(/\.ts$/, "");
  const layer = layerOf(file);
  if (layer && !layers.includes(layer)) return [`${source}: ${layer}/ has no place among the layers`];
  return [...readFileSync(path.join(root, source), "utf8").matchAll(specifiers)].flatMap((match) => {
    const name = match[1] ?? match[2] ?? match[3] ?? "";
    const fault = name.startsWith(".")
      ? faultOfFileImport(file, path.posix.join(path.posix.dirname(file), name))
      : faultOfPackageImport(file, name);
    return fault ? [`${source}: imports "${name}", but ${fault}`] : [];
  });
}

const root = process.argv[2] ?? path.resolve(__dirname, "..");
const sources = globbySync("{client,server}/src/**/*.ts", { cwd: root }).sort();
const faults = sources.flatMap((source) => faultsIn(root, source));
console.log(faults.join("\n") || `The imports of ${sources.length} files run the right way.`);
process.exitCode = faults.length > 0 || sources.length === 0 ? 1 : 0;
