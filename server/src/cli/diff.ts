import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { encode } from "../workspace/files/encoding";
import { displayPath } from "../workspace/files/paths";
import type { DiskFile } from "../workspace/files/read";
import type { Terminal } from "./terminal";

const lineColors = { "+": "green", "-": "red", "@": "cyan" } as const;

/** Prints a change in the file's own encoding and line ends, so that `git apply` and `patch -p1` take it. */
export function printDiff(file: DiskFile, text: string, { out, colors }: Terminal): void {
  const name = displayPath(file.path).replace(/^\//, "");
  // As git does: the tab tells `patch` where a name with spaces ends.
  const end = name.includes(" ") ? "\t" : "";
  const hunks = formatPatch(structuredPatch("", "", file.text, text, "", "", { context: 3 }), OMIT_HEADERS);
  const painted = hunks.replace(/(?<=^|\n)([-+@])[^\n]*/g, (line, sign: keyof typeof lineColors) =>
    colors[lineColors[sign]](line),
  );
  out(`${colors.bold(`--- a/${name}${end}`)}\n${colors.bold(`+++ b/${name}${end}`)}\n`);
  out(encode(painted, file.encoding));
}
