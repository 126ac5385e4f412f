import { advice } from "../../text/advice";
import { say } from "../../text/localized";

/** Starts everything that the author must still supply, so that one search finds it all. */
export const blankMark = "【待填写】";

/** `inEditor` is for a blank that names a flag. */
export function blank(what: string, inEditor = what): string {
  return `**${blankMark}** ${advice(say(what, what), say(inEditor, inEditor)).zh}`;
}

function fenceFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

/** Any text, shown as it is. */
export function code(text: string): string {
  const fence = fenceFor(text, 1);
  const space = text.includes("`") ? " " : "";
  return `${fence}${space}${text.replace(/[\r\n]+/g, " ")}${space}${fence}`;
}

/** Some names in a row or, of more than `most`, the first ones and their number. */
export function codes(names: readonly string[], most = Infinity): string {
  return names.slice(0, most).map(code).join("、") + (names.length > most ? ` 等 ${names.length} 个` : "");
}

export function codeBlock(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}text\n${text}\n${fence}`;
}

export function list(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");
}

/**
 * Puts each text at the end of the section whose heading holds its title, or under a new heading if there is none.
 * The template's own lines, and so its checkboxes, stay as they are.
 */
export function fillTemplate(template: string, sections: ReadonlyMap<string, string>): string {
  const left = new Map(sections);
  const filled = template
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .split(/^(?=#+ )/m)
    .map((section) => {
      const heading = /^#+ .*/.exec(section)?.[0] ?? "";
      const [title, text] = [...left].find(([each]) => heading.toLowerCase().includes(each.toLowerCase())) ?? [];
      if (title === undefined) return section.trimEnd();
      left.delete(title);
      return `${section.trimEnd()}\n\n${text}`;
    });
  const added = [...left].map(([title, text]) => `# 【${title}】\n\n${text}`);
  return `${[...filled, ...added].join("\n\n").trimStart()}\n`;
}
