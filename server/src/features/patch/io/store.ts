import { existsSync } from "node:fs";
import path from "node:path";
import { patchFolder, placeOf, placesFor } from "../../../facts/patch-place";
import { say } from "../../../text/localized";
import { fileError } from "../../../workspace/files/errors";
import { ancestorsOf, relativePath } from "../../../workspace/files/paths";
import { entriesOf, readSource } from "../../../workspace/files/read";
import { disk } from "../../../workspace/files/tree";
import { type FilePatch, type Patch, parsePatch } from "../parse";

export interface StoredPatch {
  /** Absolute. */
  readonly file: string;
  /** Below `test_upstream/`. */
  readonly place: string;
  readonly text: string;
  readonly encoding: string;
  readonly patch: Patch;
}

/** The torch_npu checkout that holds a folder, if any. */
export function checkoutAround(folder: string): string | undefined {
  return ancestorsOf(path.resolve(folder)).find((each) => existsSync(path.join(each, patchFolder)));
}

/** A branch that has no patch yet has no `test_upstream` either. */
export function assertCheckout(checkout: string): void {
  if ([patchFolder, "torch_npu", ".git"].some((name) => existsSync(path.join(checkout, name)))) return;
  throw fileError(checkout, say("it is not a torch_npu checkout", "这不是 torch_npu 代码目录"));
}

/** The paths of a checkout's patches, sorted. */
export function patchFilesIn(checkout: string): string[] {
  const folder = path.resolve(checkout, patchFolder);
  if (!existsSync(folder)) return [];
  return filesBelow(folder)
    .filter((file) => placeOf(relativePath(checkout, file)) !== undefined)
    .sort();
}

function filesBelow(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const inner = path.join(folder, entry.name);
    return entry.isDirectory() ? filesBelow(inner) : [inner];
  });
}

export function readPatch(checkout: string, file: string): StoredPatch {
  const { text, encoding } = readSource(file);
  return { file, place: relativePath(path.join(checkout, patchFolder), file), text, encoding, patch: parsePatch(text) };
}

export function sectionsFor({ files }: Patch, target: string): FilePatch[] {
  return files.filter((section) => section.path === target);
}

/** The patch of an upstream file: the one in its place, or one under another name, as misspelt ones are. */
export function patchFor(checkout: string, target: string): StoredPatch | undefined {
  const places = placesFor(target).map((place) => path.resolve(checkout, patchFolder, place));
  const changesTarget = (file: string): boolean => sectionsFor(parsePatch(disk.textOf(file) ?? ""), target).length > 0;
  const [file, other] = patchFilesIn(checkout).filter((each) => places.includes(each) || changesTarget(each));
  if (file === undefined || other === undefined) return file === undefined ? undefined : readPatch(checkout, file);
  const name = relativePath(checkout, other);
  throw fileError(
    file,
    say(`${name} patches ${target} too; keep one of them`, `${name} 也是 ${target} 的补丁；请只保留一个`),
  );
}
