import type { Severity } from "../../rules/rule";
import { type Localized, say } from "../../text/localized";
import { type Verdict, verdictNames } from "../run/verdict";

export const outcomeNames = {
  created: say("ported", "已移植"),
  updated: say("updated", "已更新"),
  unchanged: say("up to date", "已是最新"),
  empty: say("nothing to port", "无需移植"),
  conflict: say("conflict", "冲突"),
  refused: say("refused", "已拒绝"),
} as const;

export type Outcome = keyof typeof outcomeNames;

/** Something wrong with a ported file under its own release. */
export interface PortFinding {
  /** In the torch_npu checkout or, for a patch, in PyTorch with the patch applied. */
  readonly path: string;
  /** Counted from 1. */
  readonly line: number;
  readonly rule: string;
  readonly severity: Severity;
  readonly message: Localized;
}

/** One ported file on the stand-in. */
export interface DryRunResult {
  readonly file: string;
  /** Of the PyTorch that ran. */
  readonly release: string;
  readonly verdict: Verdict;
  readonly detail: Localized;
}

export interface PortResult {
  /** The remote's branch, as `origin/v2.7.1`. */
  readonly target: string;
  readonly branch: string;
  readonly outcome: Outcome;
  /** The files that did not merge. */
  readonly conflicts: readonly string[];
  /** Why it stopped, what was left out, and what could not be checked. */
  readonly notes: readonly Localized[];
  readonly findings: readonly PortFinding[];
  /** Whether each ported test was checked. */
  readonly checked: boolean;
  /** Empty unless it was verified. */
  readonly dryRuns: readonly DryRunResult[];
  /** The path of its pull request's draft. */
  readonly draft?: string;
  /** The command that publishes the branch. */
  readonly push?: string;
}

export interface PortReport {
  /** What was ported, and from where. */
  readonly summary: Localized;
  readonly warnings: readonly Localized[];
  readonly results: readonly PortResult[];
}

export function needsAttention({ outcome, findings }: PortResult): boolean {
  const isSerious = ({ severity }: PortFinding): boolean => severity === "error" || severity === "warning";
  return outcome === "conflict" || outcome === "refused" || findings.some(isSerious);
}

/** What there is to say of one branch, a line each. `draft` is its draft's path as it should be shown. */
export function remarksOn({ conflicts, notes, findings }: PortResult, draft: string | undefined): Localized[] {
  return [
    ...conflicts.map((file) => say(`Conflict in ${file}`, `冲突：${file}`)),
    ...notes,
    ...findings.map(({ path, line, rule, message }) =>
      say(`${path}:${line}: [${rule}] ${message.en}`, `${path}:${line}: [${rule}] ${message.zh}`),
    ),
    ...(draft ? [say(`Pull request: ${draft}`, `PR 草稿：${draft}`)] : []),
  ];
}

/** The headings, then a row for each branch. */
export function outcomeTable(results: readonly PortResult[]): Localized[][] {
  const plain = (text: string): Localized => say(text, text);
  return [
    [say("Branch", "分支"), say("On", "基于"), say("Outcome", "结果"), say("Detail", "详情")],
    ...results.map((each) => [plain(each.branch), plain(each.target), outcomeNames[each.outcome], detailOf(each)]),
  ];
}

function detailOf({ conflicts, findings, notes, checked, push, dryRuns }: PortResult): Localized {
  if (conflicts.length > 0) return say(conflicts.join(", "), conflicts.join("、"));
  const counted = (count: number, noun: string): string => `${count || "no"} ${noun}${count === 1 ? "" : "s"}`;
  const parts = [
    ...(push && !checked ? [say("not fully checked", "未完整检查")] : []),
    ...(checked || findings.length > 0
      ? [say(counted(findings.length, "new finding"), `${findings.length} 个新问题`)]
      : []),
    ...(push ? [dryRunsIn(dryRuns)] : []),
    ...(notes.length > 0 ? [say(counted(notes.length, "note"), `${notes.length} 条说明`)] : []),
  ];
  return say(parts.map(({ en }) => en).join(", "), parts.map(({ zh }) => zh).join("，"));
}

function dryRunsIn(dryRuns: readonly DryRunResult[]): Localized {
  const [first] = dryRuns;
  if (!first) return say("not run", "未运行");
  const { en, zh } = verdictNames[(dryRuns.find(({ verdict }) => verdict !== "passed") ?? first).verdict];
  return say(`dry run on ${first.release}: ${en}`, `在 ${first.release} 上模拟运行：${zh}`);
}
