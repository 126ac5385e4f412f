import path from "node:path";
import { patchFolder, placesFor } from "../../../facts/patch-place";
import { importedModules } from "../../../semantic/imports";
import { parseLazily } from "../../../syntax/module";
import { type Localized, say } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { isInside } from "../../../workspace/files/paths";
import { disk } from "../../../workspace/files/tree";
import { parsePatch } from "../parse";
import { namesTouchedBy } from "../touched";
import { checkoutAround, sectionsFor } from "./store";

/**
 * Warns of the `test_upstream/torch` patches that a file of the PyTorch checkout relies on. CI applies them, and a run
 * uses the environment's torch as it is. The parser must be loaded.
 */
export function unappliedPatchWarnings(
  file: string,
  text: string,
  config: Pick<Config, "checkout" | "upstream">,
): Localized[] {
  const checkout = config.checkout ?? checkoutAround(path.dirname(file));
  // torch_npu's own tests run on an unpatched torch. A PyTorch checkout may hold a copy of test_upstream.
  const isOwn = checkout !== undefined && isInside(checkout, file) && !disk.namesIn(checkout).includes("torch");
  if (checkout === undefined || (isOwn && !(config.upstream && isInside(config.upstream, file)))) return [];
  const imported = new Set(importedModules(parseLazily(text, 0)).filter((module) => module.startsWith("torch.")));
  return [...imported].flatMap((module) => {
    const stem = module.replaceAll(".", "/");
    return [`${stem}.py`, `${stem}/__init__.py`].flatMap((target) =>
      placesFor(target).flatMap((place) => {
        const patch = disk.textOf(path.join(checkout, patchFolder, place));
        const used = patch === undefined ? [] : usedOf(patch, target, module, imported, text);
        return used.length === 0 ? [] : [warning(`${patchFolder}/${place}`, used)];
      }),
    );
  });
}

function usedOf(patch: string, target: string, module: string, imported: ReadonlySet<string>, text: string): string[] {
  const hunks = sectionsFor(parsePatch(patch), target).flatMap((section) => section.hunks);
  const isUsed = (name: string): boolean =>
    imported.has(`${module}.${name}`) || new RegExp(`\\b${module.split(".").at(-1)}\\.${name}\\b`).test(text);
  // Every test derives from TestCase, whose patch only ends a suite early after a device error.
  const names = [...namesTouchedBy(hunks)].filter((name) => name !== "TestCase" && isUsed(name));
  const transfers = hunks.some(({ lines }) =>
    lines.some((line) => line.mark === "+" && /^(from|import) .*transfer_to_npu/.test(line.text)),
  );
  return transfers && /cuda/i.test(text) && !text.includes("transfer_to_npu") ? [...names, "transfer_to_npu"] : names;
}

function warning(patch: string, names: readonly string[]): Localized {
  return say(
    `This file relies on ${patch} for ${names.join(", ")}. npukit does not apply it: patch the environment's torch yourself.`,
    `此文件依赖 ${patch} 中的 ${names.join("、")}。npukit 不会应用该补丁：请自行给运行环境中的 torch 打上。`,
  );
}
