import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type GitOptions, git, gitBytes, gitFailure, isolatedEnv, runGit } from "../../../workspace/git";
import { inScratchFolder } from "../../../workspace/scratch";

/** A file of a tree. Mode `000000` stands for its absence. */
export interface Entry {
  readonly path: string;
  /** The path as git has it, which need not be UTF-8. */
  readonly rawPath: Buffer;
  readonly mode: string;
  readonly id: string;
}

/** One path in two trees. A rename is two of these. */
export interface EntryChange {
  readonly before: Entry;
  readonly after: Entry;
}

const absent = "000000";

export function entryChanges(root: string, from: string, to: string): EntryChange[] {
  const listed = gitBytes(root, ["diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", from, to, "--"]);
  const fields = listed.toString("latin1").split("\0").slice(0, -1).values();
  return Array.from(fields, (header) => {
    const [oldMode = "", mode = "", oldId = "", id = ""] = header.slice(1).split(" ");
    const rawPath = Buffer.from(fields.next().value ?? "", "latin1");
    const name = { path: rawPath.toString(), rawPath };
    return { before: { ...name, mode: oldMode, id: oldId }, after: { ...name, mode, id } };
  });
}

/** Puts a file in git's store. With no bytes, the entry removes the file. */
export function storedEntry(root: string, name: string, bytes: Buffer | undefined, mode = "100644"): Entry {
  const id = git(root, ["hash-object", "-w", "--no-filters", "--stdin"], { input: bytes ?? "" });
  return { path: name, rawPath: Buffer.from(name), mode: bytes ? mode : absent, id };
}

/** The user's settings for their own index and work tree must not reach ours. */
const plainIndex = ["core.sparseCheckout=false", "core.splitIndex=false", "core.hooksPath=/dev/null"];
/** Between release branches, git takes a folder that one of them lacks for a renamed one. */
const plainMerge = ["merge.directoryRenames=false", "merge.renames=true"];
const settings = [...plainIndex, ...plainMerge].flatMap((setting) => ["-c", setting]);

export type Merged = { readonly tree: string } | { readonly conflicts: readonly string[] };

/**
 * Merges changes made on `base` into the commit `onto`, and puts `ready` entries in as they are. It works in an index
 * and an empty work tree of its own: `git merge-tree` could do without them, but only from git 2.38 on.
 */
export function mergeChanges(
  root: string,
  { base, onto }: { readonly base: string; readonly onto: string },
  changes: readonly EntryChange[],
  ready: readonly Entry[],
): Promise<Merged> {
  const gitDir = git(root, ["rev-parse", "--absolute-git-dir"]);
  return inScratchFolder((folder) => {
    const work = path.join(folder, "work");
    mkdirSync(work);
    const env = { GIT_DIR: gitDir, GIT_WORK_TREE: work, GIT_INDEX_FILE: path.join(folder, "index") };
    const run = (args: string[], input?: GitOptions["input"]): string =>
      git(work, [...settings, ...args], { env, input });
    const treeWith = (entries: readonly Entry[]): string => {
      run(
        ["update-index", "-z", "--index-info"],
        Buffer.concat(
          entries.flatMap(({ mode, id, rawPath }) => [Buffer.from(`${mode} ${id}\t`), rawPath, Buffer.of(0)]),
        ),
      );
      return run(["write-tree", "--missing-ok"]);
    };

    // The branches differ in thousands of files. Giving all three sides the target's version of those that the change
    // leaves alone spares git a search for renames among them.
    run(["read-tree", onto]);
    const ancestor = treeWith([...newHomes(root, base, onto, changes), ...changes.map(({ before }) => before)]);
    const theirs = treeWith(changes.map(({ after }) => after));
    run(["read-tree", onto]);
    const args = [...settings, "merge-recursive", ancestor, "--", onto, theirs];
    const result = runGit(work, args, { env });
    if (result.status === 0) return { tree: treeWith(ready) };
    const unmerged = run(["ls-files", "-z", "--unmerged"]).match(/(?<=\t)[^\0]+/g);
    if (!unmerged) throw gitFailure(root, args, result);
    return { conflicts: [...new Set(unmerged)] };
  });
}

/** Where the target may have moved a changed file that it lacks, as entries that take those files away again. */
function newHomes(root: string, base: string, onto: string, changes: readonly EntryChange[]): Entry[] {
  const kindOf = ({ path: name }: Entry): string => name.split("/")[0] + path.posix.extname(name);
  const drift = entryChanges(root, base, onto);
  const gone = new Set(drift.filter(({ after }) => after.mode === absent).map(({ after }) => after.path));
  const kinds = new Set(changes.filter(({ before }) => gone.has(before.path)).map(({ before }) => kindOf(before)));
  if (kinds.size === 0) return [];
  // The other files that are gone compete for those homes, or a lookalike would get the change.
  return drift
    .filter(({ before, after }) => (before.mode === absent || after.mode === absent) && kinds.has(kindOf(before)))
    .map(({ before }) => before);
}

/** git's three-way merge of one text. Undefined for a conflict. */
export function mergeTexts(ours: string, ancestor: string, theirs: string): Promise<string | undefined> {
  return inScratchFolder((folder) => {
    const texts = { ours, ancestor, theirs };
    for (const [name, text] of Object.entries(texts)) writeFileSync(path.join(folder, name), text);
    const args = ["merge-file", "--stdout", "--quiet", ...Object.keys(texts)];
    const result = runGit(folder, args, { env: isolatedEnv(folder) });
    // It exits with the number of conflicts, up to 127.
    if (result.status === null || result.status > 127) throw gitFailure(folder, args, result);
    return result.status === 0 ? result.output.toString() : undefined;
  });
}
