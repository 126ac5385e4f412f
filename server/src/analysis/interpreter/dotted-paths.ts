const members = new Map<string, Map<string, string>>();
/** Past it the table starts again, which bounds the memory. */
const maxOwners = 20_000;

/** `owner.name`. Each path is made once, since a fresh string is slow to look up and to match. */
export function dottedPath(owner: string, name: string): string {
  let known = members.get(owner);
  if (!known) {
    if (members.size > maxOwners) members.clear();
    known = new Map();
    members.set(owner, known);
  }
  let path = known.get(name);
  if (path === undefined) {
    path = canonical(`${owner}.${name}`);
    known.set(name, path);
  }
  return path;
}

/** One path for what has several. */
export function canonical(path: string): string {
  return path.replace(/^mock(?=\.|$)/, "unittest.mock").replace(/^unittest\.case\./, "unittest.");
}
