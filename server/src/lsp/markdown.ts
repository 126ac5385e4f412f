/** Whatever a name or a message holds, it stays text. */
export function asMarkdown(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&").replace(/\s+/g, " ");
}

/** The first row is the headings. */
export function markdownTable([headings = [], ...rows]: readonly (readonly string[])[]): string {
  const cells = [headings.map(asMarkdown), headings.map(() => "---"), ...rows.map((row) => row.map(asMarkdown))];
  return cells.map((row) => `| ${row.join(" | ")} |\n`).join("");
}
