/** A Python file, with the files around it that can set up its process. */
export interface SourceFile {
  readonly text: string;
  /** Absent for a buffer that is not on disk. */
  readonly neighbours?: Neighbours;
}

export interface Neighbour extends SourceFile {
  /** Names it in messages, and tells one neighbour from another. */
  readonly path: string;
}

/** Each method reads files only when it is called. */
export interface Neighbours {
  /** The `conftest.py` files above the file, outermost first. */
  conftests(): readonly Neighbour[];
  /** The project's own files that importing this module runs, packages first. Leading dots make it relative. */
  imported(module: string): readonly Neighbour[];
  /** A nearby `test_*.py` that imports this file, and the module name that it uses. */
  collector(): { readonly file: Neighbour; readonly module: string } | undefined;
}
