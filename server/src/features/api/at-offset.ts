import { analyzingAt } from "../../engine/analysis";
import type { Settings } from "../../engine/settings";
import type { SourceFile } from "../../semantic/project";
import { nodeAt } from "../../syntax/walk";
import type { Span } from "../../text/edits";
import { finish } from "../../text/task";
import type { Api, Catalog } from "./catalog";
import { importedName, Mentions } from "./mentions";
import { isBelow, isIdentifier } from "./names";

export interface ApiAt extends Span {
  readonly api: Api;
}

/** The torch API that the word at an offset stands for: under any alias, or as a member of a value of known type. */
export function apiAt(catalog: Catalog, file: SourceFile, settings: Settings, offset: number): ApiAt | undefined {
  const { text } = file;
  const before = /\p{XID_Continue}*$/u.exec(text.slice(Math.max(0, offset - 200), offset))?.[0] ?? "";
  const after = /^\p{XID_Continue}*/u.exec(text.slice(offset, offset + 200))?.[0] ?? "";
  if (!isIdentifier(before + after)) return undefined;
  const word = { start: offset - before.length, end: offset + after.length };
  const { module, flow } = finish(analyzingAt(file, settings, offset));
  const node = nodeAt(module, word);
  const mentions = new Mentions(catalog, flow);
  const candidates =
    node.kind === "alias"
      ? [catalog.resolve(importedName(node))]
      : flow.mentions.filter((mention) => mention.node === node).flatMap((mention) => mentions.apisOf(mention));
  const [api] = candidates;
  if (!api || candidates.some(({ identity }) => identity !== api.identity)) return undefined;
  // A module has no entry of its own, and a public name that nothing knows is most likely half typed.
  const isWorthShowing = catalog.knows(api) ? api.definition?.kind !== "module" : isPrivate(api.name);
  return isWorthShowing && /^torch(_npu)?\./.test(api.name) ? { ...word, api } : undefined;
}

function isPrivate(name: string): boolean {
  return !isBelow(name, "torch.testing._internal") && /\._\w+\.\w/.test(name);
}
