import type { Span } from "../../text/edits";

/** A line of the patch's text. Its span and text leave out the line end, LF or CRLF. */
export interface TextLine extends Span {
  readonly text: string;
}

/** A line of a hunk. Its span and text leave out the mark too. */
export interface HunkLine extends TextLine {
  readonly mark: " " | "+" | "-";
  /** It is followed by `\ No newline at end of file`. */
  readonly unterminated: boolean;
  /** It ends in CRLF, and `patch` keeps the CR: it strips them only from a patch whose `+++` line has one too. */
  readonly keepsCr: boolean;
}

export interface Range {
  readonly first: number;
  readonly count: number;
}

export interface Hunk {
  readonly header: TextLine;
  readonly old: Range;
  readonly new: Range;
  /** What follows the second `@@`: git puts the last top-level line before the hunk there. */
  readonly heading: string;
  /** The lines that are there, whatever the header counts. */
  readonly lines: readonly HunkLine[];
}

/** The hunks under one `---` and `+++` pair. */
export interface FilePatch {
  /** The line that names the file. */
  readonly header: TextLine;
  /** As `patch -p1` reads it: without the first folder. */
  readonly path: string;
  /** On the `---` line. Another path for a rename, or for a diff against a copy such as `x.py.orig`. */
  readonly oldPath: string;
  /** git's header says that the file is renamed or copied. */
  readonly move: "rename" | "copy" | undefined;
  readonly change: "create" | "edit" | "delete";
  readonly hunks: Hunk[];
}

export interface Patch {
  readonly files: readonly FilePatch[];
  /** Hunks before any file's header. */
  readonly orphans: readonly Hunk[];
  /** Lines that part changes from the header or hunk before them, each the first of its run. */
  readonly interruptions: readonly TextLine[];
}

const hunkHeader = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)/s;

/** Reads a unified diff as its author meant it, so that a damaged one can still be explained. Never throws. */
export function parsePatch(text: string): Patch {
  const lines = linesOf(text);
  const files: FilePatch[] = [];
  const orphans: Hunk[] = [];
  const interruptions = new Set<TextLine>();
  let stray: TextLine | undefined;
  let stripsCr = false;
  const keepsCr = ({ end }: TextLine): boolean => !stripsCr && text.startsWith("\r\n", end);
  for (let index = 0, line = lines[0]; line; line = lines[index]) {
    const file = fileAt(lines, index);
    const read = hunkAt(lines, index, keepsCr);
    if (file) {
      files.push(file);
      stripsCr = text[lines[index + 1]?.end ?? -1] === "\r";
    }
    if (read) (files.at(-1)?.hunks ?? orphans).push(read.hunk);
    if (!file && !read) stray ??= line;
    // Lines like a hunk's mean that its header is damaged, unless they are those of the next mail or file.
    const isCutOff = read || (!file && /^[@+-]/.test(line.text) && !/^(-- $|diff )/.test(stray?.text ?? ""));
    if (isCutOff && stray && files.length > 0) interruptions.add(stray);
    if (file || read) stray = undefined;
    index = read?.next ?? index + (file ? 2 : 1);
  }
  return { files, orphans, interruptions: [...interruptions] };
}

/** Only LF ends a line of a patch, as for git and `patch`. */
function linesOf(text: string): TextLine[] {
  const lines: TextLine[] = [];
  for (let start = text.startsWith("\uFEFF") ? 1 : 0; start < text.length; ) {
    const feed = text.indexOf("\n", start);
    const stop = feed < 0 ? text.length : feed;
    const end = stop > start && text[stop - 1] === "\r" ? stop - 1 : stop;
    lines.push({ start, end, text: text.slice(start, end) });
    start = stop + 1;
  }
  return lines;
}

function fileAt(lines: readonly TextLine[], index: number): FilePatch | undefined {
  const [before, after] = [lines[index], lines[index + 1]];
  if (!before?.text.startsWith("--- ") || !after?.text.startsWith("+++ ")) return undefined;
  const named = nameIn(after) === "/dev/null" ? before : after;
  const [, oldFirst, , newFirst] = hunkHeader.exec(lines[index + 2]?.text ?? "") ?? [];
  // `diff -N` dates a file that is not there to the epoch, in the local time zone.
  const isAbsent = (header: TextLine, first: string | undefined): boolean =>
    nameIn(header) === "/dev/null" || (first === "0" && /\t(1970-01-01|1969-12-31) /.test(header.text));
  const change = isAbsent(after, newFirst) ? "delete" : isAbsent(before, oldFirst) ? "create" : "edit";
  const [path, oldPath] = [pathIn(named), pathIn(nameIn(before) === "/dev/null" ? after : before)];
  const above = lines.slice(Math.max(0, index - 2), index);
  const move = (["rename", "copy"] as const).find((word) => above.some(({ text }) => text.startsWith(`${word} to `)));
  return { header: named, path, oldPath, move, change, hunks: [] };
}

