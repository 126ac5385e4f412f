import path from "node:path";
import type { Module } from "../syntax/ast";
import { withinLimits } from "../syntax/limits";
import type { FileTree } from "./files";
import { importedModules } from "./imports";
import { Revision } from "./revision";

/** A Python file, with the files around it. */
export interface SourceFile {
  readonly text: string;
  /** Absent for a buffer that is not on disk. */
  readonly neighbours?: Neighbours;
}

/** A parsed file, and the way to those around it. */
export interface Source {
  readonly module: Module;
  readonly neighbours: Neighbours | undefined;
}

export interface ImportedFile {
  /** Absolute. */
  readonly file: string;
  /** The parts of the imported name that come after this file's own: `["f"]` for `a.py` and `a.f`. */
  readonly rest: readonly string[];
}

/** A file that imports another, and the name that it imports it by. */
export interface Importer {
  readonly file: string;
  readonly module: string;
}

/** In a checkout of either, the folder of that name is the installed package's source, not a helper of the tests. */
const installedPackages = /^torch(_npu)?(\.|$)/;

const metadataFiles = ["pyproject.toml", "setup.py", "setup.cfg"];

/** How many folders above a file its collector may be. */
const collectorReach = 2;

/** A text, saved or not, at an absolute path among other files. Make a new one when those may have changed. */
export function sourceIn(tree: FileTree, file: string, text: string): SourceFile {
  return { text, neighbours: new Neighbours(file, new Revision(tree)) };
}

/** Whether a path from a project's root leads into its tests. */
export function isAmongTests(parts: readonly string[]): boolean {
  return parts.some((part) => /(^|_|unit)test|^conftest/.test(part));
}

/** Finds the project's own files as Python and pytest would from one file. Each method reads only when it is called. */
export class Neighbours {
  constructor(
    /** Absolute. */
    readonly file: string,
    readonly revision: Revision,
  ) {}

  /** The same project, seen from another of its files. */
  at(file: string): Neighbours {
    return file === this.file ? this : new Neighbours(file, this.revision);
  }

  /** The file's own tree, as other files import it. Undefined if it cannot be read, or is past the parser's limits. */
  module(): Module | undefined {
    const { file, revision } = this;
    return revision.memoized("module", file, () => {
      // An editor does not count a BOM as a column.
      const text = revision.ask("textOf", file)?.replace(/^\uFEFF/, "");
      return text === undefined ? undefined : withinLimits(() => revision.parse(file, text));
    });
  }

  /** Names the file in messages: from the project's root or, outside any project, in full. */
  path(): string {
    const root = this.root();
    return root === undefined ? this.file : path.relative(root, this.file).replaceAll(path.sep, "/");
  }

  /** Undefined outside any project. */
  root(): string | undefined {
    const top = this.folders().at(-1) ?? "";
    return top === path.dirname(top) ? undefined : top;
  }

  /** The file's folder and those above it as far as the root, nearest first. */
  folders(): readonly string[] {
    return this.revision.ask("foldersUpToRoot", path.dirname(this.file));
  }

  /** The `conftest.py` files above the file, outermost first. */
  conftests(): string[] {
    return this.folders()
      .filter((folder) => this.holds(folder, "conftest.py"))
      .map((folder) => path.join(folder, "conftest.py"))
      .filter((file) => file !== this.file)
      .reverse();
  }

  /** The files that importing a dotted name runs, packages first. Leading dots make it relative. */
  imported(module: string): readonly ImportedFile[] {
    if (installedPackages.test(module)) return [];
    // All that has the same folder imports the same files, but for a file that has the module's name.
    const files = this.revision.memoized(path.dirname(this.file), module, () => this.resolve(module, "")) ?? [];
    return files.some(({ file }) => file === this.file) ? this.resolve(module, this.file) : files;
  }

