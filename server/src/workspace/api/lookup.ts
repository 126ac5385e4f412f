import { apiAt } from "../../authoring/api/at-offset";
import type { Api } from "../../authoring/api/catalog";
import { type ApiReport, describeApi } from "../../authoring/api/describe";
import { apiMarkdown } from "../../authoring/api/markdown";
import type { SourceFile } from "../../devices/neighbours";
import type { Settings } from "../../engine/settings";
import type { Span } from "../../text/edits";
import type { Language } from "../../text/localized";
import { tablesIn } from "./checkout";
import { shippedCatalog } from "./tables";

/** `checkout` is a torch_npu checkout whose own tables and notes count too: see `checkoutFor`. */
export function reportOn(api: Api, checkout: string | undefined): ApiReport {
  const live = (checkout === undefined ? [] : tablesIn(checkout)).map(({ release, pages }) => ({
    release,
    entries: [...pages.values()].flatMap((page) => page.entries),
  }));
  return describeApi(shippedCatalog(), api, live);
}

export interface ApiHover extends Span {
  /** The API's full name. */
  readonly name: string;
  readonly markdown: string;
}

export function apiHover(
  file: SourceFile,
  settings: Settings,
  offset: number,
  { checkout, language }: { checkout: string | undefined; language: Language },
): ApiHover | undefined {
  const found = apiAt(shippedCatalog(), file, settings, offset);
  if (!found) return undefined;
  const { start, end, api } = found;
  return { start, end, name: api.name, markdown: apiMarkdown(reportOn(api, checkout), language) };
}
