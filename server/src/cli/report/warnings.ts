import type { Localized } from "../../text/localized";
import type { Terminal } from "../terminal";
import { printable } from "./frame";
import { severityNames } from "./text";

export function printWarnings(warnings: readonly Localized[], { language, err }: Terminal): void {
  for (const warning of warnings) err(`${severityNames.warning[language]}: ${printable(warning[language])}\n`);
}
