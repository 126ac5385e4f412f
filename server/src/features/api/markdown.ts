import type { Language } from "../../text/localized";
import type { ApiReport } from "./describe";
import { wordingOf } from "./wording";

function escaped(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

function tableRows([header, ...rows]: readonly (readonly string[])[]): string[] {
  if (!header) return [];
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [line(header.map(escaped)), line(header.map((_, column) => (column ? ":-:" : ":--"))), ...rows.map(line)];
}

export function apiMarkdown(report: ApiReport, language: Language): string {
  const { title, subtitle, caption, table, facts, notes, links } = wordingOf(report, language);
  return [
    `\`\`\`python\n${title}\n\`\`\``,
    subtitle,
    caption,
    tableRows(table).join("\n"),
    facts.map((fact) => `- ${fact}`).join("\n"),
    ...notes.map(({ label, lines }) => `${label}\n${lines.map((line) => `> ${escaped(line.trim())}`).join("  \n")}`),
    links.map(({ label, url }) => `[${label}](${url})`).join(" · "),
  ]
    .filter(Boolean)
    .join("\n\n");
}
