import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import envPaths from "env-paths";
import { type FileTree, RecordingTree } from "../../semantic/files";
import { remembered } from "../../text/remembered";
import { digestOf, type Fingerprint, Fingerprints } from "./fingerprint";
import { packageRoot } from "./paths";
import { orNothing } from "./tree";

/** For each kind of result. Past either, the pages that were written longest ago are deleted. */
export const maxCacheBytes = 32 * 2 ** 20;
export const maxCachePages = 1000;

interface Entry<T> {
  /** Of the file's own text. */
  readonly digest: string;
  readonly reads: Fingerprint;
  readonly result: T;
}

/** The entries of one folder's files, for one build and one key, by the files' names. */
interface Page<T> {
  readonly folder: string;
  readonly entries: Map<string, Entry<T>>;
  isChanged: boolean;
}

/** One file's place in the cache. */
export interface Slot<T> {
  readonly known: T | undefined;
  /** A new result must learn of other files through this alone. */
  readonly tree: FileTree;
  keep(result: T): void;
}

let build: string | undefined;

/**
 * What earlier runs worked out for files, as JSON in the user's cache. A result stands while the file and all that was
 * read for it are unchanged. A cache that cannot be read or written only costs time. Make one for each pass during which
 * no file changes.
 */
export class ResultCache<T> {
  private readonly folder: string;
  private readonly pages = new Map<string, Page<T>>();
  private readonly nameOf = remembered((key: string) => Buffer.from(digestOf(build + key), "base64").toString("hex"));
  private readonly fingerprints: Fingerprints;

  constructor(
    kind: string,
    private readonly tree: FileTree,
  ) {
    this.folder = path.join(envPaths("npukit", { suffix: "" }).cache, kind);
    build ??= digestOf(readFileSync(path.join(packageRoot(), "dist/cli.js"), "latin1"));
    this.fingerprints = new Fingerprints(tree);
  }

  /** `key` holds all else that the result depends on. */
  slotOf(file: string, text: string, key: string): Slot<T> {
    const page = this.pageOf(path.dirname(file), key);
    const [name, digest] = [path.basename(file), digestOf(text)];
    const entry = page.entries.get(name);
    const tree = new RecordingTree(this.tree);
    return {
      known: entry?.digest === digest && this.fingerprints.isValid(entry.reads) ? entry.result : undefined,
      tree,
      keep: (result: T): void => {
        page.entries.set(name, { digest, reads: this.fingerprints.of(tree), result });
        page.isChanged = true;
      },
    };
  }

  save(): void {
    const changed = [...this.pages].filter(([, { isChanged }]) => isChanged);
    if (changed.length === 0) return;
    orNothing(() => {
      // Results quote the user's code.
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      for (const [file, { folder, entries }] of changed) {
        const names = new Set(this.tree.namesIn(folder));
        const json = jsonOf([...entries].filter(([name]) => names.has(name)));
        writeFileSync(file, `${digestOf(json)}\n${json}`);
      }
      this.prune();
    })();
  }

  private pageOf(folder: string, key: string): Page<T> {
    const file = path.join(this.folder, this.nameOf(key + folder));
    const page = this.pages.get(file) ?? { folder, entries: new Map(orNothing(entriesIn<T>)(file)), isChanged: false };
    this.pages.set(file, page);
    return page;
  }

  private prune(): void {
    const pages = readdirSync(this.folder).flatMap((name) => {
      const stats = statSync(path.join(this.folder, name), { throwIfNoEntry: false });
      return stats ? [{ name, size: stats.size, time: stats.mtimeMs }] : [];
    });
    let bytes = 0;
    for (const [index, { name, size }] of pages.sort((a, b) => b.time - a.time).entries()) {
      bytes += size;
      if (bytes > maxCacheBytes || index >= maxCachePages) rmSync(path.join(this.folder, name), { force: true });
    }
  }
}

/** A folder's files read much the same, so each query is written once, and an entry has its index. */
type SavedPage<T> = [queries: string[], entries: [name: string, entry: Entry<T>, indexes: number[]][]];

function jsonOf<T>(entries: readonly [string, Entry<T>][]): string {
  const queries: string[] = [];
  const indexOf = remembered((query: string) => queries.push(query) - 1);
  const saved: SavedPage<T>[1] = entries.map(([name, entry]) => [
    name,
    { ...entry, reads: { ...entry.reads, queries: [] } },
    entry.reads.queries.map(indexOf),
  ]);
  return JSON.stringify([queries, saved]);
}

/** The digest on the first line gives away a page that is damaged, or that two runs wrote at once. */
function entriesIn<T>(file: string): [string, Entry<T>][] {
  const [digest, json = ""] = readFileSync(file, "utf8").split("\n");
  const [queries, entries]: SavedPage<T> = digest === digestOf(json) ? JSON.parse(json) : [[], []];
  return entries.map(([name, entry, indexes]) => [
    name,
    { ...entry, reads: { ...entry.reads, queries: indexes.map((index) => queries[index] ?? "") } },
  ]);
}
