import { realpathSync } from "node:fs";
import path from "node:path";
import type { ShownFinding } from "../../../engine/finding";
import type { FileTree } from "../../../semantic/files";
import { say, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { decode } from "../../../workspace/files/encoding";
import { isInside } from "../../../workspace/files/paths";
import { diskForOnePass, isCollector, orNothing } from "../../../workspace/files/tree";
import { changesSince, contentAt, forkPoint, requireRepository } from "../../../workspace/git";
import { checkText } from "./check";
import { newFindings } from "./new-findings";

/** A working tree as it was at a commit: what is on disk, with the files that have changed since put back. */
export class Baseline implements FileTree {
  private readonly disk = diskForOnePass();
  private readonly root: string;
  private readonly commit: string;
  /** By the present path; undefined for a new file. */
  private readonly oldPaths = new Map<string, string | undefined>();
  /** From the absolute paths whose old text only git has, to git's names for them. */
  private readonly replaced = new Map<string, string>();
  private readonly deleted: string[] = [];
  private readonly texts = new Map<string, string | undefined>();

  constructor(folder: string, ref: string) {
    this.root = requireRepository(folder);
    this.commit = forkPoint(this.root, ref);
    for (const change of changesSince(this.root, this.commit)) {
      const [file, oldFile] = [
        path.join(this.root, change.path),
        change.oldPath && path.join(this.root, change.oldPath),
      ];
      if (oldFile && change.oldPath) this.replaced.set(oldFile, change.oldPath);
      if (change.deleted) this.deleted.push(file);
      else this.oldPaths.set(file, oldFile);
    }
  }

  /**
   * The findings that the old text, among its old neighbours, did not have. So a change to `conftest.py`
   * can bring findings into a file that has not changed itself.
   */
  async newAmong(
    findings: readonly ShownFinding[],
    file: string,
    text: string,
    config: Config,
  ): Promise<readonly ShownFinding[]> {
    if (findings.length === 0) return findings;
    const real = realpathSync(file);
    if (!isInside(this.root, real)) {
      throw new UserError(say(`it is outside the repository ${this.root}`, `文件不在仓库 ${this.root} 中`));
    }
    const oldPath = this.oldPaths.has(real) ? (this.oldPaths.get(real) ?? this.movedFrom(real, text)) : real;
    const oldText = oldPath && this.textOf(oldPath);
    if (!oldPath || !oldText) return findings;
    const before = await checkText(oldPath, oldText, config, this).catch((error: unknown) => {
      // The old text was past a limit, and so had no findings.
      if (error instanceof UserError) return { findings: [] };
      throw error;
    });
    return newFindings({ text: oldText, findings: before.findings }, { text, findings });
  }

  textOf(file: string): string | undefined {
    const name = this.replaced.get(file);
    if (name === undefined) return this.oldPaths.has(file) ? undefined : this.disk.textOf(file);
    if (!this.texts.has(file)) {
      const bytes = contentAt(this.root, this.commit, name);
      this.texts.set(file, bytes && orNothing(decode)(bytes)?.text);
    }
    return this.texts.get(file);
  }

  namesIn(folder: string): readonly string[] {
    const inside = [...this.replaced.keys()].filter((file) => file.startsWith(folder + path.sep));
    return [
      ...new Set([
        ...this.disk.namesIn(folder),
        ...inside.map((file) => path.relative(folder, file).split(path.sep)[0] ?? ""),
      ]),
    ];
  }

  foldersUpToRoot(folder: string): readonly string[] {
    return this.disk.foldersUpToRoot(folder);
  }

  likelyImporters(folder: string, name: string): readonly string[] {
    const changed = [...this.replaced.keys()].filter((file) => path.dirname(file) === folder && isCollector(file));
    return [...new Set([...this.disk.likelyImporters(folder, name), ...changed])].sort();
  }

  /** Git sees a rename only once it is staged. As there, more than half of the file must be the same. */
  private movedFrom(file: string, text: string): string | undefined {
    const lines = distinctLines(text);
    const candidates = this.deleted
      .filter((each) => path.extname(each) === path.extname(file))
      .map((each) => {
        const old = distinctLines(this.textOf(each) ?? "");
        return { each, share: [...old].filter((line) => lines.has(line)).length / Math.max(old.size, lines.size) };
      });
    return candidates.filter(({ share }) => share > 0.5).sort((a, b) => b.share - a.share)[0]?.each;
  }
}

function distinctLines(text: string): Set<string> {
  return new Set(text.match(/\S[^\r\n]*/g));
}