function pathIn(header: TextLine): string {
  return nameIn(header).replace(/^[^/]*\/+/, "");
}

function nameIn(header: TextLine): string {
  const written = header.text.slice("+++ ".length);
  const quoted = /^"((?:[^"\\]|\\.)*)"/.exec(written)?.[1];
  if (quoted === undefined) return written.replace(/\t.*/s, "").trim();
  // git writes the bytes of a name that is not ASCII in octal.
  return quoted.replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal: string | undefined, escaped: string) => {
    if (octal === undefined) return escaped === "t" ? "\t" : escaped;
    const digits = octal.split("\\").slice(1);
    return new TextDecoder().decode(Uint8Array.from(digits, (byte) => Number.parseInt(byte, 8)));
  });
}

function hunkAt(
  lines: readonly TextLine[],
  index: number,
  keepsCr: (line: TextLine) => boolean,
): { hunk: Hunk; next: number } | undefined {
  const header = lines[index];
  const match = hunkHeader.exec(header?.text ?? "");
  if (!header || !match) return undefined;
  const old = { first: Number(match[1]), count: Number(match[2] ?? 1) };
  const added = { first: Number(match[3]), count: Number(match[4] ?? 1) };
  const body: HunkLine[] = [];
  let owed = old.count + added.count;
  let next = index + 1;
  for (let line = lines[next]; line; line = lines[++next]) {
    const last = body.at(-1);
    if (line.text.startsWith("\\") && last) body[body.length - 1] = { ...last, unterminated: true };
    else if (endsHunk(lines, next, owed)) break;
    else {
      const read = hunkLine(line, keepsCr(line));
      body.push(read);
      owed -= read.mark === " " ? 2 : 1;
    }
  }
  // Empty lines past the counted ones are a gap after the hunk.
  for (; owed < 0 && lines[next - 1]?.text === ""; owed += 2, next--) body.pop();
  // So are lines of spaces that end the file, if the counts are right without them.
  const surplus = oldLines(body).length - old.count;
  if (next === lines.length && surplus > 0 && owed === -2 * surplus) {
    if (lines.slice(-surplus).every(({ text }) => text.trim() === "")) body.splice(-surplus);
  }
  return { hunk: { header, old, new: added, heading: match[5] ?? "", lines: body }, next };
}

function endsHunk(lines: readonly TextLine[], index: number, owed: number): boolean {
  const text = lines[index]?.text ?? "";
  if (!/^([ +-]|$)/.test(text)) return true;
  // The signature of `git format-patch`.
  if (text === "-- ") return owed <= 0;
  if (!fileAt(lines, index)) return false;
  // A hunk may remove a line that starts with "-- " and add one that starts with "++ ".
  return owed <= 0 || (owed !== 2 && hunkHeader.test(lines[index + 2]?.text ?? ""));
}

/** An editor that trims white space leaves an empty line for an empty line of context, which `patch` accepts. */
function hunkLine({ start, end, text }: TextLine, keepsCr: boolean): HunkLine {
  const mark = text[0] === "+" || text[0] === "-" ? text[0] : " ";
  return { mark, start: Math.min(start + 1, end), end, text: text.slice(1), unterminated: false, keepsCr };
}

export function oldLines(lines: readonly HunkLine[]): HunkLine[] {
  return lines.filter((line) => line.mark !== "+");
}

export function newLines(lines: readonly HunkLine[]): HunkLine[] {
  return lines.filter((line) => line.mark !== "-");
}

/** How many lines of context are missing from the hunk's end, if `patch` would make them up as empty ones. */
export function choppedLines(hunk: Hunk): number {
  const missing = hunk.old.count - oldLines(hunk.lines).length;
  return missing > 0 && missing <= 3 && missing === hunk.new.count - newLines(hunk.lines).length ? missing : 0;
}
