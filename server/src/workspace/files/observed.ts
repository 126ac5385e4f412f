import type { FileTree } from "./tree";

/** A tree that remembers its first answer to each question, so that it can tell whether they all still hold. */
export class ObservedTree implements FileTree {
  private readonly texts = new Map<string, string | undefined>();
  private readonly lists = new Map<string, { readonly answer: string; readonly ask: () => readonly string[] }>();

  constructor(private readonly tree: FileTree) {}

  textOf(file: string): string | undefined {
    const text = this.tree.textOf(file);
    if (!this.texts.has(file)) this.texts.set(file, text);
    return text;
  }

  namesIn(folder: string): readonly string[] {
    return this.observe(`names\0${folder}`, () => this.tree.namesIn(folder));
  }

  foldersUpToRoot(folder: string): readonly string[] {
    return this.observe(`folders\0${folder}`, () => this.tree.foldersUpToRoot(folder));
  }

  likelyImporters(folder: string, name: string): readonly string[] {
    return this.observe(`importers\0${folder}\0${name}`, () => this.tree.likelyImporters(folder, name));
  }

  hasRead(file: string): boolean {
    return this.texts.has(file);
  }

  isCurrent(): boolean {
    return (
      [...this.texts].every(([file, text]) => this.tree.textOf(file) === text) &&
      [...this.lists.values()].every(({ answer, ask }) => ask().join("\0") === answer)
    );
  }

  private observe(question: string, ask: () => readonly string[]): readonly string[] {
    const list = ask();
    if (!this.lists.has(question)) this.lists.set(question, { answer: list.join("\0"), ask });
    return list;
  }
}
