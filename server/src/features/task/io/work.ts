import path from "node:path";
import { check } from "../../../engine/check";
import { patchFolder, placeOf, placesFor } from "../../../facts/patch-place";
import { wordPattern } from "../../../syntax/words";
import { Lines } from "../../../text/lines";
import { baseBranch, currentBranch, lastPublishedCommit } from "../../../workspace/branches";
import type { Config } from "../../../workspace/config/config";
import { filesIn, isTestFile } from "../../../workspace/files/find";
import { sourceAt } from "../../../workspace/files/neighbours";
import { isInside, relativePath } from "../../../workspace/files/paths";
import { ResultCache } from "../../../workspace/files/results";
import { disk, diskForOnePass, orNothing } from "../../../workspace/files/tree";
import { changesSince, commitOf, contentAt, gitFields, repositoryRoot } from "../../../workspace/git";
import type { Api, Catalog } from "../../api/catalog";
import { leafOf } from "../../api/names";
import { settingsOf } from "../../check/io/check";
import { patchedText, pristineCommit, pristineIn } from "../../patch/io/upstream";
import { parsePatch } from "../../patch/parse";
import type { Claimed } from "../../pr/evidence";
import { subjectsIn, type TestSubject } from "../../pr/subjects";
import { UseFinder } from "../../usage/uses";

/** The torch_npu checkout, as git has it. */
export interface Repository {
  readonly root: string;
  /** The commit that the user's own work starts from. */
  readonly base: string;
  /** The release branch that it stands on. */
  readonly release: string | undefined;
  readonly branch: string | undefined;
  /** Since `base`, committed or not, from the root. */
  readonly changed: readonly string[];
}

/** Undefined for a folder that has no commit. */
export function repositoryAt(checkout: string): Repository | undefined {
  const root = repositoryRoot(checkout);
  const base = root && (lastPublishedCommit(root) ?? commitOf(root, "HEAD"));
  if (!root || !base) return undefined;
  const changed = changesSince(root, base).flatMap(({ path: name, deleted }) => (deleted ? [] : name));
  return { root, base, release: baseBranch(root, base)?.name, branch: currentBranch(root), changed };
}

/** A test file that the user has changed. */
interface Candidate {
  readonly file: string;
  readonly text: string;
  /** Empty for a new file. */
  readonly before: string;
  /** For a file of PyTorch's: where its patch belongs, and how the two stand. */
  readonly patch?: { readonly name: string; readonly state: "exported" | "unexported" | "unapplied" };
}

/** The file that holds a task's tests. */
export interface Work extends Candidate {
  /** Those that were written or changed for the task. */
  readonly tests: readonly Claimed[];
  readonly isWholeFile: boolean;
  /** Errors and warnings, less those of tests that the task leaves alone. */
  readonly problems: readonly ("error" | "warning")[];
}

export interface Places {
  /** Where new tests go: the torch_npu checkout or, with none, the workspace folder. */
  readonly folder: string;
  readonly repository: Repository | undefined;
  readonly config: Config;
  /** The editor's texts, by path. */
  readonly typed: ReadonlyMap<string, string>;
}

const plain = (text: string): string => text.replace(/^\uFEFF|\r/g, "");

/** Works out from the changes which file tests an API, so that nothing has to be remembered. */
export async function workFor(catalog: Catalog, api: Api, places: Places): Promise<Work | undefined> {
  const word = wordPattern([api.name, ...catalog.spellingsOf(api)].map(leafOf));
  const textOf = (file: string): string | undefined => {
    const text = places.typed.get(file) ?? disk.textOf(file);
    return text !== undefined && word.test(text) ? plain(text) : undefined;
  };
  const isNamed = ({ text, before }: Candidate): boolean => declares(text, api) && !declares(before, api);
  const candidates = [...(await ownCandidates(api, places, textOf)), ...upstreamCandidates(places, textOf)]
    .filter(({ text, before }) => text !== before)
    .sort((a, b) => Number(isNamed(b)) - Number(isNamed(a)));
  const cache = new ResultCache<Examined>("tasks", diskForOnePass());
  try {
    for (const candidate of candidates) {
      const { tests, problems } = await examined(candidate, catalog, api, places.config, cache);
      const lines = candidate.text.split("\n");
      const changed = tests.filter(
        (test) => !candidate.before.includes(`${lines.slice(test.firstLine, test.lastLine + 1).join("\n")}\n`),
      );
      // A change to the imports or to a helper may be all that the API's tests needed.
      const own = changed.length > 0 ? changed : tests.filter(({ usesApi }) => usesApi);
      if (!isNamed(candidate) && !own.some(({ usesApi }) => usesApi)) continue;
      const holds = ({ firstLine, lastLine }: ExaminedTest, line: number): boolean =>
        firstLine <= line && line <= lastLine;
      const isOwn = (line: number): boolean =>
        own.some((test) => holds(test, line)) || !candidate.before.includes(`${lines[line]}\n`);
      return {
        ...candidate,
        tests: own,
        isWholeFile: own.length === tests.length,
        problems: problems.filter(({ line }) => isOwn(line)).map(({ severity }) => severity),
      };
    }
    return undefined;
  } finally {
    cache.save();
  }
}

