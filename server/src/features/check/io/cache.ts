import type { Report } from "../../../engine/check";
import type { ShownFinding } from "../../../engine/finding";
import type { FileTree } from "../../../semantic/files";
import type { Config } from "../../../workspace/config/config";
import { digestOf } from "../../../workspace/files/fingerprint";
import { ResultCache } from "../../../workspace/files/results";
import { checkText, isPatch, settingsOf } from "./check";

interface Kept {
  readonly findings: readonly ShownFinding[];
  readonly unreadableLine: number | undefined;
}

type Checked = Pick<Report, "failures" | "unreadableLine"> & Pick<Kept, "findings">;

/** The findings of earlier runs. Make one for each pass during which no file changes. */
export class FindingsCache {
  private readonly results: ResultCache<Kept>;
  private readonly keys = new Map<string, string>();

  constructor(private readonly tree: FileTree) {
    this.results = new ResultCache("findings", tree);
  }

  async check(file: string, text: string, config: Config): Promise<Checked> {
    // A patch is also judged by git's files, which are not recorded.
    if (isPatch(file)) return checkText(file, text, config, this.tree);
    const { known, tree, keep } = this.results.slotOf(file, text, await this.keyOf(config));
    if (known)
      return { findings: known.findings, failures: [], unreadableLine: (): number | undefined => known.unreadableLine };

    const report = await checkText(file, text, config, tree);
    if (report.failures.length > 0) return report;
    const findings = report.findings.map(({ fixes, ...rest }) => ({
      ...rest,
      fixes: fixes.map(({ title, safe }) => ({ title, safe })),
    }));
    const unreadableLine = report.unreadableLine?.();
    keep({ findings, unreadableLine });
    return { ...report, unreadableLine: (): number | undefined => unreadableLine };
  }

  save(): void {
    this.results.save();
  }

  private async keyOf(config: Config): Promise<string> {
    const written = JSON.stringify(config);
    const key =
      this.keys.get(written) ??
      digestOf(JSON.stringify(await settingsOf(config), (_, value) => (value instanceof Set ? [...value] : value)));
    this.keys.set(written, key);
    return key;
  }
}
