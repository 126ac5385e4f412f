import fs from "node:fs";
import path from "node:path";
import { convertPathToPattern, globby, isIgnoredByIgnoreFiles } from "globby";
import ignore, { type Ignore } from "ignore";
import { placeOf } from "../../facts/patch-place";
import type { Config, Patterns } from "../config/config";
import { foldersUpToRoot, isInside, projectRootOf, relativePath } from "./paths";

/** Installed packages bring tests of their own, and a virtual environment is not always ignored by git. */
const foreignFolders = ["node_modules", "site-packages", "dist-packages"];

/**
 * The Python files, patches and diffs in a folder, sorted, less hidden ones and what git ignores. Links to folders
 * are not followed, so a loop does no harm; a link to a file is listed even if it is broken, so that it is reported.
 * `onUnreadable` hears of each folder that should have been searched and could not be listed.
 */
export async function filesIn(folder: string, onUnreadable?: (folder: string) => void): Promise<string[]> {
  const failed = new Set<string>();
  const options = {
    cwd: folder,
    gitignore: true,
    ignore: foreignFolders.map((name) => `**/${name}/**`),
    followSymbolicLinks: false,
    suppressErrors: true,
    fs: notingFailures(failed),
  };
  const entries = await globby("**/*.{py,patch,diff}", { ...options, onlyFiles: false, objectMode: true });
  if (onUnreadable && failed.size > 0) {
    // The walk also tries hidden and ignored folders, which are no loss.
    const wanted = [".", ...(await globby("**", { ...options, onlyDirectories: true }))];
    for (const each of wanted.map((name) => path.resolve(folder, name)).sort()) {
      if (failed.has(each)) onUnreadable(each);
    }
  }
  return entries
    .filter((entry) => !entry.dirent.isDirectory())
    .map((entry) => path.resolve(folder, entry.path))
    .sort();
}

type Listed = (error: Error | null, entries: fs.Dirent[]) => void;

/** The library either stops at the first folder that it cannot list, or passes over all of them without a word. */
function notingFailures(failed: Set<string>): typeof fs {
  const readdir = (folder: string, options: { withFileTypes: true }, done: Listed): void =>
    fs.readdir(folder, options, (error, entries) => {
      if (error) failed.add(path.resolve(folder));
      done(error, entries);
    });
  return { ...fs, readdir: readdir as typeof fs.readdir };
}

/** Whether the configuration keeps npukit away from a file or a folder. */
export function isExcluded(file: string, { enable, exclude }: Config): boolean {
  return !enable || (exclude !== undefined && matches(exclude, file));
}

/** Whether the configuration asks for a file, going by its absolute path alone. */
export function isTestFile(file: string, config: Config): boolean {
  if (isExcluded(file, config)) return false;
  if (!file.endsWith(".py")) return placeOf(file.replaceAll(path.sep, "/")) !== undefined;
  if (config.include) return matches(config.include, file);
  if (/^test_|_test\.py$/.test(path.basename(file))) return true;
  // The folders above the project, such as /home/test, say nothing about it.
  const above = path.dirname(projectRootOf(path.dirname(file)) ?? path.parse(file).root);
  return /(^|\/)tests?\//.test(relativePath(above, file));
}

/** Whether a search of its project would check this file. The editor asks when a file is opened. */
export async function isSearched(file: string, config: Config): Promise<boolean> {
  const cwd = projectRootOf(path.dirname(file)) ?? path.dirname(file);
  const isHidden = /(^|\/)\./.test(relativePath(cwd, file));
  const isForeign = file.split(path.sep).some((name) => foreignFolders.includes(name));
  if (isHidden || isForeign || !isTestFile(file, config)) return false;
  const ignoreFiles = foldersUpToRoot(path.dirname(file))
    .filter((folder) => isInside(cwd, folder))
    .map((folder) => convertPathToPattern(relativePath(cwd, path.join(folder, ".gitignore"))));
  return !(await isIgnoredByIgnoreFiles(ignoreFiles, { cwd, suppressErrors: true }))(file);
}

interface Glob {
  readonly rules: Ignore;
  readonly isException: boolean;
}

const compiled = new WeakMap<Patterns, readonly Glob[]>();

/** The last glob that covers a file decides. Unlike git's, an exception reaches into an excluded folder. */
function matches(patterns: Patterns, file: string): boolean {
  const globs = compiled.get(patterns) ?? patterns.globs.map(compile);
  compiled.set(patterns, globs);
  const name = relativePath(patterns.base, file);
  return ignore.isPathValid(name) && globs.findLast(({ rules }) => rules.ignores(name))?.isException === false;
}

/** A line of .gitignore, but that it may start with `./` or `#`, and may name a folder that is asked about itself. */
function compile(written: string): Glob {
  const glob = written
    .replace(/^!|(?<=.)\/$/g, "")
    .replace(/^\.\//, "/")
    .replace(/^#/, "\\#");
  return { rules: ignore({ ignorecase: false }).add(alternativesOf(glob)), isException: written.startsWith("!") };
}

/** `{a,b}` is no part of .gitignore's syntax. */
function alternativesOf(glob: string): string[] {
  const [, before, choices, after] = /^(.*)\{([^{}]*,[^{}]*)\}(.*)$/.exec(glob) ?? [];
  return choices === undefined ? [glob] : choices.split(",").flatMap((each) => alternativesOf(before + each + after));
}
