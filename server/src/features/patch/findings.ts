import { check, type Report } from "../../engine/check";
import type { Finding } from "../../engine/finding";
import { severityOf } from "../../engine/selection";
import type { Settings } from "../../engine/settings";
import type { Severity } from "../../rules/rule";
import type { Neighbours } from "../../semantic/project";
import type { Edit, Span } from "../../text/edits";
import { type Localized, say, sentences } from "../../text/localized";
import { applyHunks } from "./apply";
import { excerptsOf, textOf } from "./excerpt";
import { type Fault, faultsOf } from "./faults";
import { type FilePatch, parsePatch } from "./parse";
import { Projection } from "./projection";

/** A PyTorch checkout, by the paths that patches use. */
export interface Upstream {
  /** Before any patch. */
  textOf(path: string): string | undefined;
  /** With their own patches applied. */
  neighboursOf(path: string): Neighbours | undefined;
}

const formRule = "malformed-patch";

/** These follow from a few statements. The other rules reason from what a whole file has or lacks. */
const localRules: ReadonlySet<string> = new Set([
  "assert-true-two-values",
  "batch-sizes-on-npu",
  "cpu-only-argument",
  "discarded-comparison",
  "duplicate-test",
  "float64-on-npu",
  "mixed-devices",
  "no-npu-equivalent",
  "tensor-in-tuple-search",
  "transfer-gap",
  "unsupported-api",
]);

const hunksOnly: Report["transfer"] = {
  inForce: false,
  reason: say(
    "Only the patch's hunks were checked. Set `upstream` to a PyTorch checkout to check the whole file.",
    "只检查了补丁块本身。将 `upstream` 设为 PyTorch 代码目录即可检查整个文件。",
  ),
};

/** Findings on a patch's own text. `place` is its path below `test_upstream/`, if it is there. */
export function checkPatch(
  text: string,
  place: string | undefined,
  upstream: Upstream | undefined,
  settings: Settings,
): Report {
  const patch = parsePatch(text);
  const severity = severityOf(formRule, settings);
  const tests = patch.files.filter(({ path, change }) => /^test\/.*\.py$/.test(path) && change !== "delete");
  const reports = tests.map((file) => checkFile(file, upstream, settings));
  const findings = [
    ...(severity ? faultsOf(patch, text, place).map((fault) => faultFinding(fault, severity)) : []),
    ...reports.flatMap((report) => report.findings),
  ];
  return {
    findings: findings.sort((a, b) => a.start - b.start),
    transfer: reports[0]?.transfer ?? hunksOnly,
    failures: reports.flatMap((report) => report.failures),
  };
}

function plainFinding({ start, end }: Span, rule: string, severity: Severity, message: Localized): Finding {
  return { start, end, rule, severity, message, related: [], fixes: [] };
}

/** No fix of a patch is safe: wrong counts may mean lost lines, which only its author can tell. */
function faultFinding({ repair, ...fault }: Fault, severity: Severity): Finding {
  const fixes = repair
    ? [{ title: repair.title, safe: false, preferred: true, edits: (): Edit[] => [repair.edit] }]
    : [];
  return { ...plainFinding(fault, formRule, severity, fault.message), fixes };
}

function checkFile(file: FilePatch, upstream: Upstream | undefined, settings: Settings): Report {
  const original = file.change === "create" ? "" : upstream?.textOf(file.path);
  const applied = original === undefined ? undefined : applyHunks(original, file.hunks);
  if (applied?.rejected.length === 0) {
    const report = check({ text: textOf(applied.lines), neighbours: upstream?.neighboursOf(file.path) }, settings);
    return { ...report, findings: placeAll(report.findings, new Projection(applied.lines), file) };
  }
  const report = checkHunks(file, settings);
  if (!upstream || !severityOf(formRule, settings)) return report;
  const why = applied
    ? say(
        `This hunk does not fit the upstream checkout's ${file.path}.`,
        `此补丁块无法应用到上游代码目录的 ${file.path}。`,
      )
    : say(`The upstream checkout has no ${file.path}.`, `上游代码目录中没有 ${file.path}。`);
  const message = sentences(why, say("Only the hunks were checked.", "只检查了补丁块本身。"));
  const notes = applied
    ? applied.rejected.map(({ header }) => plainFinding(header, formRule, "warning", message))
    : [plainFinding(file.header, formRule, "info", message)];
  return { ...report, findings: [...notes, ...report.findings] };
}

/** A finding in lines that the patch does not show goes to the added line that causes it, or else into a count. */
function placeAll(findings: readonly Finding[], projection: Projection, { header }: FilePatch): Finding[] {
  const placed: Finding[] = [];
  const hidden = new Map<string, Finding[]>();
  for (const finding of findings) {
    const shown = projection.place(finding);
    if (shown) placed.push(shown);
    else if (finding.severity !== "hint") hidden.set(finding.rule, [...(hidden.get(finding.rule) ?? []), finding]);
  }
  for (const [rule, each] of hidden) {
    const lines = [...new Set(each.map((finding) => projection.lineNumberOf(finding)))];
    const list = lines.slice(0, 5).join(", ") + (lines.length > 5 ? ", …" : "");
    const message = say(
      `The patched file has ${each.length} of these findings in lines that the patch does not show (line ${list}). Apply the patch to see them.`,
      `打补丁后的文件中有 ${each.length} 处此类问题位于补丁未显示的行（第 ${list} 行）。应用补丁后即可查看。`,
    );
    placed.push(plainFinding(header, rule, "info", message));
  }
  return placed;
}

/** Only what the patch brings in, and what holds whether or not a hidden line imports transfer_to_npu. */
function checkHunks({ hunks }: FilePatch, settings: Settings): Report {
  // It would reach into other hunks, where tensors that seem to be on the CPU are not.
  const setsDefault = hunks.some(({ lines }) => lines.some((line) => /set_default_(device|tensor)/.test(line.text)));
  const isProven = ({ rule, related }: Finding): boolean =>
    localRules.has(rule) &&
    !(rule === "mixed-devices" && setsDefault) &&
    !(rule === "batch-sizes-on-npu" && related.length === 0);
  const results = excerptsOf(hunks).map((lines) => {
    const file = { text: textOf(lines) };
    const projection = new Projection(lines);
    const { findings, failures } = check(file, settings);
    const candidates = findings.filter((finding) => isProven(finding) && projection.touchesAddedLine(finding));
    const underTransfer = candidates.length > 0 ? check(file, { ...settings, transfer: "on" }).findings : [];
    const proven = candidates.filter(({ rule, start }) =>
      underTransfer.some((other) => other.rule === rule && other.start === start),
    );
    return { findings: proven.flatMap((finding) => projection.place(finding) ?? []), failures };
  });
  return {
    findings: results.flatMap((result) => result.findings),
    transfer: hunksOnly,
    failures: results.flatMap((result) => result.failures),
  };
}
