import type { Fix } from "../fixes/fix";
import { unusedSuppression } from "../rules/registry";
import type { SourceFile } from "../semantic/project";
import { editsFor } from "../syntax/changes";
import { firstBadSyntax } from "../syntax/soundness";
import { contains } from "../text/edits";
import { Lines } from "../text/lines";
import { type Localized, say } from "../text/localized";
import { finish, type Task } from "../text/task";
import { type Analysis, analyzing } from "./analysis";
import type { Finding, QuickFix } from "./finding";
import { backendsStatus } from "./intent";
import { mergeFixes } from "./merge-fixes";
import { elsewhereOf } from "./other-files";
import { findingProblems, type RuleFailure } from "./problems";
import { rulesFor } from "./selection";
import type { Settings } from "./settings";

export interface Report {
  readonly findings: Finding[];
  readonly transfer: { readonly inForce: boolean; readonly reason: Localized };
  readonly failures: RuleFailure[];
  /** Which of the `backends` setting's two cases applies, and why. */
  backends?(): Localized;
  /** The first line that does not parse, from 1. What is on such a line is not checked. */
  unreadableLine?(): number | undefined;
}

/** Throws UserError for a text past the limits. */
export function check(file: SourceFile, settings: Settings): Report {
  return finish(checking(file, settings));
}

export function* checking(file: SourceFile, settings: Settings): Task<Report> {
  const analysis = yield* analyzing(file, settings);
  const { module } = analysis;
  const { found, failures, suppressions } = yield* findingProblems(analysis, rulesFor(settings));
  const rewrites = found.flatMap(({ problem }) => problem.fixes?.filter((fix) => fix.role === "rewrite") ?? []);
  const rewriteAll: QuickFix = {
    title: say("Rewrite all CUDA uses in this file for the NPU", "把此文件中所有 CUDA 用法改写为 NPU"),
    safe: rewrites.every((fix) => fix.safe),
    preferred: false,
    edits: () => mergeFixes(module, rewrites).edits,
  };
  const quickFixes = (fix: Fix, index: number): QuickFix[] => {
    const preferred = index === 0 && fix.role !== "alternative";
    const own: QuickFix = { title: fix.title, safe: fix.safe, preferred, edits: () => editsFor(module, fix.changes()) };
    return fix.role === "rewrite" ? [own, rewriteAll] : [own];
  };

  const findings = found.map(({ rule, problem }): Finding => {
    const { name } = rule;
    const silencers: QuickFix[] = [
      {
        title: say(`Ignore ${name} here`, `在此处忽略 ${name}`),
        safe: false,
        preferred: false,
        edits: () => [suppressions.ignoreHere(rule, problem)],
      },
      {
        title: say(`Ignore ${name} in this file`, `在此文件中忽略 ${name}`),
        safe: false,
        preferred: false,
        edits: () => [suppressions.ignoreInFile(rule, problem)],
      },
    ];
    return {
      rule: name,
      severity: settings.severity[name] ?? problem.severity ?? rule.severity,
      start: problem.start,
      end: problem.end,
      message: problem.message,
      related: problem.related?.filter((each) => contains(module, each)) ?? [],
      elsewhere: problem.related?.flatMap((each) => elsewhereOf(analysis, each) ?? []) ?? [],
      fixes: [...(problem.fixes ?? []).flatMap(quickFixes), ...(rule === unusedSuppression ? [] : silencers)],
    };
  });
  return {
    findings,
    failures,
    transfer: transferStatus(analysis),
    backends: () => backendsStatus(analysis),
    unreadableLine(): number | undefined {
      const offset = firstBadSyntax(module);
      return offset === undefined ? undefined : new Lines(module.text).positionAt(offset).line + 1;
    },
  };
}

function transferStatus({ module, flow }: Analysis): Report["transfer"] {
  const source = flow.process.transfer;
  if (!source) return { inForce: false, reason: say("Nothing imports transfer_to_npu.", "没有导入 transfer_to_npu。") };
  if (source.kind === "setting")
    return { inForce: true, reason: say("The transfer setting is on.", "transfer 设置已开启。") };
  if (source.kind === "file")
    return { inForce: true, reason: say(`${source.path} turns it on.`, `由 ${source.path} 启用。`) };
  const line = new Lines(module.text).positionAt(source.node.start).line + 1;
  const reason =
    source.kind === "import"
      ? say(`Imported on line ${line}.`, `在第 ${line} 行导入。`)
      : say(`TORCH_TRANSFER_TO_NPU is set on line ${line}.`, `在第 ${line} 行设置了 TORCH_TRANSFER_TO_NPU。`);
  return { inForce: true, reason };
}
