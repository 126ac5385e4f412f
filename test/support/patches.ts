import { createTwoFilesPatch } from "diff";
import fc from "fast-check";

export const target = "test/nn/test_x.py";
export const place = `${target}.patch`;

/** The patch between two texts, with git's headers and no heading after `@@`. */
export function patchOf(before: string, after: string, path = target): string {
  const patch = createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, { context: 3 });
  return patch.replace(/^=+\n/, `diff --git a/${path} b/${path}\n`);
}

export const numbered = (count: number) =>
  Array.from({ length: count }, (_, index) => `line_${index + 1} = 0\n`).join("");

const line = fc.oneof(
  fc.constantFrom("", "pass", "-- a", "++ b", "@@ -1 +1 @@", "x = '中文'"),
  fc.nat(30).map((number) => `v${number} = 1`),
);
const splices = fc.array(fc.tuple(fc.nat(40), fc.nat(2), fc.array(line, { maxLength: 2 })), {
  minLength: 1,
  maxLength: 3,
});

function spliced(lines: string[], edits: [number, number, string[]][]): string {
  const result = [...lines];
  for (const [at, count, added] of edits) result.splice(at, count, ...added);
  return result.map((each) => `${each}\n`).join("");
}

/** A file, an edit of it, and what another release has made of it. */
export const versions = fc
  .tuple(fc.array(line, { minLength: 8, maxLength: 40, size: "max" }), splices, splices)
  .map(([lines, ours, theirs]) => ({
    original: spliced(lines, []),
    edited: spliced(lines, ours),
    drifted: spliced(lines, theirs),
  }))
  .filter(({ original, edited }) => original !== edited);

/** Cuts a text short, or drops, doubles or replaces one of its characters or lines. */
export const damage = fc
  .tuple(
    fc.constantFrom("cut", "character", "line"),
    fc.nat(),
    fc.constantFrom("", "$&$&", "\n", "+", "9", "\r", "\\", '"'),
  )
  .map(([kind, seed, replacement]) => (text: string): string => {
    if (kind === "cut") return text.slice(0, seed % text.length);
    const parts = kind === "line" ? text.split(/(?<=\n)/) : [...text];
    return parts
      .map((part, index) => (index === seed % parts.length ? part.replace(/.+/s, replacement) : part))
      .join("");
  });