  /** The nearby `test_*.py` files that import this one: those beside and above it and, if asked, those below it. */
  importers(looksBelow = false): Importer[] {
    const stem = path.basename(this.file, ".py");
    const folders = new Set(this.folders().slice(0, collectorReach + 1));
    const below = new Set(looksBelow ? [path.dirname(this.file)] : []);
    for (const folder of below)
      for (const name of this.revision.ask("namesIn", folder))
        if (/^[a-z]\w*$/i.test(name) && below.size < 200) below.add(path.join(folder, name));
    return [...new Set([...folders, ...below])]
      .flatMap((folder) => this.revision.ask("likelyImporters", folder, stem))
      .flatMap((file): Importer[] => {
        const other = this.at(file);
        const tree = file === this.file ? undefined : other.module();
        const names = this.namesFrom(other);
        const module = tree && importedModules(tree).find((name) => names.includes(name));
        return module === undefined ? [] : [{ file, module }];
      });
  }

  /**
   * Whether this file is part of the package that the project ships, and so is the code under test and no helper of
   * the tests. The project's own metadata names that package.
   */
  isUnderTest(): boolean {
    const root = this.folders().at(-1) ?? "";
    const parts = path.relative(root, this.file).split(path.sep);
    const [name = "", ...inner] = /^(src|python)$/.test(parts[0] ?? "") ? parts.slice(1) : parts;
    return inner.length > 0 && !isAmongTests(parts) && this.projectNames().includes(name.toLowerCase());
  }

  /** What another file can call this one: `jit.test_x`, `.jit.test_x`, `test.jit.test_x`. */
  private namesFrom(other: Neighbours): string[] {
    const from = (base: string): string =>
      path.relative(base, this.file).replace(/\.py$/, "").replaceAll(`..${path.sep}`, ".").replaceAll(path.sep, ".");
    return [`.${from(path.dirname(other.file))}`, ...other.folders().map(from)];
  }

  /** The lines in which the project's metadata gives a name. */
  private projectNames(): string {
    const root = this.folders().at(-1) ?? "";
    const namesIn = (file: string): string[] =>
      this.revision.ask("textOf", path.join(root, file))?.match(/(?<=\bname\s*=).*/g) ?? [];
    const read = (): string => metadataFiles.flatMap(namesIn).join().toLowerCase().replaceAll("-", "_");
    return this.revision.memoized("projectNames", root, read) ?? "";
  }

  /** `self` is passed over: test/io.py's own `import io` means another module. */
  private resolve(module: string, self: string): ImportedFile[] {
    const name = module.replace(/^\.+/, "");
    const dots = module.length - name.length;
    const parts = name === "" ? [] : name.split(".");
    if (dots > 0) {
      const base = path.resolve(this.file, "../".repeat(dots));
      const own = this.holds(base, "__init__.py") ? [{ file: path.join(base, "__init__.py"), rest: parts }] : [];
      return [...own.filter(({ file }) => file !== self), ...this.runBy(base, parts, self)];
    }
    const folders = this.folders();
    const root = folders.at(-1) ?? "";
    for (const folder of this.holds(root, "src") ? [...folders, path.join(root, "src")] : folders) {
      const found = this.runBy(folder, parts, self);
      if (found.length > 0) return found;
    }
    return [];
  }

  /** The files that run when these parts are imported from a folder. A folder with no `__init__.py` runs none. */
  private runBy(folder: string, [first, ...rest]: readonly string[], self: string): ImportedFile[] {
    if (first === undefined) return [];
    const inner = path.join(folder, first);
    const isFolder = this.holds(folder, first);
    if (isFolder && this.holds(inner, "__init__.py"))
      return [{ file: path.join(inner, "__init__.py"), rest }, ...this.runBy(inner, rest, self)];
    if (this.holds(folder, `${first}.py`) && `${inner}.py` !== self) return [{ file: `${inner}.py`, rest }];
    return isFolder ? this.runBy(inner, rest, self) : [];
  }

  private holds(folder: string, name: string): boolean {
    return this.revision.ask("namesIn", folder).includes(name);
  }
}
