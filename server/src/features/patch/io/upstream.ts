import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { placesFor, staysInside } from "../../../facts/patch-place";
import type { FileTree } from "../../../semantic/files";
import { say } from "../../../text/localized";
import { treeAt } from "../../../workspace/commit-tree";
import { decode } from "../../../workspace/files/encoding";
import { fileError, naming } from "../../../workspace/files/errors";
import { relativePath } from "../../../workspace/files/paths";
import { assertFolder, readSource } from "../../../workspace/files/read";
import { disk } from "../../../workspace/files/tree";
import { askGit, commitOf, contentAt, lastSharedCommit, requireRepository } from "../../../workspace/git";
import { applyHunks } from "../apply";
import { parsePatch } from "../parse";
import { sectionsFor } from "./store";

/** PyTorch's files before any patch. */
export interface Pristine {
  /** The checkout's absolute path. */
  readonly root: string;
  /** Undefined for a folder without git. */
  readonly commit: string | undefined;
  /** By the path that patches use. */
  textOf(target: string): string | undefined;
  /** The files around those that are patched. */
  readonly tree: FileTree;
}

const releaseTags = "v[0-9]*.[0-9]*.[0-9]*";

/** What a PyTorch checkout was before its user's own commits: a release's tag, as a rule. */
export function pristineCommit(root: string): string | undefined {
  if (!existsSync(path.join(root, ".git"))) return undefined;
  const published = [`--tags=${releaseTags}`, "--remotes=*/mai[n]", "--remotes=*/release/*"];
  return lastSharedCommit(root, published) ?? commitOf(root, "HEAD");
}

/** Of a checkout, whose work tree and last commits may have patches on them; or of a folder without git, as it is. */
export function pristineIn(upstream: string, tree: FileTree = disk): Pristine {
  assertFolder(upstream);
  const root = path.resolve(upstream);
  const commit = pristineCommit(root);
  const textOf = (target: string): string | undefined => {
    if (!staysInside(target)) return undefined;
    const file = path.join(root, target);
    if (commit === undefined) return tree.textOf(file) ?? (existsSync(file) ? readSource(file).text : undefined);
    const bytes = contentAt(root, commit, target);
    return bytes && naming(file, () => decode(bytes).text);
  };
  return { root, commit, textOf, tree };
}

/** Of a release, whatever is checked out. */
export function pristineAt(root: string, commit: string): Pristine {
  const tree = treeAt(root, commit);
  return { root, commit, tree, textOf: (target: string): string | undefined => tree.textOf(path.join(root, target)) };
}

type PatchAt = (place: string) => string | undefined;

/** A file with its patch on it. Undefined if it has none. */
export function patchedText(pristine: Pristine, target: string, patchAt: PatchAt): string | undefined {
  const hunks = placesFor(target)
    .flatMap((place) => sectionsFor(parsePatch(patchAt(place) ?? ""), target))
    .flatMap((section) => section.hunks);
  return hunks.length === 0 ? undefined : applyHunks(pristine.textOf(target) ?? "", hunks).text;
}

/** The checkout as torch_npu's CI has it: a test often gets transfer_to_npu from the patch of a file that it imports. */
export function patchedTree(pristine: Pristine, patchAt: PatchAt): FileTree {
  const known = new Map<string, string | undefined>();
  const patched = (file: string): string | undefined =>
    patchedText(pristine, relativePath(pristine.root, file), patchAt) ?? pristine.tree.textOf(file);
  return {
    ...pristine.tree,
    textOf(file: string): string | undefined {
      if (!known.has(file)) known.set(file, patched(file));
      return known.get(file);
    },
  };
}

/** A file of a PyTorch checkout. It need not exist. */
export interface UpstreamFile {
  readonly root: string;
  /** From the root, as patches name it. */
  readonly target: string;
  /** Its bytes before any patch. */
  readonly original: Buffer | undefined;
  /** The release tag that `original` is from, if it is from one. */
  readonly tag: string | undefined;
}

export function upstreamFile(file: string): UpstreamFile {
  const folder = naming(file, () => realpathSync(path.dirname(path.resolve(file))));
  const root = requireRepository(folder);
  const commit = pristineCommit(root);
  if (commit === undefined) throw fileError(root, say("it has no commit yet", "还没有任何提交"));
  const target = relativePath(root, path.join(folder, path.basename(file)));
  const tag =
    askGit(root, ["tag", "--no-column", "--points-at", commit, "--list", releaseTags])?.split("\n")[0] || undefined;
  return { root, target, original: contentAt(root, commit, target), tag };
}

/** Less what an editor or core.autocrlf may have added on its own: CRLF and a BOM, unless the original has them. */
export function savedLike(original: Buffer | undefined, bytes: Buffer): Buffer {
  const model = original?.toString("latin1") ?? "";
  const bom = /^\xEF\xBB\xBF/;
  let text = bytes.toString("latin1");
  if (!bom.test(model)) text = text.replace(bom, "");
  if (!model.includes("\r\n")) text = text.replaceAll("\r\n", "\n");
  return Buffer.from(text, "latin1");
}
