import path from "node:path";
import type { FileTree } from "../../server/src/semantic/files";
import { sourceIn } from "../../server/src/semantic/project";
import { ancestorsOf } from "../../server/src/workspace/files/paths";

/** Files that are on no disk, by their paths from the project's root. */
export function treeOf(files: Record<string, string>, top = "/project"): FileTree {
  const root = path.resolve(top);
  const paths = () => Object.keys(files).map((name) => path.join(root, name));
  const namesIn = (folder) => [
    ...new Set(
      paths()
        .filter((file) => file.startsWith(folder + path.sep))
        .map((file) => path.relative(folder, file).split(path.sep)[0]),
    ),
  ];
  return {
    textOf: (file) => files[path.relative(root, file).replaceAll(path.sep, "/")],
    namesIn,
    foldersUpToRoot: (folder) => ancestorsOf(folder).filter((each) => each.length >= root.length),
    likelyImporters: (folder) =>
      namesIn(folder)
        .filter((name) => /^test_.*\.py$/.test(name))
        .map((name) => path.join(folder, name)),
  };
}

/** The text of test_case.py, among other files. */
export function among(text: string, files: Record<string, string> = {}, tree = undefined, top = "/project") {
  return sourceIn(tree ?? treeOf(files, top), path.resolve(top, "test_case.py"), text);
}
