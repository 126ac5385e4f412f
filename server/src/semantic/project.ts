import path from "node:path";
import { type FileTree, withFixedFolders } from "./files";
import { importedModules } from "./imports";

/** A Python file, with the files around it. */
export interface SourceFile {
  readonly text: string;
  /** Absent for a buffer that is not on disk. */
  readonly neighbours?: Neighbours;
}

export interface Neighbour extends SourceFile {
  /** Absolute. */
  readonly file: string;
  /** Names it in messages: from the project's root or, outside any project, in full. */
  readonly path: string;
}

export interface ImportedFile extends Neighbour {
  /** The parts of the imported name that come after this file's own: `["f"]` for `a.py` and `a.f`. */
  readonly rest: readonly string[];
}

/** In a checkout of either, the folder of that name is the installed package's source, not a helper of the tests. */
const installedPackages = new Set(["torch", "torch_npu"]);

const metadataFiles = ["pyproject.toml", "setup.py", "setup.cfg"];

/** How many folders above a file its collector may be. */
const collectorReach = 2;

/** A text, saved or not, at an absolute path among other files. Make one for each check. */
export function sourceIn(tree: FileTree, file: string, text: string): SourceFile {
  return { text, neighbours: new Neighbours(file, withFixedFolders(tree)) };
}

/** Finds the project's own files as Python and pytest would from one file. Each method reads only when it is called. */
export class Neighbours {
  constructor(
    private readonly file: string,
    private readonly tree: FileTree,
  ) {}

  /** The `conftest.py` files above the file, outermost first. */
  conftests(): readonly Neighbour[] {
    return this.folders()
      .filter((folder) => this.tree.namesIn(folder).includes("conftest.py"))
      .map((folder) => path.join(folder, "conftest.py"))
      .filter((file) => file !== this.file)
      .flatMap((file) => this.open(file) ?? [])
      .reverse();
  }

  /** The files that importing a dotted name runs, packages first. Leading dots make it relative. */
  imported(module: string): readonly ImportedFile[] {
    const name = module.replace(/^\.+/, "");
    const dots = module.length - name.length;
    const parts = name === "" ? [] : name.split(".");
    if (dots > 0) {
      const base = path.resolve(this.file, "../".repeat(dots));
      const own = this.open(path.join(base, "__init__.py"), parts);
      return [...(own && own.file !== this.file ? [own] : []), ...this.runBy(base, parts)];
    }
    if (installedPackages.has(parts[0] ?? "")) return [];
    for (const folder of this.folders()) {
      const found = this.runBy(folder, parts);
      if (found.length > 0) return found;
    }
    return [];
  }

  /** A nearby `test_*.py` that imports this file, and the module name that it uses. */
  collector(): { readonly file: Neighbour; readonly module: string } | undefined {
    const stem = path.basename(this.file, ".py");
    for (const folder of this.folders().slice(0, collectorReach + 1)) {
      for (const candidate of this.tree.likelyImporters(folder, stem)) {
        const file = candidate === this.file ? undefined : this.open(candidate);
        if (!file) continue;
        const ownNames = this.namesFrom(folder);
        const module = importedModules(file.text).find((each) => ownNames.includes(each));
        if (module !== undefined) return { file, module };
      }
    }
    return undefined;
  }

  /**
   * Whether this file is part of the package that the project ships, and so is the code under test and no helper of
   * the tests. The project's own metadata names that package.
   */
  isUnderTest(): boolean {
    const root = this.folders().at(-1) ?? "";
    const parts = path.relative(root, this.file).split(path.sep);
    const [name = "", ...inner] = parts[0] === "src" ? parts.slice(1) : parts;
    if (inner.length === 0 || parts.some((part) => /(^|_)test|^conftest/.test(part))) return false;
    return metadataFiles.some((each) => {
      const named = this.tree.textOf(path.join(root, each))?.matchAll(/\bname\s*=\s*["']?([\w.-]+)/g) ?? [];
      return [...named].some(([, project = ""]) =>
        project.toLowerCase().replaceAll("-", "_").includes(name.toLowerCase()),
      );
    });
  }

  /** What a file in that folder can call this one: `jit.test_x`, `.jit.test_x`, `test.jit.test_x`. */
  private namesFrom(folder: string): string[] {
    const from = (base: string): string =>
      path.relative(base, this.file).replace(/\.py$/, "").replaceAll(path.sep, ".");
    return [`.${from(folder)}`, ...this.folders().slice(this.folders().indexOf(folder)).map(from)];
  }

  /** The files that run when these parts are imported from a folder. A folder with no `__init__.py` runs none. */
  private runBy(folder: string, [first, ...rest]: readonly string[]): ImportedFile[] {
    if (first === undefined) return [];
    const names = this.tree.namesIn(folder);
    if (!names.includes(first) && !names.includes(`${first}.py`)) return [];
    const inner = path.join(folder, first);
    const initializer = names.includes(first) ? this.open(path.join(inner, "__init__.py"), rest) : undefined;
    if (initializer) return [initializer, ...this.runBy(inner, rest)];
    // test/io.py's own `import io` means another module.
    const isModule = names.includes(`${first}.py`) && `${inner}.py` !== this.file;
    const module = isModule ? this.open(`${inner}.py`, rest) : undefined;
    if (module) return [module];
    return names.includes(first) ? this.runBy(inner, rest) : [];
  }

  private open(file: string, rest: readonly string[] = []): ImportedFile | undefined {
    const text = this.tree.textOf(file);
    if (text === undefined) return undefined;
    return { file, path: this.nameOf(file), text, rest, neighbours: new Neighbours(file, this.tree) };
  }

  private nameOf(file: string): string {
    const top = this.folders().at(-1) ?? "";
    return top === path.dirname(top) ? file : path.relative(top, file).replaceAll(path.sep, "/");
  }

  private folders(): readonly string[] {
    return this.tree.foldersUpToRoot(path.dirname(this.file));
  }
}
