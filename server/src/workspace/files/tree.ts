import { readdirSync } from "node:fs";
import path from "node:path";
import { type FileTree, withFixedFolders } from "../../semantic/files";
import { importedWords } from "../../semantic/imports";
import { remembered } from "../../text/remembered";
import { cachedByPath } from "./cache";
import { foldersUpToRoot } from "./paths";
import { readSource } from "./read";

/** A neighbour's faults are reported when it is checked itself, not when another file is. */
export function orNothing<A extends unknown[], T>(read: (...args: A) => T): (...args: A) => T | undefined {
  return (...args: A): T | undefined => {
    try {
      return read(...args);
    } catch {
      return undefined;
    }
  };
}

export function isCollector(file: string): boolean {
  return /^test_.*\.py$/.test(path.basename(file));
}

/** A file that is checked is also read as its neighbours' neighbour, so both share one reading. */
export const cachedSource = cachedByPath(orNothing(readSource));
const textOf = (file: string): string | undefined => cachedSource(file)?.text;
const listing = cachedByPath(orNothing((folder: string) => readdirSync(folder).sort()));
const wordsIn = cachedByPath((file: string) => importedWords(textOf(file) ?? ""));

function collectorsIn(folder: string): string[] {
  return (listing(folder) ?? []).filter(isCollector).map((name) => path.join(folder, name));
}

/** Always current, at the price of one `stat` for each file that it looks at. */
export const disk: FileTree = {
  textOf,
  namesIn: (folder: string): readonly string[] => listing(folder) ?? [],
  foldersUpToRoot,
  likelyImporters: (folder: string, name: string): readonly string[] =>
    collectorsIn(folder).filter((file) => wordsIn(file)?.has(name)),
};

/**
 * For one pass over many files, during which no file comes or goes: each folder is looked through once, where
 * `disk` would look again for each file in it. Texts stay current only for a pass that writes.
 */
export function diskForOnePass({ writes = false } = {}): FileTree {
  const importers = remembered((folder: string) => {
    const byWord = new Map<string, string[]>();
    for (const file of collectorsIn(folder)) {
      for (const word of wordsIn(file) ?? []) byWord.get(word)?.push(file) ?? byWord.set(word, [file]);
    }
    return byWord;
  });
  return {
    ...withFixedFolders(disk),
    ...(writes ? {} : { textOf: remembered(textOf) }),
    likelyImporters: (folder: string, name: string): readonly string[] => importers(folder).get(name) ?? [],
  };
}
