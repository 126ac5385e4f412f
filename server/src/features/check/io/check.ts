import path from "node:path";
import { setFlagsFromString } from "node:v8";
import { check, type Report } from "../../../engine/check";
import { severityOf } from "../../../engine/selection";
import type { Settings } from "../../../engine/settings";
import { releaseNamed } from "../../../facts/releases";
import type { FileTree } from "../../../semantic/files";
import { loadParser } from "../../../syntax/parser";
import type { Config } from "../../../workspace/config/config";
import { sourceAt } from "../../../workspace/files/neighbours";
import { packageRoot } from "../../../workspace/files/paths";
import { disk } from "../../../workspace/files/tree";

let parserLoaded: Promise<void> | undefined;

/** Await this before any call into the engine. `settingsOf` and `checkText` do. */
export function engineReady(): Promise<void> {
  parserLoaded ??= startParser();
  return parserLoaded;
}

function startParser(): Promise<void> {
  // V8 starts to optimise the grammar's huge lexer after a few lines, and Node waits for that before it exits.
  // With this budget, only a run long enough to gain from it does so.
  setFlagsFromString("--wasm-tiering-budget=100000000");
  // Left alone, V8 lets garbage grow to four times the live heap on a machine with memory to spare.
  setFlagsFromString("--heap-growing-percent=100");
  return loadParser(path.join(packageRoot(), "dist"));
}

/** The part of a configuration that the engine reads. */
export async function settingsOf(config: Config): Promise<Settings> {
  await engineReady();
  const {
    select,
    extendSelect,
    ignore,
    severity,
    transfer,
    adaptors = [],
    backends = "auto",
    release,
    hardware,
  } = config;
  const settings = {
    select,
    extendSelect,
    ignore,
    severity,
    transfer,
    adaptors,
    backends,
    release,
    hardware,
    unsupported: undefined,
  };
  if (!release || !hardware || !severityOf("unsupported-api", settings)) return settings;
  const { unsupportedApis } = await import("../../api/io/tables");
  return { ...settings, unsupported: unsupportedApis(releaseNamed(release)?.pytorch ?? release, hardware) };
}

export function isPatch(file: string): boolean {
  return /\.(patch|diff)$/.test(file);
}

/** Checks the text of a Python file or a patch, saved or not. Throws a UserError for one past the engine's limits. */
export async function checkText(file: string, text: string, config: Config, tree: FileTree = disk): Promise<Report> {
  const settings = await settingsOf(config);
  if (!isPatch(file)) return check(sourceAt(file, text, tree), settings);
  return (await import("../../patch/io/check")).checkPatchFile(
    path.resolve(file),
    text,
    config.upstream,
    settings,
    tree,
  );
}
