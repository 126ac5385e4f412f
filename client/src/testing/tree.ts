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
    file.children.replace(
      classes.flatMap(({ tests, ...node }) => {
        if (node.name === "") return tests.map((test) => this.child(file, test, { className: "", test: test.name }));
        const owner = this.child(file, node, { className: node.name });
        owner.children.replace(tests.map((test) => this.child(owner, test, { className: node.name, test: test.name })));
        return owner;
      }),
    );
  }

  /** Drops a file, or all the files of a folder. */
  removeBelow(uri: Uri): void {
    for (const [key, file] of this.files) if (`${key}/`.startsWith(`${uri}/`)) this.remove(file);
  }

  private child(parent: TestItem, { name, range }: TestNode, testName: TestName): TestItem {
    const item = parent.children.get(name) ?? this.controller.createTestItem(name, name, parent.uri);
    item.range = asRange(range);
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
