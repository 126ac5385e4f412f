import type { Settings } from "../../../engine/settings";
import type { SourceFile } from "../../../semantic/project";
import type { Span } from "../../../text/edits";
import type { Language } from "../../../text/localized";
import { apiAt } from "../at-offset";
import { apiMarkdown } from "../markdown";
import { reportOn } from "./lookup";
import { shippedCatalog } from "./tables";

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
