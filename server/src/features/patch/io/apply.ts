import { existsSync, rmSync } from "node:fs";
import path from "node:path";
import { Lines } from "../../../text/lines";
import { type Localized, say, UserError } from "../../../text/localized";
import { decode, encode } from "../../../workspace/files/encoding";
import { fileError, naming } from "../../../workspace/files/errors";
import { displayPath, isInside } from "../../../workspace/files/paths";
import { readSource } from "../../../workspace/files/read";
import { replaceSource, writeAtomically } from "../../../workspace/files/write";
import { contentAt } from "../../../workspace/git";
import { applyHunks } from "../apply";
import type { Hunk } from "../parse";
import { assertCheckout, patchFor, type StoredPatch, sectionsFor } from "./store";
import { savedLike, upstreamFile } from "./upstream";

/** Going on would lose some of the user's work. A front end may ask, and try again with `force`. */
export class WouldLoseWork extends UserError {
  constructor(file: string, problem: Localized) {
    super(fileError(file, problem).text);
  }
}

export interface PatchOutcome {
  /** The patch's absolute path. */
  readonly patch: string;
  /** False if all was as it should be already. */
  readonly written: boolean;
  readonly message: Localized;
}

/** Where hunks start in their patch, as in `3, 17`. */
export function hunkLineNumbers({ text }: StoredPatch, hunks: readonly Hunk[]): string {
  const lines = new Lines(text);
  return hunks.map((hunk) => lines.positionAt(hunk.header.start).line + 1).join(", ");
}

/** Whether a file of PyTorch's is still as released, though it has a patch that fits. `typed` is the editor's text. */
export function awaitsPatch(file: string, checkout: string, typed?: string): boolean {
  // Many of torch_npu's own tests are copies of PyTorch's, under the same path.
  if (isInside(checkout, file)) return false;
  const { target, original } = upstreamFile(file);
  if (!original) return false;
  const { text } = decode(original);
  if ((typed ?? readSource(file).text).replaceAll("\r", "") !== text.replaceAll("\r", "")) return false;
  const stored = patchFor(checkout, target);
  const hunks = stored ? sectionsFor(stored.patch, target).flatMap((section) => section.hunks) : [];
  return hunks.length > 0 && applyHunks(text, hunks).rejected.length === 0;
}

/** Makes a file of a PyTorch checkout what its patch in a torch_npu checkout makes of the release's version, or leaves it. */
export async function applyPatch(file: string, checkout: string, force: boolean): Promise<PatchOutcome> {
  assertCheckout(checkout);
  const { root, target, original: pristine, tag = "HEAD" } = upstreamFile(file);
  const stored = patchFor(checkout, target);
  if (!stored) {
    const folder = displayPath(path.resolve(checkout));
    throw fileError(file, say(`${folder} has no patch for ${target}`, `${folder} 中没有 ${target} 的补丁`));
  }
  const sections = sectionsFor(stored.patch, target);
  const hunks = sections.flatMap((section) => section.hunks);
  if (hunks.length === 0)
    throw fileError(stored.file, say(`it has no hunk for ${target}`, `其中没有 ${target} 的补丁块`));
  const original = naming(file, () => decode(pristine ?? Buffer.alloc(0)));
  const creates = sections.some((section) => section.change === "create");
  if (creates && pristine)
    throw fileError(stored.file, say(`it creates ${target}, which ${tag} has`, `它要新建的 ${target} 已在 ${tag} 中`));
  const { text, placed, rejected } = applyHunks(original.text, hunks);
  if (rejected.length > 0) {
    const lines = hunkLineNumbers(stored, rejected);
    throw fileError(
      stored.file,
      say(
        `the hunks at line ${lines} do not fit ${tag}'s ${target}; is the PyTorch checkout at the patch's release?`,
        `第 ${lines} 行的补丁块无法应用到 ${tag} 的 ${target}；PyTorch 代码目录的版本与补丁一致吗？`,
      ),
    );
  }

  const [name, patchName] = [displayPath(path.resolve(file)), displayPath(stored.file)];
  const current = existsSync(file) ? readSource(file) : undefined;
  const saved = current && savedLike(pristine, encode(current.text, current.encoding));
  if (saved?.equals(encode(text, original.encoding))) {
    return {
      patch: stored.file,
      written: false,
      message: say(`${name} already has its patch.`, `${name} 已应用过补丁。`),
    };
  }
  const isInGit = [pristine, contentAt(root, "HEAD", target)].some((bytes) => saved && bytes?.equals(saved));
  if (saved && !isInGit && !force) {
    throw new WouldLoseWork(file, say("its uncommitted edits would be overwritten", "其中未提交的修改会被覆盖"));
  }
  if (sections.some((section) => section.change === "delete")) rmSync(file, { force: true });
  else if (!current) await writeAtomically(file, encode(text, original.encoding));
  else await replaceSource(current, current.text.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text);

  const message = placed.some(({ fuzz }) => fuzz > 0)
    ? say(
        `Applied ${patchName} to ${name}, but some context lines did not match. Check the result.`,
        `已将 ${patchName} 模糊应用到 ${name}，请检查结果。`,
      )
    : say(`Applied ${patchName} to ${name}.`, `已将 ${patchName} 应用到 ${name}。`);
  return { patch: stored.file, written: true, message };
}
