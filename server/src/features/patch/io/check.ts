import path from "node:path";
import type { Neighbours } from "../../../analysis/neighbours";
import type { Report } from "../../../engine/check";
import type { Settings } from "../../../engine/settings";
import { placeOf, placesFor } from "../../../facts/patch-place";
import { sourceAt } from "../../../workspace/files/neighbours";
import { relativePath } from "../../../workspace/files/paths";
import { assertFolder } from "../../../workspace/files/read";
import { disk, type FileTree } from "../../../workspace/files/tree";
import { applyHunks } from "../apply";
import { checkPatch, type Upstream } from "../findings";
import { parsePatch } from "../parse";
import { sectionsFor } from "./store";
import { pristineText } from "./upstream";

/** Checks a patch's text, saved or not. `file` is absolute, and the findings' offsets are in `text`. */
export function checkPatchFile(file: string, text: string, upstream: string | undefined, settings: Settings): Report {
  const place = placeOf(file.replaceAll(path.sep, "/"));
  if (upstream === undefined) return checkPatch(text, place, undefined, settings);
  assertFolder(upstream);
  const root = path.resolve(upstream);
  const tree = place === undefined ? disk : patchedTree(root, file.slice(0, -place.length));
  const checkout: Upstream = {
    textOf: (target: string): string | undefined => pristineText(root, target),
    neighboursOf: (target: string): Neighbours | undefined => sourceAt(path.join(root, target), "", tree).neighbours,
  };
  return checkPatch(text, place, checkout, settings);
}

/** The checkout as torch_npu's CI has it: a test often gets transfer_to_npu from the patch of a file that it imports. */
function patchedTree(root: string, patches: string): FileTree {
  const known = new Map<string, string | undefined>();
  const patched = (file: string): string | undefined => {
    const target = relativePath(root, file);
    const hunks = placesFor(target)
      .flatMap((place) => sectionsFor(parsePatch(disk.textOf(path.join(patches, place)) ?? ""), target))
      .flatMap((section) => section.hunks);
    return hunks.length === 0 ? disk.textOf(file) : applyHunks(pristineText(root, target) ?? "", hunks).text;
  };
  return {
    ...disk,
    textOf(file: string): string | undefined {
      if (!known.has(file)) known.set(file, patched(file));
      return known.get(file);
    },
  };
}
