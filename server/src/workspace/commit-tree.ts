import path from "node:path";
import type { FileTree } from "../semantic/files";
import { decode } from "./files/encoding";
import { ancestorsOf, isInside, relativePath } from "./files/paths";
import { isCollector, orNothing } from "./files/tree";
import { askGit, contentAt, filesHolding } from "./git";

/** A repository's files as a commit has them, under the paths that they would have if it were checked out. */
export function treeAt(root: string, commit: string): FileTree {
  const texts = new Map<string, string | undefined>();
  const listings = new Map<string, readonly string[]>();

  const namesIn = (folder: string): readonly string[] => {
    if (!listings.has(folder) && isInside(root, folder)) {
      const listed = askGit(root, ["ls-tree", "-z", "--name-only", `${commit}:${relativePath(root, folder)}`]);
      listings.set(folder, listed?.split("\0").slice(0, -1).sort() ?? []);
    }
    return listings.get(folder) ?? [];
  };

  return {
    namesIn,
    textOf(file: string): string | undefined {
      if (!texts.has(file) && namesIn(path.dirname(file)).includes(path.basename(file))) {
        const bytes = contentAt(root, commit, relativePath(root, file));
        texts.set(file, bytes && orNothing(decode)(bytes)?.text);
      }
      return texts.get(file);
    },
    foldersUpToRoot: (folder: string): readonly string[] => ancestorsOf(folder).filter((each) => isInside(root, each)),
    likelyImporters: (folder: string, name: string): readonly string[] =>
      filesHolding(
        root,
        commit,
        ["--max-depth=0", "-w", "-e", name],
        [`:(literal)${relativePath(root, folder) || "."}`],
      )
        .map((file) => path.join(root, file))
        .filter(isCollector),
  };
}
