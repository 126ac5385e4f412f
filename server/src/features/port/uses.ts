import type { Flow } from "../../analysis/flow";
import type { Module } from "../../syntax/ast";
import { pathImported } from "../../syntax/imports";
import type { Span } from "../../text/edits";
import type { Catalog } from "../api/catalog";
import { Mentions } from "../api/mentions";

export interface ApiUse extends Span {
  readonly name: string;
}

/** The torch and torch_npu names that a file needs: not those that it probes for, mocks or expects to fail. */
export function apiUsesIn({ module, flow }: { module: Module; flow: Flow }, catalog: Catalog): ApiUse[] {
  const mentions = new Mentions(catalog, flow);
  const imported = module.body.flatMap((statement) =>
    statement.kind === "import"
      ? statement.aliases.map((alias) => ({ start: alias.start, end: alias.end, name: pathImported(statement, alias) }))
      : [],
  );
  const used = flow.mentions
    .filter(({ isWrite, context }) => !isWrite && context.reach === "live" && context.tolerates.length === 0)
    .flatMap((mention) =>
      mentions.apisOf(mention).map(({ name }) => ({ start: mention.node.start, end: mention.node.end, name })),
    );
  const probed = new Set(module.text.match(/(?<=\b(?:hasattr|getattr|patch\.object)\([^,]{1,200},\s{0,40}["'])\w+/g));
  return [...imported, ...used]
    .filter(({ name }) => /^torch(_npu)?(\.\w+)+$/.test(name) && !name.split(".").some((part) => probed.has(part)))
    .sort((a, b) => a.start - b.start);
}
