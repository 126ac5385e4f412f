import { choppedLines, type Hunk, type HunkLine, oldLines } from "./parse";

/** A line of the patched file, without its line end. */
export interface ResultLine {
  readonly text: string;
  /** The patch's own line for it, if the patch shows it. */
  readonly origin?: HunkLine;
}

export interface Placement {
  readonly hunk: Hunk;
  /** The result's lines that it spans, end excluded. */
  readonly first: number;
  readonly end: number;
  /** How many lines of context at each end had to be ignored. */
  readonly fuzz: number;
}

export interface Applied {
  /** With the line ends that the original has. */
  readonly text: string;
  readonly lines: readonly ResultLine[];
  readonly placed: readonly Placement[];
  /** Left out of the result. */
  readonly rejected: readonly Hunk[];
}

/** GNU patch's default. */
const maxFuzz = 2;

const emptyLine = { text: "", keepsCr: false, unterminated: false };

/** A text's lines, without their line ends. */
export function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** Whether lines must agree in their ends too, as `patch` demands: in CR, and in having a last LF. */
export type LineEnds = "exact" | "any";

/** Applies hunks where `patch` would: at the nearest place that fits, with as little fuzz as will do. */
export function applyHunks(original: string, hunks: readonly Hunk[], ends: LineEnds = "any"): Applied {
  const source = splitLines(original);
  const compared = ends === "any" ? source : (original.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const lines: ResultLine[] = [];
  const placed: Placement[] = [];
  const rejected: Hunk[] = [];
  let terminated = original === "" || original.endsWith("\n");
  let copied = 0;
  let drift = 0;
  const copyTo = (end: number): void => {
    for (; copied < Math.min(end, source.length); copied++) lines.push({ text: source[copied] ?? "" });
  };
  for (const hunk of hunks.toSorted((a, b) => a.old.first - b.old.first)) {
    const stated = hunk.old.count === 0 ? hunk.old.first : hunk.old.first - 1;
    const found = locate(compared, hunk, stated + drift, copied, ends);
    if (!found) {
      rejected.push(hunk);
      continue;
    }
    drift = found.at - stated;
    copyTo(found.at);
    const first = lines.length - (copied - found.at);
    const { leading, trailing } = contextOf(hunk.lines);
    copyTo(found.at + leading);
    for (const line of hunk.lines.slice(leading, hunk.lines.length - trailing)) {
      if (line.mark !== "-") lines.push({ text: line.text, origin: line });
      if (line.mark !== "+") copied++;
      if (line.unterminated) terminated = line.mark === "-";
    }
    placed.push({ hunk, first, end: lines.length + trailing, fuzz: found.fuzz });
  }
  copyTo(source.length);
  for (const placement of placed) claimContext(lines, placement);
  const ending = /\r?\n/.exec(original)?.[0] ?? "\n";
  const text = lines.map((line) => line.text).join(ending) + (terminated && lines.length > 0 ? ending : "");
  return { text, lines, placed, rejected };
}

/** Context at a hunk's ends is copied from the file, since fuzz may have let it differ from the patch's. */
function claimContext(lines: ResultLine[], { hunk, first }: Placement): void {
  const shown = hunk.lines.filter((line) => line.mark !== "-");
  for (const [index, origin] of shown.entries()) {
    const line = lines[first + index];
    if (line && !line.origin && line.text === origin.text) lines[first + index] = { ...line, origin };
  }
}

function contextOf(lines: readonly HunkLine[]): { leading: number; trailing: number } {
  const isChange = (line: HunkLine): boolean => line.mark !== " ";
  const leading = lines.findIndex(isChange);
  if (leading < 0) return { leading: lines.length, trailing: 0 };
  return { leading, trailing: lines.length - 1 - lines.findLastIndex(isChange) };
}

function locate(
  source: readonly string[],
  hunk: Hunk,
  guess: number,
  floor: number,
  ends: LineEnds,
): { at: number; fuzz: number } | undefined {
  const chopped = choppedLines(hunk);
  const wanted = [...oldLines(hunk.lines), ...Array.from({ length: chopped }, () => emptyLine)].map(
    ({ text, keepsCr, unterminated }) =>
      ends === "any" ? text : text + (keepsCr ? "\r" : "") + (unterminated ? "" : "\n"),
  );
  if (wanted.length === 0) return guess >= floor ? { at: Math.min(guess, source.length), fuzz: 0 } : undefined;
  const { leading, trailing } = contextOf(hunk.lines);
  const context = Math.max(leading, trailing + chopped);
  for (let fuzz = 0; fuzz <= Math.min(maxFuzz, context); fuzz++) {
    // An end with less context than the other was cut short by the file's edge, and must be there again.
    const skipStart = fuzz + leading - context;
    const skipEnd = fuzz + trailing + chopped - context;
    const fits = (at: number): boolean =>
      at + leading >= floor &&
      !(skipStart < 0 && hunk.old.first <= 1 && at !== 0) &&
      !(skipEnd < 0 && at + wanted.length !== source.length) &&
      wanted.every(
        (text, index) => index < skipStart || index >= wanted.length - skipEnd || source[at + index] === text,
      );
    const at = nearest(guess, source.length - wanted.length + Math.max(skipEnd, 0), fits);
    if (at !== undefined) return { at, fuzz };
  }
  return undefined;
}

/** The number from 0 to `last` that fits and is nearest to the guess; of two, the later. */
function nearest(guess: number, last: number, fits: (at: number) => boolean): number | undefined {
  const start = Math.max(0, Math.min(guess, last));
  for (let distance = 0; distance <= last; distance++) {
    if (start + distance <= last && fits(start + distance)) return start + distance;
    if (start - distance >= 0 && fits(start - distance)) return start - distance;
  }
  return undefined;
}
