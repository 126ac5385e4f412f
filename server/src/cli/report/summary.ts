import type { ShownFinding } from "../../engine/finding";
import type { Severity } from "../../rules/rule";
import { type Localized, say, sentences } from "../../text/localized";
import type { Terminal } from "../terminal";
import { severityNames } from "./text";

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The counts of a whole check. */
export class Summary {
  private readonly byRule = new Map<string, number>();
  private readonly bySeverity: Record<Severity, number> = { error: 0, warning: 0, info: 0, hint: 0 };
  private checked = 0;
  private unreadable = 0;
  private fixable = 0;
  private fixed = 0;
  private fixedFiles = 0;

  addFindings(findings: readonly ShownFinding[]): void {
    this.checked++;
    for (const { rule, severity, fixes } of findings) {
      this.byRule.set(rule, (this.byRule.get(rule) ?? 0) + 1);
      this.bySeverity[severity]++;
      if (fixes.some((fix) => fix.safe)) this.fixable++;
    }
  }

  addUnreadable(): void {
    this.unreadable++;
  }

  addFixes(count: number): void {
    this.fixed += count;
    this.fixedFiles++;
  }

  get fails(): boolean {
    return this.bySeverity.error + this.bySeverity.warning > 0;
  }

  print({ language, err }: Terminal, failed: number): void {
    const rows = [...this.byRule].sort(([a, countA], [b, countB]) => countB - countA || (a < b ? -1 : 1));
    const width = String(rows[0]?.[1]).length + 1;
    const { fixable, fixed, fixedFiles, unreadable } = this;
    const closing = sentences(
      fixed > 0
        ? say(
            `Fixed ${plural(fixed, "finding")} in ${plural(fixedFiles, "file")}.`,
            `已修复 ${fixedFiles} 个文件中的 ${fixed} 个问题。`,
          )
        : undefined,
      this.totals(),
      fixable > 0 ? say(`--fix can mend ${fixable}.`, `其中 ${fixable} 个可用 --fix 修复。`) : undefined,
      unreadable > 0
        ? say(`${plural(unreadable, "file")} did not parse.`, `有 ${unreadable} 个文件无法解析。`)
        : undefined,
      failed > 0 ? say(`${plural(failed, "file")} failed.`, `${failed} 个文件处理失败。`) : undefined,
    );
    err(`${rows.map(([rule, count]) => `${String(count).padStart(width)}  ${rule}\n`).join("")}${closing[language]}\n`);
  }

  private totals(): Localized {
    const present = (Object.keys(severityNames) as Severity[]).filter((severity) => this.bySeverity[severity] > 0);
    const en = present.map((each) => plural(this.bySeverity[each], each === "info" ? "note" : each)).join(", ");
    const zh = present.map((each) => `${this.bySeverity[each]} 个${severityNames[each].zh}`).join("，");
    const none = this.unreadable > 0 ? say("only in part", "只检查了一部分") : say("no findings", "没有发现问题");
    return say(
      `Checked ${plural(this.checked, "file")}: ${en || none.en}.`,
      `已检查 ${this.checked} 个文件：${zh || none.zh}。`,
    );
  }
}
