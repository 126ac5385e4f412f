/** The dotted paths of one file. Each is made once, since a fresh string is slow to look up and to match. */
export class DottedPaths {
  private readonly members = new Map<string, Map<string, string>>();

  member(owner: string, name: string): string {
    let known = this.members.get(owner);
    if (!known) {
      known = new Map();
      this.members.set(owner, known);
    }
    let path = known.get(name);
    if (path === undefined) {
      path = canonical(`${owner}.${name}`);
      known.set(name, path);
    }
    return path;
  }
}

/** One path for what has several. */
function canonical(path: string): string {
  return path.replace(/^mock(?=\.|$)/, "unittest.mock").replace(/^unittest\.case\./, "unittest.");
}
