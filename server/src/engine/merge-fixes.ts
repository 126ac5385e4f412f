import type { Fix } from "../fixes/fix";
import type { Module } from "../syntax/ast";
import { type Change, editsFor, isEdit } from "../syntax/changes";
import type { Edit } from "../text/edits";

/** Takes as many of the fixes as fit together. Each goes in whole or not at all, and fixes may share edits. */
export function mergeFixes(module: Module, fixes: readonly Fix[]): Merged {
  const merged = mergeAll(module, fixes);
  if (merged.edits.length > 0 || fixes.length === 0) return merged;
  // One that breaks the syntax must not hold back the rest.
  return mergeAll(
    module,
    fixes.filter((fix) => editsFor(module, fix.changes()).length > 0),
  );
}

interface Merged {
  readonly edits: Edit[];
  readonly taken: number;
}

function mergeAll(module: Module, fixes: readonly Fix[]): Merged {
  const changes = new Set<Change>();
  // The fixes of one component share a list, which may be long.
  const lists = new Set<readonly Change[]>();
  const known = new Set<string>();
  // Odd cells are characters, and even ones the gaps between them, where insertions go.
  const claimed = new Uint8Array(2 * module.text.length + 2);
  const cellsOf = ({ start, end }: Edit): [number, number] =>
    start === end ? [2 * start, 2 * start + 1] : [2 * start + 1, 2 * end];
  const keyOf = ({ start, end, text }: Edit): string => `${start}:${end}:${text}`;
  let taken = 0;
  for (const fix of fixes) {
    const list = fix.changes();
    const own = lists.has(list) ? [] : list.filter((change) => !changes.has(change));
    const fresh = own.filter(isEdit).filter((edit) => !known.has(keyOf(edit)));
    if (fresh.some((edit) => claimed.subarray(...cellsOf(edit)).includes(1))) continue;
    for (const edit of fresh) {
      claimed.fill(1, ...cellsOf(edit));
      known.add(keyOf(edit));
    }
    for (const change of own) changes.add(change);
    lists.add(list);
    taken++;
  }
  return { edits: editsFor(module, [...changes]), taken };
}
