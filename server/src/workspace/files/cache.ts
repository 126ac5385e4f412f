import { statSync } from "node:fs";
import { LRUCache } from "lru-cache";

/** Changes whenever the file or folder does. Undefined if there is none. */
function stampOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
  } catch {
    return undefined;
  }
}

/**
 * Remembers what `load` made of a path until what is there changes, so that callers need no file watcher.
 * The function that it returns gives undefined for a path where there is nothing.
 */
export function cachedByPath<T>(load: (path: string) => T): (path: string) => T | undefined {
  const entries = new LRUCache<string, { stamp: string; value: T }>({ max: 2000 });
  return (path: string): T | undefined => {
    const stamp = stampOf(path);
    if (stamp === undefined) return undefined;
    const known = entries.get(path);
    if (known?.stamp === stamp) return known.value;
    const value = load(path);
    entries.set(path, { stamp, value });
    return value;
  };
}
