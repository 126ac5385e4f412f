import { diffArrays } from "diff";
import { distance } from "fastest-levenshtein";
import { applyHunks, type Placement, type ResultLine, splitLines } from "./apply";
import type { Hunk, HunkLine } from "./parse";

/** One place where the edited file differs from the patched one. */
interface Difference {
  /** Where, among the patched file's lines. */
  readonly at: number;
  readonly gone: ResultLine[];
  readonly come: string[];
}

/**
 * The hunks of an existing patch whose work the edited file lacks: a line that one adds is gone, or a line that it
 * removes is back. A line that was merely reworded since the patch was applied is not lost.
 */
export function droppedHunks(original: string, hunks: readonly Hunk[], edited: string): Hunk[] {
  const { lines, placed, rejected } = applyHunks(original, hunks);
  const editedLines = splitLines(edited);
  const differences = differencesOf(lines, editedLines);
  const lost = new Set(differences.flatMap(lostLines).map(({ origin }) => origin));
  const isUndone = (each: Placement): boolean =>
    marked(each.hunk, "+").some((line) => lost.has(line)) ||
    differences.some((difference) => restores(difference, each));
  const dropped = new Set([
    ...placed.filter(isUndone).map(({ hunk }) => hunk),
    ...rejected.filter((hunk) => !wasPorted(hunk, splitLines(original), editedLines)),
  ]);
  return hunks.filter((hunk) => dropped.has(hunk));
}

function differencesOf(patched: readonly ResultLine[], edited: string[]): Difference[] {
  const differences: Difference[] = [];
  const patchedTexts = patched.map((line) => line.text);
  let open: Difference | undefined;
  let at = 0;
  for (const { added, removed, count, value } of diffArrays(patchedTexts, edited)) {
    if (!added && !removed) open = undefined;
    else if (!open) {
      open = { at, gone: [], come: [] };
      differences.push(open);
    }
    if (added) open?.come.push(...value);
    if (removed) open?.gone.push(...patched.slice(at, at + count));
    if (!added) at += count;
  }
  return differences;
}

function marked(hunk: Hunk, mark: HunkLine["mark"]): HunkLine[] {
  return hunk.lines.filter((line) => line.mark === mark && line.text.trim() !== "");
}

function restores({ at, gone, come }: Difference, { hunk, first, end }: Placement): boolean {
  return at <= end && at + gone.length >= first && marked(hunk, "-").some((line) => come.includes(line.text));
}

/** The lines that are gone and not reworded. A new line rewords only one old line: the most alike that is left. */
function lostLines({ gone, come }: Difference): ResultLine[] {
  if (!gone.some(({ origin }) => origin?.mark === "+")) return [];
  const pairs = gone.flatMap((line) =>
    come.flatMap((text, index) => {
      const [before, after] = [line.text.trim(), text.trim()];
      const change = distance(before, after) / Math.max(before.length, after.length);
      return before !== "" && (change <= 0.4 || after.startsWith(before)) ? [{ line, index, change }] : [];
    }),
  );
  const [lost, used] = [new Set(gone), new Set<number>()];
  for (const { line, index } of pairs.sort((a, b) => a.change - b.change)) {
    if (!used.has(index) && lost.delete(line)) used.add(index);
  }
  return [...lost];
}

/** A hunk that does not fit this checkout has no place to look at, so the edit must add its lines somewhere. */
function wasPorted(hunk: Hunk, original: string[], edited: string[]): boolean {
  const come = diffArrays(original, edited).flatMap((part) => (part.added ? part.value : []));
  const added = marked(hunk, "+").map(({ text }) => text);
  const count = (lines: readonly string[], text: string): number => lines.filter((each) => each === text).length;
  return added.length > 0 && added.every((text) => count(come, text) >= count(added, text));
}

/** The hunks whose work a text has already: they fit it better backwards than forwards. */
export function hunksAlreadyIn(text: string, hunks: readonly Hunk[]): Hunk[] {
  const opposite = { "+": "-", "-": "+", " ": " " } as const;
  const fuzzOf = (hunk: Hunk): number => applyHunks(text, [hunk]).placed[0]?.fuzz ?? Number.POSITIVE_INFINITY;
  return hunks.filter((hunk) => {
    const lines = hunk.lines.map((line) => ({ ...line, mark: opposite[line.mark] }));
    return hunk.new.count > 0 && fuzzOf({ ...hunk, old: hunk.new, new: hunk.old, lines }) < fuzzOf(hunk);
  });
}
