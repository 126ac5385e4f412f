import { posix } from "node:path";
import { type TestController, type TestItem, type TestItemCollection, Uri, workspace } from "vscode";
import type { TestName, TestNode } from "../../../server/src/protocol";
import { asRange } from "../edits";
import type { Server } from "../server";

export function itemsIn(collection: TestItemCollection): TestItem[] {
  return [...collection].map(([, item]) => item);
}

/** The Test Explorer's items: folders, files, classes and tests. A file's tests are fetched when they are needed. */
export class TestTree {
  /** By URI. */
  private readonly files = new Map<string, TestItem>();
  private readonly names = new WeakMap<TestItem, TestName>();
  private readonly notes = new WeakMap<TestItem, string | undefined>();
  private readonly uncollected = new WeakSet<TestItem>();

  constructor(
    private readonly controller: TestController,
    private readonly server: Server,
  ) {}

  fileAt(uri: Uri | undefined): TestItem | undefined {
    return this.files.get(String(uri));
  }

  /** Undefined for a file or a folder. */
  nameOf(item: TestItem): TestName | undefined {
    return this.names.get(item);
  }

  async listFiles(): Promise<void> {
    const uris = (await this.server.ask("npukit/testFiles", {})).map((uri) => Uri.parse(uri));
    // An open file has its tests in the gutter even if it lies outside the workspace.
    const open = workspace.textDocuments.map(({ uri }) => uri).filter((uri) => this.fileAt(uri));
    const kept = new Set([...uris, ...open].map(String));
    for (const [uri, file] of this.files) if (!kept.has(uri)) this.remove(file);
    for (const uri of uris) this.add(uri);
    await Promise.all(open.map((uri) => this.update(uri)));
  }

  async update(uri: Uri): Promise<void> {
    const classes = await this.server.ask("npukit/tests", { uri: uri.toString() });
    if (classes.length === 0) return this.remove(this.fileAt(uri));
    const file = this.add(uri);
    const children = new Map<TestItem, TestItem[]>([[file, []]]);
    const put = (parent: TestItem, node: TestNode, name: TestName): TestItem => {
      const item = children.get(parent)?.find(({ id }) => id === node.name) ?? this.child(parent, node, name);
      if (!children.get(parent)?.includes(item)) children.get(parent)?.push(item);
      if (name.test === undefined && !children.has(item)) children.set(item, []);
      return item;
    };
    for (const { name: className, range, tests, isCollected } of classes) {
      // An outer class with no tests of its own has only its inner one's place.
      const parts = className === "" ? [] : className.split(".");
      const owner = parts.reduce(
        (parent, name, depth) => put(parent, { name, range }, { className: parts.slice(0, depth + 1).join(".") }),
        file,
      );
      for (const test of tests) {
        const item = put(owner, test, { className, test: test.name });
        if (isCollected) this.uncollected.delete(item);
        else this.uncollected.add(item);
      }
    }
    for (const [parent, items] of children) parent.children.replace(items);
  }

  /** The item of a name in a file. That of a generated test is made when it first has a result. */
  itemNamed(file: TestItem, { className, test, generated }: TestName): TestItem | undefined {
    const ids = [...className.split("."), test].flatMap((id) => id || []);
    const item = ids.reduce<TestItem | undefined>((parent, id) => parent?.children.get(id), file);
    if (!item || generated === undefined) return item;
    // An id must not hold VS Code's own separator, and a parameter may hold anything.
    const id = encodeURIComponent(generated);
    const made = item.children.get(id) ?? this.controller.createTestItem(id, generated, item.uri);
    made.range = item.range;
    this.names.set(made, { className, test, generated });
    item.children.add(made);
    return made;
  }

  /** False for a test that the file's runner does not look for. */
  isCollected(item: TestItem): boolean {
    return !this.uncollected.has(item);
  }

  /** Takes the labels of the last run away. */
  clearLabel(item: TestItem): void {
    // VS Code does not hear of a description that becomes undefined.
    item.description = this.notes.get(item) ?? "";
  }

  /** Drops a file, or all the files of a folder. */
  removeBelow(uri: Uri): void {
    for (const [key, file] of this.files) if (`${key}/`.startsWith(`${uri}/`)) this.remove(file);
  }

  private child(parent: TestItem, { name, range, neverRuns }: TestNode, testName: TestName): TestItem {
    const item = parent.children.get(name) ?? this.controller.createTestItem(name, name, parent.uri);
    item.range = asRange(range);
    if (testName.test !== undefined) for (const [, generated] of item.children) generated.range = item.range;
    if (neverRuns !== this.notes.get(item)) {
      this.notes.set(item, neverRuns);
      this.clearLabel(item);
    }
    this.names.set(item, testName);
    return item;
  }

  private add(uri: Uri): TestItem {
    const file = this.itemAt(uri);
    file.canResolveChildren = true;
    this.files.set(uri.toString(), file);
    return file;
  }

  /** Makes the folders above it too, as far as the workspace folder. */
  private itemAt(uri: Uri): TestItem {
    const root = workspace.getWorkspaceFolder(uri)?.uri;
    const isTop = root === undefined || root.path.length >= uri.path.length;
    const siblings = isTop ? this.controller.items : this.itemAt(Uri.joinPath(uri, "..")).children;
    const known = siblings.get(uri.toString());
    if (known) return known;
    const item = this.controller.createTestItem(uri.toString(), posix.basename(uri.path), uri);
    siblings.add(item);
    return item;
  }

  private remove(item: TestItem | undefined): void {
    if (!item) return;
    const { parent, id } = item;
    this.files.delete(id);
    (parent?.children ?? this.controller.items).delete(id);
    if (parent?.children.size === 0) this.remove(parent);
  }
}