/** In the docstring, as a test file of torch_npu's does. */
function declares(text: string, { name }: Api): boolean {
  const docstring = /^(?:\s|#.*\n)*r?("""|''')([\s\S]*?)\1/.exec(text)?.[2] ?? "";
  return docstring.match(/\w+(\.\w+)+/g)?.some((each) => each === name) ?? false;
}

type TextOf = (file: string) => string | undefined;

function typedIn(root: string, { typed }: Places): string[] {
  return [...typed.keys()].filter((file) => isInside(root, file)).map((file) => relativePath(root, file));
}

async function ownCandidates(api: Api, places: Places, textOf: TextOf): Promise<Candidate[]> {
  const { folder, repository, config } = places;
  const isOwn = (file: string): boolean =>
    file.endsWith(".py") && isTestFile(file, config) && !(config.upstream && isInside(config.upstream, file));
  if (!repository) {
    // With no git to say what is new, a file must name the API.
    return (await filesIn(folder)).filter(isOwn).flatMap((file) => {
      const text = textOf(file);
      return text !== undefined && declares(text, api) ? [{ file, text, before: "" }] : [];
    });
  }
  const { root, base, changed } = repository;
  return [...new Set([...changed, ...typedIn(root, places)])].flatMap((name) => {
    const file = path.join(root, name);
    const text = isOwn(file) ? textOf(file) : undefined;
    return text === undefined ? [] : [{ file, text, before: plain(contentAt(root, base, name)?.toString() ?? "") }];
  });
}

function upstreamCandidates(places: Places, textOf: TextOf): Candidate[] {
  const { repository, config } = places;
  const commit = config.upstream && pristineCommit(config.upstream);
  if (!repository || !config.upstream || !commit) return [];
  const { root, base, changed } = repository;
  const pristine = pristineIn(config.upstream);
  const patchNow = (place: string): string | undefined => disk.textOf(path.join(root, patchFolder, place));
  const patchThen = (place: string): string | undefined => contentAt(root, base, `${patchFolder}/${place}`)?.toString();
  const patched = changed.flatMap((name) =>
    parsePatch(patchNow(placeOf(name) ?? "") ?? "").files.map((each) => each.path),
  );
  const edited = gitFields(pristine.root, ["diff", "--name-only", "-z", commit, "--", "test"]);
  return [...new Set([...patched, ...edited, ...typedIn(pristine.root, places)])].flatMap((target): Candidate[] => {
    const file = path.join(pristine.root, target);
    const text = target.endsWith(".py") ? textOf(file) : undefined;
    if (text === undefined) return [];
    const original = plain(orNothing(pristine.textOf)(target) ?? "");
    const [before, exported] = [patchThen, patchNow].map((patchAt) =>
      plain(patchedText(pristine, target, patchAt) ?? original),
    );
    const name = `${patchFolder}/${placesFor(target).find((place) => patchNow(place) !== undefined) ?? placesFor(target)[0]}`;
    const isUntouched = text === original || text === before;
    const state = text === exported ? "exported" : isUntouched ? "unapplied" : "unexported";
    return [{ file, text: isUntouched ? (exported ?? "") : text, before: before ?? "", patch: { name, state } }];
  });
}

type ExaminedTest = Claimed & Pick<TestSubject, "firstLine" | "lastLine"> & { readonly usesApi: boolean };

interface Examined {
  readonly tests: readonly ExaminedTest[];
  readonly problems: readonly { readonly line: number; readonly severity: "error" | "warning" }[];
}

async function examined(
  { file, text, before }: Candidate,
  catalog: Catalog,
  api: Api,
  given: Config,
  cache: ResultCache<Examined>,
): Promise<Examined> {
  // Reviewers hold a new file to more rules.
  const config = before === "" ? { ...given, extendSelect: [...given.extendSelect, "review"] } : given;
  const { known, tree, keep } = cache.slotOf(file, text, JSON.stringify([api.name, config]));
  if (known) return known;
  const settings = await settingsOf(config);
  const source = sourceAt(file, text, tree);
  const lines = new Lines(text);
  const { uses, unresolved } = new UseFinder(catalog, api).usesIn(source, settings);
  const member = new RegExp(`\\.${leafOf(api.name)}\\b`);
  const tests = subjectsIn(source, settings, catalog).tests.map(
    ({ name, device, onlyRaises, firstLine, lastLine }) => ({
      name,
      device,
      onlyRaises,
      firstLine,
      lastLine,
      // The type of a method's receiver is often unknown.
      usesApi:
        uses.some(({ test, use }) => use === "direct" && test === name) ||
        (unresolved > 0 && member.test(text.slice(lines.startOf(firstLine), lines.startOf(lastLine + 1)))),
    }),
  );
  const problems = check(source, settings).findings.flatMap(({ severity, start }) =>
    severity === "error" || severity === "warning" ? [{ severity, line: lines.positionAt(start).line }] : [],
  );
  keep({ tests, problems });
  return { tests, problems };
}
