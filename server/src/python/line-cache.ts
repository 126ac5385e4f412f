import { LRUCache } from "lru-cache";
import type { Node, Statement } from "./ast";
import { lowerLine } from "./lower-statement";

// Counted in characters of source: room for all of the largest test files.
const parsedLines = new LRUCache<string, readonly Statement[]>({
  maxSize: 800_000,
  sizeCalculation: (_, source): number => source.length,
});

/**
 * The statements of a line that stands at an offset. A line is parsed once, whichever file or version it is in,
 * so a keystroke costs one line's parse.
 */
export function parseLine(line: string, offset: number): Statement[] {
  // Joining makes a fresh string, where a slice would keep its whole file alive in the cache.
  const source = `${line}\n`;
  let statements = parsedLines.get(source);
  if (!statements) {
    statements = lowerLine(source);
    parsedLines.set(source, statements);
  }
  return statements.map((statement) => relocated(statement, offset, undefined));
}

function relocated<T extends Node>(node: T, offset: number, parent: Node | undefined): T {
  const copy = { ...node, start: node.start + offset, end: node.end + offset, parent };
  const fields = copy as unknown as Record<string, unknown>;
  for (const key in node) {
    const field: unknown = node[key];
    if (typeof field !== "object" || field === null) continue;
    fields[key] = Array.isArray(field)
      ? field.map((item) => (typeof item === "object" ? relocated(item, offset, copy) : item))
      : relocated(field as Node, offset, copy);
  }
  return copy;
}
