import type { Api, Catalog } from "../api/catalog";
import { isEntryFor } from "../api/describe";
import { isBelow, leafOf, parentOf } from "../api/names";
import { ownEntry, type TableEntry, type TablePage } from "../api/table-page";

type Pages = ReadonlyMap<string, TablePage>;

/** The entry that a release has for an API, under any of its names. */
export function existingEntry(catalog: Catalog, api: Api, pages: Pages): TableEntry | undefined {
  const entries = [...pages.values()].flatMap((page) => page.entries);
  const named = [api.name, ...catalog.spellingsOf(api)].map((name) =>
    ownEntry(entries.filter((entry) => isEntryFor(name, entry))),
  );
  return named.find(Boolean);
}

/** How many parts two dotted names start with in common. */
function sharedParts(a: string, b: string): number {
  const others = b.split(".");
  const differs = a.split(".").findIndex((part, index) => part !== others[index]);
  return differs === -1 ? a.split(".").length : differs;
}

/** The page of the API's closest relatives or, of several, that of its module. Undefined if none has its module. */
export function pageFor({ name, owner }: Api, pages: Pages): string | undefined {
  const [best] = [...pages]
    .filter(([, { entries }]) => entries.length > 0)
    .map(([page, { entries }]) => {
      const module = page.slice(0, -3).replaceAll("-", ".");
      const own = isBelow(name, module) ? module.split(".").length : 0;
      const shared = entries.map((entry) => sharedParts(name, entry.name));
      const closeness = Math.max(own, ...shared);
      return { page, own, closeness, relatives: shared.filter((each) => each === closeness).length };
    })
    .sort((a, b) => b.closeness - a.closeness || b.own - a.own || b.relatives - a.relatives);
  // torch.md is for what torch itself holds, and not for each module that has no page.
  const isTopLevel = parentOf(owner?.name ?? name) === "torch";
  return best && best.closeness > (isTopLevel ? 0 : 1) ? best.page : undefined;
}

export interface Neighbour {
  readonly entry: TableEntry;
  readonly side: "before" | "after";
}

/** Where a new entry goes: with its closest relatives, by the alphabet if they follow it, and otherwise last. */
export function neighbourOf(name: string, entries: readonly TableEntry[]): Neighbour | undefined {
  const closeness = Math.max(...entries.map((entry) => sharedParts(name, entry.name)));
  const relatives = entries.filter((entry) => sharedParts(name, entry.name) === closeness);
  const [member] = relatives.filter((entry) => isBelow(entry.name, name));
  if (member) return { entry: member, side: "before" };
  const siblings = relatives.filter((entry) => parentOf(entry.name) === parentOf(name));
  const key = (each: string): string => leafOf(each).toLowerCase();
  const keys = siblings.map((entry) => key(entry.name));
  const inversions = keys.filter((each, index) => each < (keys[index - 1] ?? "")).length;
  if (keys.length > 2 && inversions <= keys.length / 5) {
    // A list that is nearly sorted has several places that fit; the best has the fewest names on the wrong side.
    const misfits = keys.map((_, at) => keys.filter((each, index) => index < at !== each < key(name)).length);
    const fewest = Math.min(...misfits);
    const next = siblings[misfits.indexOf(fewest)];
    if (next && fewest < keys.filter((each) => each > key(name)).length) return { entry: next, side: "before" };
  }
  const lastSibling = siblings.at(-1)?.name;
  const last = relatives.findLast((entry) => lastSibling === undefined || isBelow(entry.name, lastSibling));
  return last && { entry: last, side: "after" };
}
