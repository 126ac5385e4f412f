import { releaseLine } from "../../../facts/support";
import { type Localized, say } from "../../../text/localized";
import { orNothing } from "../../../workspace/files/tree";
import { runGit } from "../../../workspace/git";
import { shippedLacks } from "../../api/io/tables";
import type { PatchPort } from "./patches";
import { upstreamOf } from "./sides";

/** The sources of one package at the change's own release and at the target's. */
interface Sources {
  readonly root: string;
  readonly from: string;
  readonly to: string;
  readonly folders: readonly string[];
  /** What to call the target's. */
  readonly label: string;
}

/** Tells which names a target lacks. Both of its ways err towards silence. */
export class Availability {
  private readonly lacks: ReadonlySet<string> | undefined;
  private readonly pytorch: Sources | undefined;
  private readonly torchNpu: Sources;
  private readonly answers = new Map<string, boolean>();

  constructor(
    private readonly port: PatchPort,
    ported: string,
  ) {
    const { root, source, tip, target, upstream } = port;
    const names = shippedLacks()[releaseLine(target.releases.at(-1) ?? "") ?? ""];
    this.lacks = names && new Set(names);
    const [from, to] = [source, target].map((side) => orNothing(upstreamOf)(side, upstream));
    const folders = ["torch", "aten/src/ATen/native/native_functions.yaml"];
    this.pytorch = from &&
      to && { root: to.root, from: from.commit, to: to.commit, folders, label: `PyTorch ${to.tag}` };
    this.torchNpu = { root, from: tip, to: ported, folders: ["torch_npu"], label: `torch_npu ${target.name}` };
  }

  /** Says so where there is no way to tell. */
  get gap(): Localized | undefined {
    const { name } = this.port.target;
    if (this.lacks || this.pytorch) return undefined;
    return say(
      `Not checked whether the PyTorch of ${name} has each API: npukit has no table of that release, and \`upstream\` has no tag for it.`,
      `未检查 ${name} 对应的 PyTorch 是否包含各 API：npukit 没有该版本的清单，\`upstream\` 中也没有相应标签。`,
    );
  }

  /** The start of a dotted name that the target does not have, if any, and who lacks it. */
  missingIn(name: string): { readonly head: string; readonly owner: string } | undefined {
    const parts = name.split(".");
    const sources = /^torch(_npu|\.npu)\./.test(name) ? this.torchNpu : this.pytorch;
    for (const [index, part] of parts.entries()) {
      const head = parts.slice(0, index + 1).join(".");
      if (this.lacks?.has(head)) return { head, owner: `PyTorch ${this.port.target.releases.at(-1)}` };
      if (index > 0 && part !== "npu" && sources && this.isGone(part, sources)) return { head, owner: sources.label };
    }
    return undefined;
  }

  /** For private names, which no table holds: a word that is in our release's sources and nowhere in the target's. */
  private isGone(word: string, { root, from, to, folders, label }: Sources): boolean {
    // With several threads, git reads on after the first match.
    const flags = ["--threads=1", "--no-recurse-submodules", "-q", "-I", "-w", "-F"];
    const search = (commit: string): number | null =>
      runGit(root, ["grep", ...flags, "-e", word, commit, "--", ...folders]).status;
    const isFileName = (commit: string): boolean =>
      runGit(root, ["ls-tree", "-r", "--name-only", commit, "--", ...folders])
        .output.toString()
        .split(/[/.\n]/)
        .includes(word);
    const key = `${label} ${word}`;
    const answer =
      this.answers.get(key) ?? (search(to) === 1 && !isFileName(to) && (search(from) === 0 || isFileName(from)));
    this.answers.set(key, answer);
    return answer;
  }
}
