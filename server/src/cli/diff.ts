import { existsSync, realpathSync } from "node:fs";
import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { encode } from "../workspace/files/encoding";
import { displayPath } from "../workspace/files/paths";
import type { DiskFile } from "../workspace/files/read";
import type { Terminal } from "./terminal";

const lineColors = { "+": "green", "-": "red", "@": "cyan" } as const;

/** The real files that each terminal has had a diff of. A second one, for a link, would not apply. */
const printed = new WeakMap<Terminal, Set<string>>();

/** As git writes it: in C's quotes if need be, and with a tab that tells `patch` where a name with spaces ends. */
function headerName(name: string): string {
  const escaped = name.replace(/["\\]|(?=\p{ASCII})\p{Cc}/gu, (character) =>
    /["\\]/.test(character) ? `\\${character}` : `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return (escaped === name ? name : `"${escaped}"`) + (name.includes(" ") ? "\t" : "");
}

/** Prints a change in the file's own encoding and line ends, so that `git apply` and `patch -p1` take it. */
export function printDiff(file: DiskFile, text: string, terminal: Terminal): void {
  const { out, colors } = terminal;
  // Neither program patches through a link.
  const real = existsSync(file.path) ? realpathSync(file.path) : file.path;
  const earlier = printed.get(terminal) ?? new Set();
  if (earlier.has(real)) return;
  printed.set(terminal, earlier.add(real));
  const name = displayPath(real).replace(/^\//, "");
  const hunks = formatPatch(structuredPatch("", "", file.text, text, "", "", { context: 3 }), OMIT_HEADERS);
  const painted = hunks.replace(/(?<=^|\n)([-+@])[^\n]*/g, (line, sign: keyof typeof lineColors) =>
    colors[lineColors[sign]](line),
  );
  out(`${colors.bold(`--- ${headerName(`a/${name}`)}`)}\n${colors.bold(`+++ ${headerName(`b/${name}`)}`)}\n`);
  out(encode(painted, file.encoding));
}
