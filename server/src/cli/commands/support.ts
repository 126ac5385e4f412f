import { supportAdditions } from "../../features/support/io/add";
import { entryTable, isLeftToUser } from "../../features/support/outcome";
import { configIn } from "../../workspace/config/load";
import { displayPath } from "../../workspace/files/paths";
import { replaceSource } from "../../workspace/files/write";
import { printDiff } from "../diff";
import { aligned } from "../report/table";
import type { Terminal } from "../terminal";

interface Options {
  readonly hardware?: readonly string[];
  readonly release?: readonly string[];
  readonly python?: string;
  readonly diff?: boolean;
  readonly format: string;
}

export async function addSupport(names: readonly string[], options: Options, terminal: Terminal): Promise<number> {
  const { hardware, release: releases, python, diff, format } = options;
  const { language, out, err } = terminal;
  const config = await configIn(".");
  const { results, notes, edits } = await supportAdditions(names, ".", config, { hardware, releases, python });
  for (const { file, text } of edits) {
    if (!diff) await replaceSource(file, text);
    else if (format !== "json") printDiff(file, text, terminal);
  }
  if (format === "json") {
    const rows = results.map(({ page, ...rest }) => ({ ...rest, page: page ? displayPath(page) : null }));
    out(`${JSON.stringify(rows, null, 2)}\n`);
  } else {
    const rows = entryTable(results, displayPath).map((row) => row.map((cell) => cell[language]));
    (diff ? err : out)(`${aligned(rows).join("\n")}\n`);
  }
  for (const note of notes) err(`npukit: ${note[language]}\n`);
  return results.some(isLeftToUser) ? 1 : 0;
}
