import path from "node:path";
import type { Neighbour, Neighbours, SourceFile } from "../../analysis/neighbours";
import { importedModules } from "./imports";
import { relativePath } from "./paths";
import { disk, type FileTree, orNothing, withFixedFolders } from "./tree";

/** In a checkout of either, the folder of that name is the installed package's source, not a helper of the tests. */
const installedPackages = new Set(["torch", "torch_npu"]);

/** How many folders above a file its collector may be. */
const collectorReach = 2;

/** A text, saved or not, with the files that stand around its path. Make one for each check. */
export function sourceAt(file: string, text: string, tree: FileTree = disk): SourceFile {
  return { text, neighbours: new TreeNeighbours(path.resolve(file), withFixedFolders(tree)) };
}

class TreeNeighbours implements Neighbours {
  constructor(
    private readonly file: string,
    private readonly tree: FileTree,
  ) {}

  conftests(): readonly Neighbour[] {
    return this.folders()
      .map((folder) => path.join(folder, "conftest.py"))
      .filter((file) => file !== this.file)
      .flatMap((file) => this.open(file) ?? [])
      .reverse();
  }

  imported(module: string): readonly Neighbour[] {
    const name = module.replace(/^\.+/, "");
    const dots = module.length - name.length;
    const parts = name === "" ? [] : name.split(".");
    if (dots > 0) {
      const base = path.resolve(this.file, "../".repeat(dots));
      const own = this.open(path.join(base, "__init__.py"));
      return [...(own && own.path !== this.nameOf(this.file) ? [own] : []), ...this.runBy(base, parts)];
    }
    if (installedPackages.has(parts[0] ?? "")) return [];
    for (const folder of this.folders()) {
      const found = this.runBy(folder, parts);
      if (found.length > 0) return found;
    }
    return [];
  }

  collector(): { readonly file: Neighbour; readonly module: string } | undefined {
    const stem = path.basename(this.file, ".py");
    for (const folder of this.folders().slice(0, collectorReach + 1)) {
      for (const candidate of this.tree.likelyImporters(folder, stem)) {
        const file = candidate === this.file ? undefined : this.open(candidate);
        if (!file) continue;
        const ownNames = this.namesFrom(folder);
        const module = orNothing(importedModules)(file.text)?.find((each) => ownNames.includes(each));
        if (module !== undefined) return { file, module };
      }
    }
    return undefined;
  }

  /** What a file in that folder can call this one: `jit.test_x`, `.jit.test_x`, `test.jit.test_x`. */
  private namesFrom(folder: string): string[] {
    const from = (base: string): string => relativePath(base, this.file).replace(/\.py$/, "").replaceAll("/", ".");
    return [`.${from(folder)}`, ...this.folders().slice(this.folders().indexOf(folder)).map(from)];
  }

  /** The files that run when these parts are imported from a folder. A folder with no `__init__.py` runs none. */
  private runBy(folder: string, [first, ...rest]: readonly string[]): Neighbour[] {
    if (first === undefined) return [];
    const names = this.tree.namesIn(folder);
    if (!names.includes(first) && !names.includes(`${first}.py`)) return [];
    const inner = path.join(folder, first);
    const initializer = names.includes(first) ? this.open(path.join(inner, "__init__.py")) : undefined;
    if (initializer) return [initializer, ...this.runBy(inner, rest)];
    // test/io.py's own `import io` means another module.
    const module = names.includes(`${first}.py`) && `${inner}.py` !== this.file ? this.open(`${inner}.py`) : undefined;
    if (module) return [module];
    return names.includes(first) ? this.runBy(inner, rest) : [];
  }

  private open(file: string): Neighbour | undefined {
    const text = this.tree.textOf(file);
    return text === undefined
      ? undefined
      : { path: this.nameOf(file), text, neighbours: new TreeNeighbours(file, this.tree) };
  }

  /** From the project's root. Outside any project the search ends at the disk's root, and the name is the full path. */
  private nameOf(file: string): string {
    const top = this.folders().at(-1) ?? "";
    return top === path.dirname(top) ? file : relativePath(top, file);
  }

  private folders(): readonly string[] {
    return this.tree.foldersUpToRoot(path.dirname(this.file));
  }
}
