import { patchFolder, placeOf, placesFor } from "../../../facts/patch-place";
import { type Localized, say, UserError } from "../../../text/localized";
import { contentAt, filesHolding, git } from "../../../workspace/git";
import { applyHunks } from "../../patch/apply";
import { faultsOf } from "../../patch/faults";
import { gitDiff, proveApplies } from "../../patch/io/scratch";
import { sectionsFor } from "../../patch/io/store";
import { type Patch, parsePatch } from "../../patch/parse";
import { type Entry, mergeTexts, storedEntry } from "./merge";
import { type Side, type UpstreamRelease, upstreamOf } from "./sides";

/** The patches of one commit of torch_npu, on the release that they are for. */
export class PatchSet {
  constructor(
    private readonly root: string,
    private readonly commit: string,
    readonly upstream: UpstreamRelease,
  ) {}

  /** The patches that change an upstream file, whatever they are called, in the order in which CI applies them. */
  patchesOf(target: string): string[] {
    const named = filesHolding(
      this.root,
      this.commit,
      ["-e", `/${target}`],
      [`${patchFolder}/*.patch`, `${patchFolder}/*.diff`],
    );
    return [...new Set([...named, ...placesFor(target).map((place) => `${patchFolder}/${place}`)])]
      .filter((name) => placeOf(name) !== undefined && targetsOf(this.root, this.commit, name).includes(target))
      .sort();
  }

  /** The upstream file as its patches leave it. Throws a UserError if they do not apply. */
  patched(target: string): string {
    let text = this.upstream.textOf(target) ?? "";
    for (const name of this.patchesOf(target)) {
      const source = contentAt(this.root, this.commit, name)?.toString() ?? "";
      const patch = parsePatch(source);
      const applied = applyHunks(
        text,
        sectionsFor(patch, target).flatMap(({ hunks }) => hunks),
      );
      if (applied.rejected.length > 0 || faultsOf(patch, source, undefined).some(({ fatal }) => fatal)) {
        const [at, { tag }] = [this.commit.slice(0, 9), this.upstream];
        throw new UserError(
          say(
            `${name} of commit ${at} does not apply to PyTorch ${tag}.`,
            `提交 ${at} 中的 ${name} 无法应用到 PyTorch ${tag}。`,
          ),
        );
      }
      text = applied.text;
    }
    return text;
  }
}

function patchAt(root: string, commit: string, name: string): Patch {
  return parsePatch(contentAt(root, commit, name)?.toString() ?? "");
}

/** The upstream files that a commit's patch changes. */
export function targetsOf(root: string, commit: string, name: string): string[] {
  return [...new Set(patchAt(root, commit, name).files.map(({ path }) => path))];
}

export interface PortedPatches {
  readonly entries: Entry[];
  readonly conflicts: string[];
  readonly notes: Localized[];
}

export interface PatchPort {
  readonly root: string;
  readonly source: Side;
  /** The commit that ends the change. */
  readonly tip: string;
  readonly target: Side;
  readonly upstream: string | undefined;
  /** Files that hold the user's hosts or variables, and are not ported. */
  readonly withheld: readonly string[];
}

/**
 * Ports what some patches change in PyTorch's files, since their own text means nothing on another release: that
 * change is merged into the target's release with the target's patch on it, and the result is exported again.
 */
export async function portPatches(names: readonly string[], port: PatchPort): Promise<PortedPatches> {
  const ported: PortedPatches = { entries: [], conflicts: [], notes: [] };
  if (names.length === 0) return ported;
  const { root, source, tip, target, upstream } = port;
  const [from, to] = [upstreamOf(source, upstream), upstreamOf(target, upstream)];
  const [before, after] = [new PatchSet(root, source.commit, from), new PatchSet(root, tip, from)];
  const theirs = new PatchSet(root, target.commit, to);
  const files = new Map(names.flatMap((name) => filesChangedBy(name, port).map((file) => [file, name] as const)));
  /** By the target's patch: its upstream files, each as the patch must leave it. */
  const wanted = new Map<string, Map<string, string>>();

  for (const [file, name] of files) {
    const [old, edited] = [before.patched(file), after.patched(file)];
    if (old === edited) continue;
    if (to.textOf(file) === undefined && from.textOf(file) !== undefined) {
      ported.notes.push(
        say(
          `Left out ${name}: PyTorch ${to.tag} has no ${file}.`,
          `未移植 ${name}：PyTorch ${to.tag} 中没有 ${file}。`,
        ),
      );
      continue;
    }
    const present = theirs.patched(file);
    const merged = await mergeTexts(present, old, edited);
    if (merged === present) continue;
    const [home = after.patchesOf(file)[0] ?? name, ...others] = theirs.patchesOf(file);
    if (merged === undefined || others.length > 0) {
      ported.conflicts.push(name);
      ported.notes.push(merged === undefined ? byHand(file, to.tag) : twoPatches(file, [home, ...others]));
      continue;
    }
    const results =
      wanted.get(home) ?? new Map(targetsOf(root, target.commit, home).map((each) => [each, theirs.patched(each)]));
    wanted.set(home, results.set(file, merged));
  }

  for (const [name, results] of wanted) {
    const mode = git(root, ["ls-tree", target.commit, "--", name]).split(" ")[0] || undefined;
    ported.entries.push(storedEntry(root, name, await exported(results, to), mode));
  }
  return ported;
}

function filesChangedBy(name: string, { root, source, tip }: PatchPort): string[] {
  const text = contentAt(root, tip, name)?.toString();
  const isUnreadable = text !== undefined && targetsOf(root, tip, name).length === 0;
  if (isUnreadable)
    throw new UserError(say(`${name} holds no hunk that could be ported.`, `${name} 中没有可移植的补丁块。`));
  return [source.commit, tip].flatMap((commit) => targetsOf(root, commit, name));
}

/** Undefined if nothing is left to patch. */
async function exported(results: ReadonlyMap<string, string>, release: UpstreamRelease): Promise<Buffer | undefined> {
  const sections: Buffer[] = [];
  for (const [file, text] of results) {
    const [original, edited] = [contentAt(release.root, release.commit, file), Buffer.from(text)];
    if (text === (release.textOf(file) ?? "")) continue;
    const patch = await gitDiff(file, original, edited);
    await proveApplies(file, original, edited, patch);
    sections.push(patch);
  }
  return sections.length === 0 ? undefined : Buffer.concat(sections);
}

function byHand(file: string, tag: string): Localized {
  return say(
    `The change to ${file} touches lines that differ in PyTorch ${tag} or in this branch's patch. Check ${tag} out, apply this branch's patch, make the change there and export it.`,
    `对 ${file} 的修改与 PyTorch ${tag} 或该分支的补丁冲突。请检出 ${tag}，应用该分支的补丁，手动修改后再导出。`,
  );
}

function twoPatches(file: string, names: readonly string[]): Localized {
  return say(
    `${names.join(" and ")} both patch ${file}; keep one of them.`,
    `${names.join(" 和 ")} 都是 ${file} 的补丁；请只保留一个。`,
  );
}
