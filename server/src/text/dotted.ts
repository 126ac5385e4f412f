/** `c` for `a.b.c`. */
export function lastPart(path: string): string {
  return path.slice(path.lastIndexOf(".") + 1);
}

/** Whether a dotted path is another, or leads into it. */
export function isWithin(path: string, owner: string): boolean {
  return path.startsWith(owner) && (path.length === owner.length || path[owner.length] === ".");
}
