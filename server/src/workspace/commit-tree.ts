import path from "node:path";
import type { FileTree } from "../semantic/files";
import { importedWords } from "../semantic/imports";
import { remembered } from "../text/remembered";
import { decode } from "./files/encoding";
import { ancestorsOf, isInside, relativePath } from "./files/paths";
import { importersByIndex, isCollector, orNothing } from "./files/tree";
import { askGit, blobsIn } from "./git";

/** A repository's files as a commit has them, under the paths that they would have if it were checked out. */
export function treeAt(root: string, commit: string): FileTree {
  const texts = new Map<string, string | undefined>();

  /** The object of each name in a folder. */
  const entriesIn = remembered((folder: string): ReadonlyMap<string, string> => {
    const listed = isInside(root, folder) && askGit(root, ["ls-tree", "-z", `${commit}:${relativePath(root, folder)}`]);
    return new Map([...(listed || "").matchAll(/(\w+)\t([^\0]+)/g)].map(([, id = "", name = ""]) => [name, id]));
  });
  const namesIn = remembered((folder: string): readonly string[] => [...entriesIn(folder).keys()].sort());

  /** In one call, since starting git costs more than reading a file. */
  function textsOf(files: readonly string[]): (string | undefined)[] {
    const idOf = (file: string): string => entriesIn(path.dirname(file)).get(path.basename(file)) ?? "";
    const wanted = files.filter((file) => !texts.has(file) && idOf(file) !== "");
    const blobs = blobsIn(root, wanted.map(idOf));
    for (const [index, file] of wanted.entries()) {
      const bytes = blobs[index];
      texts.set(file, bytes && orNothing(decode)(bytes)?.text);
    }
    return files.map((file) => texts.get(file));
  }

  return {
    namesIn,
    textOf: (file: string): string | undefined => textsOf([file])[0],
    foldersUpToRoot: (folder: string): readonly string[] => ancestorsOf(folder).filter((each) => isInside(root, each)),
    likelyImporters: importersByIndex((folder) => {
      const files = namesIn(folder)
        .filter(isCollector)
        .map((name) => path.join(folder, name));
      const all = textsOf(files);
      return files.map((file, index) => [file, importedWords(all[index] ?? "")]);
    }),
  };
}
