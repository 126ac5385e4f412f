import { LRUCache } from "lru-cache";

/** Remembers what is made of the latest files' texts. Many files import one helper, and so does each keystroke. */
export function cachedByText<T extends object>(compute: (text: string) => T): (text: string) => T {
  const cache = new LRUCache<string, T>({
    maxSize: 4_000_000,
    sizeCalculation: (_, text): number => text.length + 1,
    memoMethod: (text): T => compute(text),
  });
  return (text: string): T => cache.memo(text);
}
