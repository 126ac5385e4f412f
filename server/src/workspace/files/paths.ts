import { existsSync } from "node:fs";
import path from "node:path";

/** A folder and those above it, nearest first. */
export function ancestorsOf(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestorsOf(parent)];
}

function holding(...names: string[]): (folder: string) => boolean {
  return (folder: string): boolean => names.some((name) => existsSync(path.join(folder, name)));
}

/**
 * The git working tree that holds a folder or, outside git, the outermost folder that looks like a project:
 * tests have packages of their own, such as test/cpp_extensions with its setup.py.
 */
export function projectRootOf(folder: string): string | undefined {
  const ancestors = ancestorsOf(folder);
  return ancestors.find(holding(".git")) ?? ancestors.findLast(holding("npukit.toml", "pyproject.toml", "setup.py"));
}

/** A folder and those above it as far as the project's root, nearest first. */
export function foldersUpToRoot(folder: string): string[] {
  const root = projectRootOf(folder) ?? "";
  return ancestorsOf(folder).filter((ancestor) => ancestor.length >= root.length);
}

/** npukit's own folder, which holds dist/, docs/ and data/. */
export function packageRoot(): string {
  return ancestorsOf(__dirname).find(holding("package.json")) ?? __dirname;
}

/** The way from a folder to a file, with forward slashes on every system. */
export function relativePath(folder: string, file: string): string {
  return path.relative(folder, file).replaceAll(path.sep, "/");
}

export function isInside(folder: string, file: string): boolean {
  const relative = relativePath(folder, file);
  return !/^\.\.(\/|$)/.test(relative) && !path.isAbsolute(relative);
}

/** How messages name a file: from the working folder if it is in there, else in full. */
export function displayPath(file: string): string {
  return isInside(process.cwd(), file) ? relativePath(process.cwd(), file) || "." : path.resolve(file);
}
