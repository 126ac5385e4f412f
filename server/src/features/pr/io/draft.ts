import { existsSync, readFileSync, realpathSync } from "node:fs";
import path from "node:path";
import { placeOf } from "../../../facts/patch-place";
import { type Localized, say, sentences, UserError } from "../../../text/localized";
import { lastPublishedCommit } from "../../../workspace/branches";
import type { Config } from "../../../workspace/config/config";
import { configFileNames } from "../../../workspace/config/load";
import { decode, encode } from "../../../workspace/files/encoding";
import { naming } from "../../../workspace/files/errors";
import { isInside, relativePath } from "../../../workspace/files/paths";
import { readSource } from "../../../workspace/files/read";
import { disk, orNothing } from "../../../workspace/files/tree";
import {
  type Change,
  changesBetween,
  changesSince,
  contentAt,
  forkPoint,
  requireRepository,
} from "../../../workspace/git";
import { checkoutFor } from "../../api/io/checkout";
import { reportOn } from "../../api/io/lookup";
import { settingsOf } from "../../check/io/check";
import { pristineIn } from "../../patch/io/upstream";
import { draftOf, type PullRequestFacts } from "../draft";
import { blankMark } from "../markdown";
import { distinct } from "../subjects";
import { describePatch, describeTestFile, type Proposal } from "./changed-tests";
import { evidenceFor } from "./evidence";
import { exposedConfiguration, exposureWarning } from "./private-config";

export const templatePath = ".gitcode/PULL_REQUEST_TEMPLATE.md";

export interface Draft {
  /** Markdown, in Chinese. */
  readonly text: string;
  /** How many marked blanks are left to the author. */
  readonly blanks: number;
  /** The commit that the changes were taken from. */
  readonly base: string;
  /** To be told before anything else. */
  readonly warnings: readonly Localized[];
}

/** By its path in a torch_npu checkout. */
export function isTestOrPatch(name: string): boolean {
  return placeOf(name) !== undefined || /^test\/.*\.py$/.test(name);
}

/**
 * Fills the template of the checkout around a folder from its changes, committed or not. It runs and writes nothing.
 * They are those since `since` or, by default, those that no release branch of a remote has. `typed` holds the
 * editor's texts by path, which stand in for the files.
 */
export async function draftPullRequest(
  folder: string,
  config: Config,
  since?: string,
  typed: ReadonlyMap<string, string> = new Map(),
): Promise<Draft> {
  const root = requireRepository(folder);
  const template = readSource(path.join(root, templatePath)).text;
  const base = forkPoint(root, since ?? lastPublishedCommit(root) ?? "HEAD");
  const unsaved = unsavedIn(root, typed);
  const tracked = changesBetween(root, base).map((change) => change.path);
  const isOwnConfiguration = (name: string): boolean =>
    path.posix.basename(name) === configFileNames[0] && !tracked.includes(name);
  const saved = changesSince(root, base).filter((change) => !isOwnConfiguration(change.path));
  const onlyTyped = [...unsaved.keys()].filter(
    (name) => isTestOrPatch(name) && !saved.some((change) => change.path === name),
  );
  const changes = [...saved, ...onlyTyped.map((name) => ({ path: name, oldPath: name, deleted: false }))];
  const exposed = exposedConfiguration(root, base);
  const facts = await factsOf(base, changes, {
    root,
    tree: disk,
    bytesOf(name: string): Buffer | undefined {
      const [file, text] = [path.join(root, name), unsaved.get(name)];
      if (text !== undefined) return encode(text, readSource(file).encoding);
      return existsSync(file) ? naming(file, () => readFileSync(file)) : undefined;
    },
    upstream: config.upstream !== undefined && existsSync(config.upstream) ? pristineIn(config.upstream) : undefined,
    config,
    settings: await settingsOf(config),
  });
  if (facts.files.length === 0) {
    const commit = base.slice(0, 9);
    throw new UserError(
      sentences(
        ...exposed.map(exposureWarning),
        say(
          `No test or patch has changed since ${commit}. If your commits start earlier, name their base (--base).`,
          `自 ${commit} 以来没有改动任何测试或补丁。如果你的提交更早，请指定其基线（--base）。`,
        ),
      ),
    );
  }
  const text = draftOf(template, facts, exposed);
  return { text, blanks: text.split(blankMark).length - 1, base, warnings: exposed.map(exposureWarning) };
}

/** The files whose text in the editor is not that on the disk, by their paths from the root. */
export function unsavedIn(root: string, typed: ReadonlyMap<string, string>): Map<string, string> {
  // An editor drops a BOM, and gives all lines one kind of end.
  const plain = (text: string): string => text.replace(/^\uFEFF|\r/g, "");
  return new Map(
    [...typed].flatMap(([file, text]) => {
      const saved = disk.textOf(file);
      if (saved === undefined || plain(saved) === plain(text)) return [];
      const real = realpathSync(file);
      return isInside(root, real) ? [[relativePath(root, real), text] as const] : [];
    }),
  );
}

export async function factsOf(base: string, changes: readonly Change[], proposal: Proposal): Promise<PullRequestFacts> {
  const { root, config } = proposal;
  const described = changes.flatMap(({ path: name, oldPath, deleted }) => {
    const bytes = deleted || !isTestOrPatch(name) ? undefined : proposal.bytesOf(name);
    if (!bytes) return [];
    const old = oldPath === undefined ? undefined : contentAt(root, base, oldPath);
    // The change may be the very repair of a file that did not decode.
    const before = old && (orNothing(decode)(old)?.text ?? old.toString());
    const revision = { ...proposal, path: name, before, bytes };
    return placeOf(name) === undefined ? describeTestFile(revision) : describePatch(revision);
  });
  const changed = changes.map((change) => change.path);
  const files = await Promise.all(
    described.map(async ({ claim, ...file }) => ({
      ...file,
      evidence: claim ? await evidenceFor(claim, { ...proposal, changed }) : [],
    })),
  );
  const others = changed.filter((name) => !files.some((file) => file.path === name));
  const apis = distinct(files.flatMap((file) => file.apis)).map((api) => reportOn(api, checkoutFor(root, config)));
  return { files, others, apis };
}
