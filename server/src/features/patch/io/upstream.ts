import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { staysInside } from "../../../facts/patch-place";
import { say } from "../../../text/localized";
import { decode } from "../../../workspace/files/encoding";
import { fileError, naming } from "../../../workspace/files/errors";
import { relativePath } from "../../../workspace/files/paths";
import { readSource } from "../../../workspace/files/read";
import { commitOf, contentAt, requireRepository } from "../../../workspace/git";

/** A file of a PyTorch checkout. It need not exist. */
export interface UpstreamFile {
  readonly root: string;
  /** From the root, as patches name it. */
  readonly target: string;
  /** Its bytes at HEAD. */
  readonly committed: Buffer | undefined;
}

export function upstreamFile(file: string): UpstreamFile {
  const folder = naming(file, () => realpathSync(path.dirname(path.resolve(file))));
  const root = requireRepository(folder);
  if (commitOf(root, "HEAD") === undefined) throw fileError(root, say("it has no commit yet", "还没有任何提交"));
  const target = relativePath(root, path.join(folder, path.basename(file)));
  return { root, target, committed: contentAt(root, "HEAD", target) };
}

/** An upstream file before any patch: as committed, since the work tree may have patches on it; or, without git, as it is. */
export function pristineText(upstream: string, target: string): string | undefined {
  if (!staysInside(target)) return undefined;
  const file = path.join(upstream, target);
  if (existsSync(path.join(upstream, ".git"))) {
    const bytes = contentAt(upstream, "HEAD", target);
    if (bytes) return naming(file, () => decode(bytes).text);
  }
  return existsSync(file) ? readSource(file).text : undefined;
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
