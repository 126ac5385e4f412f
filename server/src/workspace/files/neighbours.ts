import path from "node:path";
import type { FileTree } from "../../semantic/files";
import { type SourceFile, sourceIn } from "../../semantic/project";
import { disk } from "./tree";

/** A text, saved or not, with the files that stand around its path. Make one for each check. */
export function sourceAt(file: string, text: string, tree: FileTree = disk): SourceFile {
  return sourceIn(tree, path.resolve(file), text);
}
