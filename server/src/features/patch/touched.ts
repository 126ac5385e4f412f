import type { Hunk } from "./parse";

const definition = /^(?:(?:async )?def |class )(\w+)|^(\w+)(?::[^=]+)? = /;

/** The module-level names whose definitions some hunks add or change, going by the lines that they show. */
export function namesTouchedBy(hunks: readonly Hunk[]): Set<string> {
  const nameIn = (text: string): string | undefined => definition.exec(text)?.slice(1).find(Boolean);
  const names = new Set<string>();
  for (const { heading, lines } of hunks) {
    let owner = nameIn(heading);
    for (const { mark, text } of lines) {
      if (/^[\w@]/.test(text)) owner = nameIn(text);
      if (mark !== " " && owner !== undefined && /^\s*[^\s#]/.test(text)) names.add(owner);
    }
  }
  return names;
}
