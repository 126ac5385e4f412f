import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import envPaths from "env-paths";
import type { Report } from "../../../engine/check";
import type { ShownFinding } from "../../../engine/finding";
import { type FileTree, RecordingTree } from "../../../semantic/files";
import { remembered } from "../../../text/remembered";
import type { Config } from "../../../workspace/config/config";
import { digestOf, type Fingerprint, Fingerprints } from "../../../workspace/files/fingerprint";
import { packageRoot } from "../../../workspace/files/paths";
import { orNothing } from "../../../workspace/files/tree";
import { checkText, isPatch, settingsOf } from "./check";

/** Past either, the pages that were written longest ago are deleted. */
export const maxCacheBytes = 32 * 2 ** 20;
export const maxCachePages = 1000;

interface Entry {
  /** Of the file's own text. */
  readonly digest: string;
  readonly reads: Fingerprint;
  readonly findings: readonly ShownFinding[];
  readonly unreadableLine: number | undefined;
}

type Checked = Pick<Report, "failures" | "unreadableLine"> & Pick<Entry, "findings">;

/** The entries of one folder's files, for one build and one set of settings, by the files' names. */
interface Page {
  readonly folder: string;
  readonly entries: Map<string, Entry>;
  isChanged: boolean;
}

/**
 * The findings of earlier runs, each of which stands while the file and all that its check read are unchanged.
 * A cache that cannot be read or written only costs time. Make one for each pass during which no file changes.
 */
export class FindingsCache {
  private readonly folder = path.join(envPaths("npukit", { suffix: "" }).cache, "findings");
  private readonly build = digestOf(readFileSync(path.join(packageRoot(), "dist/cli.js"), "latin1"));
  private readonly pages = new Map<string, Page>();
  private readonly keys = new Map<string, string>();
  private readonly nameOf = remembered((key: string) => Buffer.from(digestOf(key), "base64").toString("hex"));
  private readonly fingerprints: Fingerprints;

  constructor(private readonly tree: FileTree) {
    this.fingerprints = new Fingerprints(tree);
  }

  async check(file: string, text: string, config: Config): Promise<Checked> {
    // A patch is also judged by git's files, which are not recorded.
    if (isPatch(file)) return checkText(file, text, config, this.tree);
    const page = this.pageOf(path.dirname(file), await this.keyOf(config));
    const [name, digest] = [path.basename(file), digestOf(text)];
    const known = page.entries.get(name);
    if (known?.digest === digest && this.fingerprints.isValid(known.reads))
      return { findings: known.findings, failures: [], unreadableLine: (): number | undefined => known.unreadableLine };

    const recording = new RecordingTree(this.tree);
    const report = await checkText(file, text, config, recording);
    if (report.failures.length > 0) return report;
    const findings = report.findings.map(({ fixes, ...rest }) => ({
      ...rest,
      fixes: fixes.map(({ title, safe }) => ({ title, safe })),
    }));
    const unreadableLine = report.unreadableLine?.();
    page.entries.set(name, { digest, reads: this.fingerprints.of(recording), findings, unreadableLine });
    page.isChanged = true;
    return { ...report, unreadableLine: (): number | undefined => unreadableLine };
  }

  save(): void {
    const changed = [...this.pages].filter(([, { isChanged }]) => isChanged);
    if (changed.length === 0) return;
    orNothing(() => {
      // Findings quote the user's code.
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      for (const [file, { folder, entries }] of changed) {
        const names = new Set(this.tree.namesIn(folder));
        const json = jsonOf([...entries].filter(([name]) => names.has(name)));
        writeFileSync(file, `${digestOf(json)}\n${json}`);
      }
      this.prune();
    })();
  }

  private async keyOf(config: Config): Promise<string> {
    const written = JSON.stringify(config);
    const key =
      this.keys.get(written) ??
      digestOf(
        this.build +
          JSON.stringify(await settingsOf(config), (_, value) => (value instanceof Set ? [...value] : value)),
      );
    this.keys.set(written, key);
    return key;
  }

  private pageOf(folder: string, key: string): Page {
    const file = path.join(this.folder, this.nameOf(key + folder));
    const page = this.pages.get(file) ?? { folder, entries: new Map(orNothing(entriesIn)(file)), isChanged: false };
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
type SavedPage = [queries: string[], entries: [name: string, entry: Entry, indexes: number[]][]];

function jsonOf(entries: readonly [string, Entry][]): string {
  const queries: string[] = [];
  const indexOf = remembered((query: string) => queries.push(query) - 1);
  const saved: SavedPage[1] = entries.map(([name, entry]) => [
    name,
    { ...entry, reads: { ...entry.reads, queries: [] } },
    entry.reads.queries.map(indexOf),
  ]);
  return JSON.stringify([queries, saved]);
}

/** The digest on the first line gives away a page that is damaged, or that two runs wrote at once. */
function entriesIn(file: string): [string, Entry][] {
  const [digest, json = ""] = readFileSync(file, "utf8").split("\n");
  const [queries, entries]: SavedPage = digest === digestOf(json) ? JSON.parse(json) : [[], []];
  return entries.map(([name, entry, indexes]) => [
    name,
    { ...entry, reads: { ...entry.reads, queries: indexes.map((index) => queries[index] ?? "") } },
  ]);
}
