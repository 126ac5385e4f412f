import { isUtf8 } from "node:buffer";
import { mkdirSync, readFileSync, realpathSync } from "node:fs";
import path from "node:path";
import { patchFolder, placesFor } from "../../../facts/patch-place";
import { type Localized, say } from "../../../text/localized";
import { decode } from "../../../workspace/files/encoding";
import { fileError, naming } from "../../../workspace/files/errors";
import { displayPath, relativePath } from "../../../workspace/files/paths";
import { writeAtomically } from "../../../workspace/files/write";
import { contentAt, repositoryRoot } from "../../../workspace/git";
import { applyHunks } from "../apply";
import { droppedHunks } from "../dropped";
import { hunkLineNumbers, type PatchOutcome, WouldLoseWork } from "./apply";
import { gitDiff, proveApplies } from "./scratch";
import { assertCheckout, patchFor, type StoredPatch, sectionsFor } from "./store";
import { savedLike, type UpstreamFile, upstreamFile } from "./upstream";

/** Writes a file's whole difference from its checkout's HEAD as its patch in a torch_npu checkout. */
export async function exportPatch(file: string, checkout: string, force: boolean): Promise<PatchOutcome> {
  assertCheckout(checkout);
  const upstream = upstreamFile(file);
  const { root, target, committed } = upstream;
  if (
    path.relative(
      root,
      naming(checkout, () => realpathSync(checkout)),
    ) === ""
  ) {
    throw fileError(
      file,
      say("it is in the torch_npu checkout, not in PyTorch's", "它位于 torch_npu 代码目录，而不是 PyTorch 的"),
    );
  }
  const edited = savedLike(
    committed,
    naming(file, () => readFileSync(file)),
  );
  if (edited.equals(committed ?? Buffer.alloc(0))) {
    throw fileError(
      file,
      say("it does not differ from HEAD, so there is nothing to export", "它与 HEAD 相同，没有可导出的内容"),
    );
  }

  // A file that Python cannot read is not worth a patch.
  naming(file, () => decode(edited));
  const patch = gitDiff(target, committed, edited);
  if (!isUtf8(patch)) {
    throw fileError(
      file,
      say("a patch cannot declare an encoding; save the file as UTF-8", "补丁无法声明编码；请将文件另存为 UTF-8"),
    );
  }
  const existing = patchFor(checkout, target);
  const destination = existing?.file ?? path.resolve(checkout, patchFolder, placesFor(target)[0]);
  const name = displayPath(destination);
  const command = proveApplies(target, committed, edited, patch);
  if (existing && Buffer.from(existing.text).equals(patch)) {
    return { patch: destination, written: false, message: say(`${name} is up to date.`, `${name} 已是最新。`) };
  }
  const loss = existing && !force ? lossIn(existing, upstream, edited, checkout) : undefined;
  if (loss) throw new WouldLoseWork(destination, loss);

  naming(destination, () => mkdirSync(path.dirname(destination), { recursive: true }));
  await writeAtomically(destination, patch);
  const message = say(`Wrote ${name}; it applies with ${command}.`, `已写入 ${name}；已验证可用 ${command} 应用。`);
  return { patch: destination, written: true, message };
}

function lossIn(
  existing: StoredPatch,
  upstream: UpstreamFile,
  edited: Buffer,
  checkout: string,
): Localized | undefined {
  const { files, orphans } = existing.patch;
  const own = sectionsFor(existing.patch, upstream.target).flatMap((section) => section.hunks);
  const original = upstream.committed?.toString() ?? "";
  const dropped = [
    ...droppedHunks(original, [...orphans, ...own], edited.toString()),
    ...files.flatMap((section) => (section.path === upstream.target ? [] : section.hunks)),
  ];
  if (dropped.length > 0) {
    const lines = hunkLineNumbers(existing, dropped);
    return say(
      `its hunks at line ${lines} would be dropped; apply the patch before you edit the file`,
      `第 ${lines} 行的补丁块会被丢弃；请先应用补丁，再修改文件`,
    );
  }
  const bytes = Buffer.from(existing.text);
  const inGit = repositoryRoot(checkout) && contentAt(checkout, "HEAD", relativePath(checkout, existing.file));
  if (inGit && savedLike(inGit, bytes).equals(inGit)) return undefined;
  // An earlier export holds nothing but hunks, and those are all kept.
  const exported = gitDiff(upstream.target, upstream.committed, Buffer.from(applyHunks(original, own).text));
  if (withoutIndexLine(exported) === withoutIndexLine(bytes)) return undefined;
  return say("its uncommitted edits would be overwritten", "其中未提交的修改会被覆盖");
}

/** git abbreviates hashes by the size of the repository. */
function withoutIndexLine(patch: Buffer): string {
  return patch.toString().replace(/^index .*\n/m, "");
}
