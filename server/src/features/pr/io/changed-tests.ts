import path from "node:path";
import type { Settings } from "../../../engine/settings";
import { patchFolder, placeOf } from "../../../facts/patch-place";
import type { FileTree } from "../../../semantic/files";
import { parseModule } from "../../../syntax/module";
import type { Config } from "../../../workspace/config/config";
import { decode } from "../../../workspace/files/encoding";
import { naming } from "../../../workspace/files/errors";
import { sourceAt } from "../../../workspace/files/neighbours";
import { orNothing } from "../../../workspace/files/tree";
import type { Api } from "../../api/catalog";
import { shippedCatalog } from "../../api/io/tables";
import { applyHunks } from "../../patch/apply";
import { faultsOf } from "../../patch/faults";
import { sectionsFor } from "../../patch/io/store";
import { type Pristine, patchedTree } from "../../patch/io/upstream";
import { type FilePatch, parsePatch } from "../../patch/parse";
import { changesBetween, changesInHunk } from "../adaptations";
import { type ChangedTest, touches } from "../draft";
import { apisUnderTest, declaredIn, subjectsIn } from "../subjects";
import { evidenceFor, type ReleaseBranch } from "./evidence";

export interface Described extends ChangedTest {
  readonly apis: readonly Api[];
}

/** A torch_npu checkout as the pull request would leave it: the work tree, or a commit. */
export interface Proposal {
  readonly root: string;
  readonly tree: FileTree;
  /** By the path from the root. */
  bytesOf(name: string): Buffer;
  readonly upstream: Pristine | undefined;
  readonly config: Config;
  readonly settings: Settings;
  /** Only this branch's logs count. Without one, every environment's do. */
  readonly branch?: ReleaseBranch;
}

/** A changed file of a proposal. */
export interface Revision extends Proposal {
  readonly path: string;
  /** Its text at the base, if it was there. */
  readonly before: string | undefined;
}

export function describeTestFile(revision: Revision): Described {
  const file = path.join(revision.root, revision.path);
  return describe(revision, file, revision.tree, revision.before ?? "", revision.bytesOf(revision.path));
}

/** One for each upstream file that the patch changes. */
export function describePatch(revision: Revision): Described[] {
  const { root, before, upstream, tree } = revision;
  const { text } = naming(path.join(root, revision.path), () => decode(revision.bytesOf(revision.path)));
  const patch = parsePatch(text);
  const isSound = !faultsOf(patch, text, placeOf(revision.path)).some(({ fatal }) => fatal);
  return patch.files.map((section) => {
    const original = upstream && (section.change === "create" ? "" : upstream.textOf(section.path));
    const applied = original !== undefined && isSound ? applyHunks(original, section.hunks) : undefined;
    if (!upstream || original === undefined || applied?.rejected.length !== 0) return fromHunks(revision, section);
    const formerHunks = sectionsFor(parsePatch(before ?? ""), section.path).flatMap(({ hunks }) => hunks);
    const former = applyHunks(original, formerHunks).text;
    const around = patchedTree(upstream, (place) => tree.textOf(path.join(root, patchFolder, place)));
    const file = path.join(upstream.root, section.path);
    return { ...describe(revision, file, around, former, Buffer.from(applied.text)), target: section.path };
  });
}

function fromHunks({ path: name, before }: Revision, { path: target, hunks }: FilePatch): Described {
  const formerLines = new Set(before?.split(/\r?\n/));
  const changes = hunks
    .flatMap((hunk) =>
      changesInHunk(
        hunk.new.first,
        hunk.lines.map(({ mark, text }) => mark + text),
      ),
    )
    .filter(({ added, removed }) =>
      [...added.map((line) => `+${line}`), ...removed.map((line) => `-${line}`)].some((line) => !formerLines.has(line)),
    );
  return { path: name, target, isNew: before === undefined, changes, tests: undefined, evidence: [], apis: [] };
}

function describe(revision: Revision, file: string, tree: FileTree, before: string, bytes: Buffer): Described {
  const after = naming(file, () => decode(bytes).text);
  const changes = changesBetween(before, after);
  const catalog = shippedCatalog();
  const { tests: all, declared } = subjectsIn(sourceAt(file, after, tree), revision.settings, catalog);
  const tests = all.filter((test) => changes.some((change) => touches(change, test)));
  const former = orNothing(parseModule)(before);
  return {
    path: revision.path,
    target: undefined,
    isNew: revision.before === undefined,
    changes,
    tests,
    evidence: evidenceFor(file, bytes, revision.config, revision.branch),
    apis: apisUnderTest(declared, former ? declaredIn(former, catalog) : [], tests),
  };
}
