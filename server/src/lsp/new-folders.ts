import { type FSWatcher, watch } from "node:fs";
import path from "node:path";
import { entriesOf } from "../workspace/files/read";
import { orNothing } from "../workspace/files/tree";

/** Watches are scarce, and a folder as large as a new clone would use them up. */
const maxWatched = 500;

/**
 * On Linux, VS Code's watcher misses the inner folders of one that comes whole, as from `mkdir -p`, `mv` or
 * `git checkout`, and never reports what happens in them. This watches those folders itself.
 */
export class NewFolders {
  private readonly watchers = new Map<string, FSWatcher>();

  constructor(
    private readonly isWanted: (name: string) => boolean,
    private readonly onChange: (file: string) => void,
  ) {}

  /** Call for each path that has come or gone. */
  follow(file: string): void {
    if (process.platform !== "linux") return;
    for (const [folder, watcher] of this.watchers) {
      if (!`${folder}${path.sep}`.startsWith(`${file}${path.sep}`)) continue;
      watcher.close();
      this.watchers.delete(folder);
    }
    const due = [file];
    for (const folder of due) {
      if (this.watchers.size >= maxWatched) return;
      const inner = orNothing(entriesOf)(folder) && this.watch(folder) && orNothing(entriesOf)(folder);
      for (const entry of inner || []) {
        if (entry.isDirectory() && this.isWanted(entry.name)) due.push(path.join(folder, entry.name));
      }
    }
  }

  private watch(folder: string): boolean {
    const heard = (kind: string, name: string | null): void => {
      if (name === null || !this.isWanted(name)) return;
      if (kind === "rename") this.follow(path.join(folder, name));
      this.onChange(path.join(folder, name));
    };
    const watcher = orNothing(() => watch(folder, { persistent: false }, heard))();
    if (watcher)
      this.watchers.set(
        folder,
        watcher.on("error", () => watcher.close()),
      );
    return watcher !== undefined;
  }
}
