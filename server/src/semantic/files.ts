import { remembered } from "../text/remembered";
import { Reads } from "./reads";

/** The files around the one that is being checked, by absolute path. A check learns of them in no other way. */
export interface FileTree {
  /** Undefined where there is no file that can be read. */
  textOf(file: string): string | undefined;
  namesIn(folder: string): readonly string[];
  /** A folder and those above it as far as the project's root, nearest first. */
  foldersUpToRoot(folder: string): readonly string[];
  /** The `test_*.py` files in a folder that may import a module whose last name is this. */
  likelyImporters(folder: string, name: string): readonly string[];
}

/** No path has it, so it can join a method's name and its arguments into one query. */
const separator = "\0";

/** What a tree says now to a query that a `RecordingTree` noted. */
export function answerOf(tree: FileTree, query: string): string | undefined {
  const [method, path = "", name = ""] = query.split(separator);
  if (method === "textOf") return tree.textOf(path);
  if (method === "namesIn" || method === "foldersUpToRoot") return tree[method](path).join(separator);
  return tree.likelyImporters(path, name).join(separator);
}

/** A tree that notes all that is read through it. */
export class RecordingTree implements FileTree {
  readonly reads = new Reads<string>();

  constructor(private readonly tree: FileTree) {}

  textOf(file: string): string | undefined {
    const text = this.tree.textOf(file);
    this.reads.note(`textOf${separator}${file}`, text);
    return text;
  }

  namesIn(folder: string): readonly string[] {
    return this.noted(this.tree.namesIn(folder), "namesIn", folder);
  }

  foldersUpToRoot(folder: string): readonly string[] {
    return this.noted(this.tree.foldersUpToRoot(folder), "foldersUpToRoot", folder);
  }

  likelyImporters(folder: string, name: string): readonly string[] {
    return this.noted(this.tree.likelyImporters(folder, name), "likelyImporters", folder, name);
  }

  hasRead(file: string): boolean {
    return this.reads.answers.has(`textOf${separator}${file}`);
  }

  isCurrent(): boolean {
    return this.reads.isValid((query) => answerOf(this.tree, query));
  }

  private noted(list: readonly string[], ...query: [keyof FileTree, ...string[]]): readonly string[] {
    this.reads.note(query.join(separator), list.join(separator));
    return list;
  }
}

/** The same tree, in which each folder is listed once. */
export function withFixedFolders(tree: FileTree): FileTree {
  return {
    textOf: (file: string): string | undefined => tree.textOf(file),
    namesIn: remembered((folder: string) => tree.namesIn(folder)),
    foldersUpToRoot: remembered((folder: string) => tree.foldersUpToRoot(folder)),
    likelyImporters: (folder: string, name: string): readonly string[] => tree.likelyImporters(folder, name),
  };
}
