import path from "node:path";
import { applyHunks } from "../../authoring/patch/apply";
import { checkPatch, type Upstream } from "../../authoring/patch/findings";
import { parsePatch } from "../../authoring/patch/parse";
import { placeOf, placesFor } from "../../authoring/patch/place";
import type { Neighbours } from "../../devices/neighbours";
import type { Report } from "../../engine/check";
import type { Settings } from "../../engine/settings";
import { sourceAt } from "../files/neighbours";
import { relativePath } from "../files/paths";
import { assertFolder } from "../files/read";
import { disk, type FileTree } from "../files/tree";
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
