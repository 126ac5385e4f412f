import { type Stats, statSync } from "node:fs";
import path from "node:path";
import { setFlagsFromString } from "node:v8";
import type { ConfigLayer } from "../workspace/config/config";
import { configFor } from "../workspace/config/load";
import { causeOf, failureIn, fileError } from "../workspace/files/errors";
import type { ConfiguredFile } from "../workspace/search";
import type { Terminal } from "./terminal";

/**
 * The files that the paths on a command line stand for, each once. A mistyped path or a bad configuration throws
 * before any file is touched. With `forceExclude`, a named file must be one that a search would check.
 */
export async function targetsOf(
  paths: readonly string[],
  overrides: ConfigLayer,
  forceExclude = false,
): Promise<ConfiguredFile[]> {
  const targets: ConfiguredFile[] = [];
  for (const named of paths.map((each) => path.resolve(each))) {
    const files = isFolder(named)
      ? await (await import("../workspace/search")).testFilesIn(named, overrides)
      : await namedTarget(named, overrides, forceExclude);
    for (const file of files) targets.push(file);
  }
  return [...new Map(targets.map((target) => [target.path, target])).values()];
}

/** A file that is named by its absolute path, or nothing if `forceExclude` skips it. */
export async function namedTarget(
  file: string,
  overrides: ConfigLayer,
  forceExclude = false,
): Promise<ConfiguredFile[]> {
  const config = await configFor(file, overrides);
  const wanted = !forceExclude || (await import("../workspace/files/find")).isTestFile(file, config);
  return wanted ? [{ path: file, config }] : [];
}

/** Throws if there is nothing at the path. Other troubles, such as a loop of links, are met when it is read. */
export function isFolder(named: string): boolean {
  let stats: Stats | undefined;
  try {
    stats = statSync(named);
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? ""))
      throw fileError(named, causeOf(error));
  }
  return stats?.isDirectory() ?? false;
}

/** Works on each file in turn. One that fails gets a line on stderr and stops no other. Returns those lines. */
export async function forEachFile<File extends { readonly path: string }>(
  files: readonly File[],
  terminal: Terminal,
  work: (file: File) => Promise<void>,
): Promise<string[]> {
  // A run is over before inlining pays for its compile time, so it is quicker to compile more code less well.
  setFlagsFromString("--no-turbo-inlining");
  setFlagsFromString("--sparkplug");
  const failures: string[] = [];
  for (const [index, file] of files.entries()) {
    terminal.progress?.(index, files.length);
    try {
      await work(file);
    } catch (error) {
      const line = failureIn(file.path, error).text[terminal.language];
      failures.push(line);
      terminal.err(`npukit: ${line}\n`);
    }
  }
  terminal.progress?.(files.length, files.length);
  return failures;
}
