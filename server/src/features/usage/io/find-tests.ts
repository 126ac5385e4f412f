import { statSync } from "node:fs";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { defaultSettings } from "../../../engine/settings";
import { Lines, type Position } from "../../../text/lines";
import { type Localized, say, UserError } from "../../../text/localized";
import { remembered } from "../../../text/remembered";
import { defaultConfig } from "../../../workspace/config/config";
import { configIn } from "../../../workspace/config/load";
import { fileError, naming } from "../../../workspace/files/errors";
import { filesIn, isTestFile } from "../../../workspace/files/find";
import { sourceAt } from "../../../workspace/files/neighbours";
import { ancestorsOf } from "../../../workspace/files/paths";
import { entriesOf, readSource } from "../../../workspace/files/read";
import { ResultCache } from "../../../workspace/files/results";
import { disk, diskForOnePass } from "../../../workspace/files/tree";
import type { Api, Catalog } from "../../api/catalog";
import { leafOf } from "../../api/names";
import { engineReady } from "../../check/io/check";
import { type Use, UseFinder } from "../uses";

export interface TestHit extends Pick<Use, "test" | "use" | "asserted" | "device" | "mayRaise"> {
  /** Absolute. */
  readonly file: string;
  readonly range: { readonly start: Position; readonly end: Position };
  /** The line that the use is on, trimmed. */
  readonly code: string;
}

export interface TestSearch {
  readonly hits: readonly TestHit[];
  /** How many files were searched. After a cancellation, the hits are those found so far. */
  readonly files: number;
  /** How often a member of that name is used on a value of unknown type. Any of these may be a use too. */
  readonly unresolved: number;
  /** The name of its entry in PyTorch's OpInfo database. */
  readonly opInfo: string | undefined;
  /** Why each file or folder that could not be read was not. */
  readonly refusals: readonly Localized[];
}

export interface SearchControl {
  readonly signal?: AbortSignal;
  readonly onProgress?: (done: number, total: number) => void;
}

/** Searches the tests of a PyTorch or torch_npu checkout, or any folder or file of tests, for uses of an API. */
export async function findTests(
  catalog: Catalog,
  api: Api,
  root: string,
  { signal, onProgress }: SearchControl = {},
): Promise<TestSearch> {
  const files = await filesToSearch(path.resolve(root));
  const searcher = new FileSearcher(catalog, api);
  const opInfo = api.definition?.opInfo;
  const search = {
    hits: opInfo ? opInfoEntries(opInfo, path.resolve(root)) : [],
    opInfo,
    files: 0,
    unresolved: 0,
    refusals: [] as Localized[],
  };
  for (const file of files) {
    // Lets a server answer other requests, and see a cancellation.
    await setImmediate();
    if (signal?.aborted) break;
    try {
      const { hits, unresolved } = await searcher.search(file);
      search.hits.push(...hits);
      search.unresolved += unresolved;
      search.files++;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      search.refusals.push(error.text);
    }
    onProgress?.(search.files + search.refusals.length, files.length);
  }
  searcher.save();
  return search;
}

/** Looks in the files that are named after the API first. It is incomplete only if a file could not be read. */
export async function firstDirectTest(
  catalog: Catalog,
  api: Api,
  root: string,
  signal?: AbortSignal,
): Promise<{ hit?: TestHit; isComplete: boolean }> {
  const searcher = new FileSearcher(catalog, api);
  const bare = (text: string): string => text.toLowerCase().replaceAll("_", "");
  const unlikeness = (file: string): number =>
    bare(path.basename(file)).includes(bare(leafOf(api.name))) ? path.basename(file).length : 999;
  const files = (await filesIn(root, () => undefined)).filter((file) => file.endsWith(".py"));
  let isComplete = true;
  try {
    for (const file of files.sort((a, b) => unlikeness(a) - unlikeness(b))) {
      await setImmediate(undefined, { signal });
      const found = await searcher.search(file).catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        isComplete = false;
      });
      const hit = found?.hits.find(({ use, asserted, test }) => use === "direct" && asserted && test !== undefined);
      if (hit) return { hit, isComplete: true };
    }
    return { isComplete };
  } finally {
    searcher.save();
  }
}

/** In the PyTorch checkout that `root` is or is in. An entry names its operator in a string, which no analysis follows. */
function opInfoEntries(name: string, root: string): TestHit[] {
  const folders = ancestorsOf(root).map((each) => path.join(each, "torch/testing/_internal"));
  const folder = folders.find((each) => disk.namesIn(each).length > 0);
  if (!folder) return [];
  const definitions = path.join(folder, "opinfo/definitions");
  const files = [
    path.join(folder, "common_methods_invocations.py"),
    ...disk.namesIn(definitions).map((each) => path.join(definitions, each)),
  ];
  return files.flatMap((file) => {
    const text = (file.endsWith(".py") && disk.textOf(file)) || "";
    const lines = new Lines(text);
    return [...text.matchAll(/\b(?!Decorate|Foreach)\w+Info\(\s*(?:name=)?["']([\w.]+)(?=["'])/g)]
      .filter((match) => match[1] === name)
      .map((match): TestHit => {
        const end = match.index + match[0].length;
        const range = { start: lines.positionAt(end - name.length), end: lines.positionAt(end) };
        return {
          file,
          range,
          code: lines.textOf(range.start.line).trim(),
          test: undefined,
          use: "opinfo",
          asserted: true,
          device: "unknown",
        };
      });
  });
}

/** What a project leaves out of its checks is still coverage, so its `include` and `exclude` do not apply. */
async function filesToSearch(root: string): Promise<string[]> {
  if (naming(root, () => statSync(root)).isFile()) return [root];
  const unreadable: string[] = [];
  const found = await filesIn(root, (folder) => unreadable.push(folder));
  const files = found.filter((file) => file.endsWith(".py") && isTestFile(file, defaultConfig));
  // With nothing else to search, the cause is the answer.
  if (files.length === 0) for (const folder of unreadable) entriesOf(folder);
  if (files.length === 0) throw fileError(root, say("it holds no test files", "其中没有测试文件"));
  // Each of these folders is refused with its cause when it is read.
  return [...files, ...unreadable];
}

type FileHits = Pick<TestSearch, "hits" | "unresolved">;

/** One pass over files for one API. Only a file that has changed since the last pass is analysed again. */
class FileSearcher {
  private readonly finder: UseFinder;
  private readonly cache = new ResultCache<FileHits>("uses", diskForOnePass());
  private readonly configOf = remembered((folder: string) => configIn(folder));
  private readonly key: string;

  constructor(catalog: Catalog, api: Api) {
    this.finder = new UseFinder(catalog, api);
    this.key = JSON.stringify([api.name, catalog.additions]);
  }

  async search(file: string): Promise<FileHits> {
    const { text } = readSource(file);
    if (!this.finder.mayBeIn(text)) return { hits: [], unresolved: 0 };
    const { transfer } = await this.configOf(path.dirname(file));
    const { known, tree, keep } = this.cache.slotOf(file, text, this.key + transfer);
    if (known) return known;
    await engineReady();
    const { uses, unresolved } = naming(file, () =>
      this.finder.usesIn(sourceAt(file, text, tree), { ...defaultSettings, transfer }),
    );
    const lines = new Lines(text);
    const hits = uses.map(({ start, end, ...use }) => {
      const range = { start: lines.positionAt(start), end: lines.positionAt(end) };
      return { file, range, code: lines.textOf(range.start.line).trim(), ...use };
    });
    keep({ hits, unresolved });
    return { hits, unresolved };
  }

  save(): void {
    this.cache.save();
  }
}
