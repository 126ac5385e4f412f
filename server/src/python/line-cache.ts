import { LRUCache } from "lru-cache";
import type { Node, Statement } from "./ast";
import { lowerLine } from "./lower-statement";
import { parseRaw, type RawTree } from "./parser";
import { childrenOf } from "./walk";

// Room for every line of the largest test files. Very long lines stay out, which bounds the memory.
const parsedLines = new LRUCache<string, RawTree>({ max: 12_000 });
const longestCachedLine = 4000;

/**
 * The statements of a line that stands at an offset. A line is parsed once, whichever file or version it is in,
 * so a keystroke costs one line's parse.
 */
export function parseLine(line: string, offset: number): Statement[] {
  // Joining makes a fresh string, where a slice would keep its whole file alive in the cache.
  const source = `${line}\n`;
  let tree = parsedLines.get(source);
  if (!tree) {
    tree = parseRaw(source);
    if (source.length <= longestCachedLine) parsedLines.set(source, tree);
  }
  const statements = lowerLine(source, tree);
  for (const statement of statements) settle(statement, offset);
  return statements;
}

/** Moves fresh nodes from the line's offsets to the file's, and links them to their parents. */
function settle(node: Node, offset: number): void {
  const span: { start: number; end: number } = node;
  span.start += offset;
  span.end += offset;
  for (const child of childrenOf(node)) {
    child.parent = node;
    settle(child, offset);
  }
}
