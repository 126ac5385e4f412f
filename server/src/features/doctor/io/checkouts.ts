import { existsSync } from "node:fs";
import path from "node:path";
import { patchFolder } from "../../../facts/patch-place";
import { advice } from "../../../text/advice";
import { type Localized, say, sentences } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { disk } from "../../../workspace/files/tree";
import { checkoutFor } from "../../api/io/checkout";
import { checkoutAround } from "../../patch/io/store";
import type { Check } from "../checkup";

export type CheckoutKind = "checkout" | "upstream";

const signs: Readonly<Record<CheckoutKind, readonly string[]>> = {
  checkout: ["torch_npu/__init__.py", patchFolder],
  upstream: ["torch/__init__.py", "torch/testing/_internal"],
};

/** An installed torch is in a folder too, but one with no tests. */
function isCheckout(kind: CheckoutKind, folder: string): boolean {
  const has = (name: string): boolean => existsSync(path.join(folder, name));
  return signs[kind].some(has) && (kind === "checkout" || has("test"));
}

/** Among some folders and those directly inside them. */
export function checkoutsIn(kind: CheckoutKind, folders: readonly string[]): string[] {
  const inside = folders.flatMap((folder) => disk.namesIn(folder).map((name) => path.join(folder, name)));
  return [...new Set([...folders, ...inside])].filter((folder) => isCheckout(kind, folder));
}

function checkOf(kind: CheckoutKind, title: Localized, folder: string | undefined, use: Localized): Check {
  if (folder !== undefined && isCheckout(kind, folder)) {
    return { id: kind, title, state: "ok", detail: say(folder, folder) };
  }
  const fault =
    folder === undefined
      ? say("None is set.", "尚未指定。")
      : say(`${folder} is not a ${title.en}.`, `${folder} 不是 ${title.zh}。`);
  const cure = advice(
    say(`Clone it, and set \`${kind}\` in npukit.toml.`, `请克隆它，并在 npukit.toml 中设置 \`${kind}\`。`),
    say(`Clone it, and set npukit.${kind}.`, `请克隆它，并设置 npukit.${kind}。`),
  );
  return { id: kind, title, state: "limited", detail: sentences(fault, use, cure) };
}

export function checkoutCheck(folder: string, config: Config): Check {
  const use = say(
    "Patches, pull requests and tests that import torch_npu.testing need one.",
    "补丁、PR 以及导入 torch_npu.testing 的测试都需要它。",
  );
  const found = checkoutFor(folder, config) ?? checkoutAround(folder);
  return checkOf("checkout", say("torch_npu checkout", "torch_npu 源码目录"), found, use);
}

export function upstreamCheck({ upstream }: Config): Check {
  const use = say("You need one to search or adapt PyTorch's own tests.", "搜索或适配 PyTorch 自带的测试时需要它。");
  return checkOf("upstream", say("PyTorch checkout", "PyTorch 源码目录"), upstream, use);
}
