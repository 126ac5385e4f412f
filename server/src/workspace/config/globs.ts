import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { ancestorsOf, relativePath } from "../files/paths";
import { orNothing } from "../files/tree";

/**
 * A glob of `include` or `exclude`, made relative to its folder. As in .gitignore, a leading slash stands for that
 * folder, unless the glob is plainly a whole path. Undefined for a whole path that leads elsewhere.
 */
export function relativeGlob(base: string, typed: string): string | undefined {
  // On every host, since a file that is written on Windows is read on Linux too. Before these signs it escapes.
  const written = typed.replace(/\\(?![[\]!# ])/g, "/");
  const [, mark = "", glob = ""] = /^(!?)(.*)/s.exec(written) ?? [];
  const fixed = glob.replace(/[^/]*[*?[{].*/s, "");
  if (!path.isAbsolute(glob) || (fixed !== "/" && existsSync(path.join(base, fixed)))) return written;
  const real = orNothing((folder: string) => realpathSync(folder));
  const home = ancestorsOf(path.resolve(glob)).find((each) => each === base || (real(each) ?? each) === real(base));
  if (home !== undefined) return `${mark}/${relativePath(home, glob) || "**"}`;
  const isWholePath = !glob.startsWith("/") || (/^\/[^/]+\/[^/]/.test(fixed) && existsSync(fixed));
  return isWholePath ? undefined : written;
}
