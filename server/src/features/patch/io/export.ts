import { isUtf8 } from "node:buffer";
import { mkdirSync, readFileSync, realpathSync } from "node:fs";
import path from "node:path";
import { patchFolder, placesFor } from "../../../facts/patch-place";
import { releaseLine } from "../../../facts/support";
import { type Localized, say } from "../../../text/localized";
import { baseBranch } from "../../../workspace/branches";
import { decode } from "../../../workspace/files/encoding";
import { fileError, naming } from "../../../workspace/files/errors";
import { displayPath, relativePath } from "../../../workspace/files/paths";
import { disk } from "../../../workspace/files/tree";
import { replaceSource, writeAtomically } from "../../../workspace/files/write";
import { commitOf, contentAt, repositoryRoot } from "../../../workspace/git";
import { applyHunks } from "../apply";
import { droppedHunks, hunksAlreadyIn } from "../dropped";
import { releasesOf, tagOf } from "../release";
import { hunkLineNumbers, type PatchOutcome, WouldLoseWork } from "./apply";
import { gitDiff, proveApplies } from "./scratch";
import { assertCheckout, patchFor, type StoredPatch, sectionsFor } from "./store";
import { savedLike, type UpstreamFile, upstreamFile } from "./upstream";

/** Writes a file's whole difference from its release, committed or not, as its patch in a torch_npu checkout. */
export async function exportPatch(file: string, checkout: string, force: boolean): Promise<PatchOutcome> {
  assertCheckout(checkout);
  const upstream = upstreamFile(file);
  const { root, target, original } = upstream;
  const realCheckout = naming(checkout, () => realpathSync(checkout));
  if (path.relative(root, realCheckout) === "") {
    throw fileError(
      file,
      say("it is in the torch_npu checkout, not in PyTorch's", "它位于 torch_npu 代码目录，而不是 PyTorch 的"),
    );
  }
  const tag = releaseTagFor(file, upstream, checkout) ?? "HEAD";
  const saved = naming(file, () => readFileSync(file));
  const edited = savedLike(original, saved);
  const existing = patchFor(checkout, target);
  if (edited.equals(original ?? Buffer.alloc(0))) {
    const old = existing && displayPath(existing.file);
    const kept = old
      ? say(
          `; its old patch ${old} is still there, so apply it or delete it`,
          `；它原有的补丁 ${old} 仍然存在，请应用或删除该补丁`,
        )
      : say("", "");
    throw fileError(
      file,
      say(
        `it does not differ from ${tag}, so there is nothing to export${kept.en}`,
        `它与 ${tag} 相同，没有可导出的内容${kept.zh}`,
      ),
    );
  }

  // A file that Python cannot read is not worth a patch.
  naming(file, () => decode(edited));
  const patch = await gitDiff(target, original, edited);
  const marker = /^\+((<{7}|>{7}|\|{7})( .*)?)\r?$/m.exec(patch.toString())?.[1];
  if (marker !== undefined) {
    throw fileError(
      file,
      say(
        `it holds the conflict marker "${marker}"; resolve the conflict first`,
        `其中含有冲突标记“${marker}”；请先解决冲突`,
      ),
    );
  }
  if (!isUtf8(patch)) {
    throw fileError(
      file,
      say("a patch cannot declare an encoding; save the file as UTF-8", "补丁无法声明编码；请将文件另存为 UTF-8"),
    );
  }
  const destination = existing?.file ?? path.resolve(checkout, patchFolder, placesFor(target)[0]);
  const name = displayPath(destination);
  const command = await proveApplies(target, original, edited, patch);
  if (existing && Buffer.from(existing.text).equals(patch)) {
    return { patch: destination, written: false, message: say(`${name} is up to date.`, `${name} 已是最新。`) };
  }
  const loss = existing && !force ? await lossIn(existing, upstream, edited, checkout) : undefined;
  if (loss) throw new WouldLoseWork(destination, loss);

  naming(destination, () => mkdirSync(path.dirname(destination), { recursive: true }));
  if (existing) await replaceSource({ path: destination, ...existing }, patch.toString());
  else await writeAtomically(destination, patch);
  const message = say(
    `Wrote ${name}; it applies with ${command} to ${tag}.`,
    `已写入 ${name}；已验证可用 ${command} 应用到 ${tag}。`,
  );
  return { patch: destination, written: true, message };
}

/** The tag that the file is from. Throws unless it is the checkout's own release, which CI applies the patches to. */
function releaseTagFor(
  file: string,
  { root, target, original, tag }: UpstreamFile,
  checkout: string,
): string | undefined {
  const versionFile = disk.textOf(path.resolve(checkout, "version.txt"));
  const branch = versionFile === undefined && repositoryRoot(checkout) ? baseBranch(checkout)?.name : undefined;
  const wanted = tagOf(releasesOf(versionFile, branch));
  if (wanted === undefined) return tag;
  const commit = commitOf(root, `refs/tags/${wanted}`);
  const fits = commit
    ? contentAt(root, commit, target)?.toString("latin1") === original?.toString("latin1")
    : tag === undefined || releaseLine(tag) === releaseLine(wanted);
  if (fits) return commit ? wanted : tag;
  const actual = tag ? say(tag, ` ${tag}`) : say("another commit", "其他提交");
  throw fileError(
    file,
    say(
      `the torch_npu checkout's patches are for PyTorch ${wanted}, but this file comes from ${actual.en}; check ${wanted} out`,
      `torch_npu 代码目录中的补丁针对 PyTorch ${wanted}，而此文件来自${actual.zh}；请先检出 ${wanted}`,
    ),
  );
}

async function lossIn(
  existing: StoredPatch,
  { target, original, tag }: UpstreamFile,
  edited: Buffer,
  checkout: string,
): Promise<Localized | undefined> {
  const { files, orphans } = existing.patch;
  const own = sectionsFor(existing.patch, target).flatMap((section) => section.hunks);
  const text = original?.toString() ?? "";
  const committed = tag === undefined ? hunksAlreadyIn(text, own) : [];
  if (committed.length > 0) {
    const lines = hunkLineNumbers(existing, committed);
    return say(
      `its hunks at line ${lines} would be dropped: they are committed in the PyTorch checkout, which has no release tag to compare with; fetch the tag, or undo that commit with git reset --soft`,
      `第 ${lines} 行的补丁块会被丢弃：它们已提交到 PyTorch 代码目录，而其中没有可供比较的版本标签；请获取该标签，或用 git reset --soft 撤销该提交`,
    );
  }
  const dropped = [
    ...droppedHunks(text, [...orphans, ...own], edited.toString()),
    ...files.flatMap((section) => (section.path === target ? [] : section.hunks)),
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
  const exported = await gitDiff(target, original, Buffer.from(applyHunks(text, own).text));
  if (withoutIndexLine(exported) === withoutIndexLine(bytes)) return undefined;
  return say("its uncommitted edits would be overwritten", "其中未提交的修改会被覆盖");
}

/** git abbreviates hashes by the size of the repository. */
function withoutIndexLine(patch: Buffer): string {
  return patch.toString().replace(/^index .*\n/m, "");
}
