import type { Place } from "./places";

/** A generated line can be very long; this much of it is shown on each side of a mark. */
const margin = 100;

/** How many cells of a terminal a text takes. */
export function widthOf(text: string): number {
  // The library is slow to load, and most lines do not need it.
  if (/^[ -~]*$/.test(text)) return text.length;
  return (require("string-width") as typeof import("string-width")).default(text);
}

/** The user's text may hold control characters, which would move the cursor or restyle the terminal. */
export function printable(text: string): string {
  return text
    .replaceAll("\t", "    ")
    .replaceAll("\f", " ")
    .replace(/[\p{Cc}\p{Cs}\u2028-\u202E\u2066-\u2069]/gu, "\uFFFD");
}

/** A line of code, and a row that has marks under the part of it that a place covers. */
export function underline(text: string, place: Place, mark: string): { code: string; indent: string; marks: string } {
  const start = place.column - 1;
  const end = Math.min(place.endLine === place.line ? place.endColumn - 1 : text.trimEnd().length, start + margin);
  const before = printable((start > margin ? "..." : "") + text.slice(Math.max(0, start - margin), start));
  const marked = printable(text.slice(start, end));
  const stop = Math.max(start, end) + margin;
  const after = printable(text.slice(Math.max(start, end), stop) + (text.length > stop ? "..." : ""));
  return {
    code: before + marked + after,
    indent: " ".repeat(widthOf(before)),
    marks: mark.repeat(widthOf(marked) || 1),
  };
}
