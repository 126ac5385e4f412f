import path from "node:path";
import type { Report } from "../../../engine/check";
import type { Settings } from "../../../engine/settings";
import { placeOf } from "../../../facts/patch-place";
import type { FileTree } from "../../../semantic/files";
import type { Neighbours } from "../../../semantic/project";
import { sourceAt } from "../../../workspace/files/neighbours";
import { disk } from "../../../workspace/files/tree";
import { checkPatch, type Upstream } from "../findings";
import { patchedTree, pristineIn } from "./upstream";

/** Checks a patch's text, saved or not. `file` is absolute, and the findings' offsets are in `text`. */
export function checkPatchFile(
  file: string,
  text: string,
  upstream: string | undefined,
  settings: Settings,
  files: FileTree = disk,
): Report {
  const place = placeOf(file.replaceAll(path.sep, "/"));
  if (upstream === undefined) return checkPatch(text, place, undefined, settings);
  const pristine = pristineIn(upstream, files);
  const tree =
    place === undefined
      ? files
      : patchedTree(pristine, (other) => files.textOf(path.join(file.slice(0, -place.length), other)));
  const checkout: Upstream = {
    textOf: pristine.textOf,
    neighboursOf: (target: string): Neighbours | undefined =>
      sourceAt(path.join(pristine.root, target), "", tree).neighbours,
  };
  return checkPatch(text, place, checkout, settings);
}
