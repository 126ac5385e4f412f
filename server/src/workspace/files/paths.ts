import { existsSync } from "node:fs";
import path from "node:path";

/** A folder and those above it, nearest first. */
export function ancestorsOf(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestorsOf(parent)];
}

function nearestWith(folder: string, markers: readonly string[]): string | undefined {
  return ancestorsOf(folder).find((ancestor) => markers.some((marker) => existsSync(path.join(ancestor, marker))));
}

/** The git working tree that holds a folder or, outside git, the nearest folder that looks like a project. */
export function projectRootOf(folder: string): string | undefined {
  return nearestWith(folder, [".git"]) ?? nearestWith(folder, ["npukit.toml", "pyproject.toml", "setup.py"]);
}

/** A folder and those above it as far as the project's root, nearest first. */
export function foldersUpToRoot(folder: string): string[] {
  const root = projectRootOf(folder) ?? "";
  return ancestorsOf(folder).filter((ancestor) => ancestor.length >= root.length);
}

/** npukit's own folder, which holds dist/, docs/ and data/. */
export function packageRoot(): string {
  return nearestWith(__dirname, ["package.json"]) ?? __dirname;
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
