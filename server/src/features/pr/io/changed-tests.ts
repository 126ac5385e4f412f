import path from "node:path";
import type { Settings } from "../../../engine/settings";
import { patchFolder, placeOf } from "../../../facts/patch-place";
import type { FileTree } from "../../../semantic/files";
import { parseModule } from "../../../syntax/module";
import { decode } from "../../../workspace/files/encoding";
import { naming } from "../../../workspace/files/errors";
import { sourceAt } from "../../../workspace/files/neighbours";
import { relativePath } from "../../../workspace/files/paths";
import { orNothing } from "../../../workspace/files/tree";
import type { Api } from "../../api/catalog";
import { shippedCatalog } from "../../api/io/tables";
import { applyHunks } from "../../patch/apply";
import { faultsOf } from "../../patch/faults";
import { sectionsFor } from "../../patch/io/store";
import { type Pristine, patchedText, patchedTree } from "../../patch/io/upstream";
import { type FilePatch, parsePatch } from "../../patch/parse";
import { changesBetween, changesInHunk, touches } from "../adaptations";
import type { ChangedTest } from "../facts";
import { apisUnderTest, declaredIn, subjectsIn, type TestSubject } from "../subjects";
import type { Claim, Contents, EvidenceScope } from "./evidence";

export interface Described extends Omit<ChangedTest, "evidence"> {
  /** Undefined for a patch that could not be applied. */
  readonly claim: Claim | undefined;
  readonly apis: readonly Api[];
  /** In its docstring. */
  readonly declared: readonly Api[];
  /** Changed or not. */
  readonly allTests: readonly TestSubject[];
}

/** A torch_npu checkout as the pull request would leave it: the work tree, or a commit. */
export interface Proposal extends Omit<EvidenceScope, "changed"> {
  readonly tree: FileTree;
  readonly upstream: Pristine | undefined;
  readonly settings: Settings;
}

/** A changed file of a proposal. */
export interface Revision extends Proposal {
  readonly path: string;
  /** Its text at the base, if it was there. */
  readonly before: string | undefined;
  readonly bytes: Buffer;
}

export function describeTestFile(revision: Revision): Described {
  const file = path.join(revision.root, revision.path);
  const contents: Contents = (each: string): Buffer | undefined => revision.bytesOf(relativePath(revision.root, each));
  const claim = { file, bytes: revision.bytes, contents };
  return describe(revision, claim, revision.tree, revision.before ?? "");
}

/** One for each upstream file that the patch changes. */
export function describePatch(revision: Revision): Described[] {
  const { root, before, upstream, tree } = revision;
  const { text } = naming(path.join(root, revision.path), () => decode(revision.bytes));
  const patch = parsePatch(text);
  const isSound = !faultsOf(patch, text, placeOf(revision.path)).some(({ fatal }) => fatal);
  return patch.files.map((section) => {
    const original = upstream && (section.change === "create" ? "" : upstream.textOf(section.path));
    const applied = original !== undefined && isSound ? applyHunks(original, section.hunks) : undefined;
    if (!upstream || original === undefined || applied?.rejected.length !== 0) return fromHunks(revision, section);
    const formerHunks = sectionsFor(parsePatch(before ?? ""), section.path).flatMap(({ hunks }) => hunks);
    const former = applyHunks(original, formerHunks).text;
    const patchAt = (place: string): string | undefined => tree.textOf(path.join(root, patchFolder, place));
    const around = patchedTree(upstream, patchAt);
    // CI has the release's files with their patches, and none of the edits that were not exported.
    const contents: Contents = (file: string): Buffer | undefined => {
      const name = relativePath(upstream.root, file);
      const text = orNothing(patchedText)(upstream, name, patchAt) ?? orNothing(upstream.textOf)(name);
      return text === undefined ? undefined : Buffer.from(text);
    };
    const claim = { file: path.join(upstream.root, section.path), bytes: Buffer.from(applied.text), contents };
    return { ...describe(revision, claim, around, former), target: section.path };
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
  return {
    path: name,
    target,
    isNew: before === undefined,
    changes,
    tests: undefined,
    claim: undefined,
    apis: [],
    declared: [],
    allTests: [],
  };
}

function describe(revision: Revision, claim: Claim, tree: FileTree, before: string): Described {
  const { file, bytes } = claim;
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
    declared,
    allTests: all,
    claim,
    apis: apisUnderTest(declared, former ? declaredIn(former, catalog) : [], tests),
  };
}
