import { LRUCache } from "lru-cache";
import type { Module } from "../syntax/ast";
import { maxFileBytes, withinLimits } from "../syntax/limits";
import { parseModule } from "../syntax/module";
import type { Neighbour, Neighbours } from "./project";

/** A parsed file, and the way to those around it. */
export interface Source {
  readonly module: Module;
  readonly neighbours: Neighbours | undefined;
}

/** One that the checked file imports. Its offsets lie past the checked file's, and in no other file's range. */
export interface ImportedSource extends Source {
  /** Absolute. */
  readonly file: string;
  /** As messages name it. */
  readonly path: string;
  /** It is the project's product. Tests call it, and are not to blame for what it does inside. */
  readonly isUnderTest: boolean;
}

let nextBase = maxFileBytes + 1;

/** Many files import one helper, and so does each keystroke. Trees are immutable, so they can all share one. */
const trees = new LRUCache<string, { readonly text: string; readonly module: Module | undefined }>({
  maxSize: 2_000_000,
  sizeCalculation: ({ text }): number => text.length + 1,
});

/** Undefined for a file that is past the parser's limits. */
export function parseNeighbour({ file, path, text, neighbours }: Neighbour): ImportedSource | undefined {
  let tree = trees.get(file);
  if (tree?.text !== text) {
    // An editor does not count a BOM as a column.
    tree = { text, module: withinLimits(() => parseModule(text.replace(/^\uFEFF/, ""), nextBase)) };
    nextBase += text.length + 1;
    trees.set(file, tree);
  }
  return (
    tree.module && { module: tree.module, neighbours, file, path, isUnderTest: neighbours?.isUnderTest() ?? false }
  );
}
