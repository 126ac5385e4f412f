import { diffArrays } from "diff";
import type { Position, Range, TextEdit } from "vscode-languageserver/node";
import type { Edit, Span } from "../text/edits";
import type { Lines } from "../text/lines";

export function rangeOf(lines: Lines, { start, end }: Span): Range {
  return { start: lines.positionAt(start), end: lines.positionAt(end) };
}

/** As LSP has it, a column past the end of a line means that end. */
export function offsetOf(lines: Lines, { line, character }: Position): number {
  return lines.startOf(line) + Math.min(character, lines.textOf(line).length);
}

export function spanOf(lines: Lines, { start, end }: Range): Span {
  return { start: offsetOf(lines, start), end: offsetOf(lines, end) };
}

export function textEditsOf(lines: Lines, edits: readonly Edit[]): TextEdit[] {
  return edits.map((edit) => ({ range: rangeOf(lines, edit), newText: edit.text }));
}

/** Edits that turn one text into the other and touch little else, so that cursors, folds and breakpoints stay. */
export function editsBetween(before: string, after: string): Edit[] {
  const changedLines = difference(before, after, /[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g);
  return changedLines.flatMap((block) =>
    // No piece ends inside a CRLF or a surrogate pair, where LSP has no position.
    difference(before.slice(block.start, block.end), block.text, /\r\n|\w+|./gsu).map((edit) => ({
      ...edit,
      start: block.start + edit.start,
      end: block.start + edit.end,
    })),
  );
}

/** A diff takes time with the square of its length. Past this, one large edit is the better answer. */
const maxEditLength = 4000;

function difference(before: string, after: string, piece: RegExp): Edit[] {
  const changes = diffArrays(before.match(piece) ?? [], after.match(piece) ?? [], { maxEditLength });
  if (!changes) return [{ start: 0, end: before.length, text: after }];
  const edits: Edit[] = [];
  let offset = 0;
  for (const { added, removed, value } of changes) {
    const text = value.join("");
    const end = added ? offset : offset + text.length;
    if (added || removed) {
      const touching = edits.at(-1)?.end === offset ? edits.pop() : undefined;
      edits.push({ start: touching?.start ?? offset, end, text: (touching?.text ?? "") + (added ? text : "") });
    }
    offset = end;
  }
  return edits;
}
