import path from "node:path";
import { analyze } from "../../../engine/analysis";
import { check } from "../../../engine/check";
import type { Finding } from "../../../engine/finding";
import type { Settings } from "../../../engine/settings";
import { patchFolder, placeOf } from "../../../facts/patch-place";
import type { FileTree } from "../../../semantic/files";
import type { SourceFile } from "../../../semantic/project";
import { Lines } from "../../../text/lines";
import { type Localized, say, UserError } from "../../../text/localized";
import { treeAt } from "../../../workspace/commit-tree";
import { isTestFile } from "../../../workspace/files/find";
import { sourceAt } from "../../../workspace/files/neighbours";
import type { Change } from "../../../workspace/git";
import { shippedCatalog } from "../../api/io/tables";
import { newFindings } from "../../check/io/new-findings";
import { patchedTree } from "../../patch/io/upstream";
import type { Proposal } from "../../pr/io/changed-tests";
import type { PortFinding, PortResult } from "../outcome";
import { apiUsesIn } from "../uses";
import { Availability } from "./lacking";
import { type PatchPort, targetsOf } from "./patches";

/** A test file before and after the port. */
interface Subject {
  /** What the findings call it. */
  readonly name: string;
  readonly before: SourceFile | undefined;
  readonly after: SourceFile | undefined;
}

/** Checks the ported tests among the target's own files, for what the target did not have already. */
export function review(
  port: PatchPort,
  ported: string,
  changes: readonly Change[],
  proposal: Proposal,
): Pick<PortResult, "findings" | "notes" | "checked"> {
  const findings: PortFinding[] = [];
  const notes: Localized[] = [];
  const subjects = subjectsOf(port, ported, changes, proposal);
  const availability = new Availability(port, ported);
  const examined = (file: SourceFile): { text: string; findings: Finding[] } => ({
    text: file.text,
    findings: findingsIn(file, proposal.settings, availability),
  });
  for (const { name, before, after } of subjects) {
    try {
      if (!after) throw new UserError(say("it is not text that Python can read", "这不是 Python 能读取的文本"));
      const lines = new Lines(after.text);
      const fresh = newFindings(before ? examined(before) : { text: "", findings: [] }, examined(after));
      for (const { start, rule, severity, message } of fresh.filter((each) => each.severity !== "hint")) {
        findings.push({ path: name, line: lines.positionAt(start).line + 1, rule, severity, message });
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      notes.push(say(`Could not check ${name}: ${error.text.en}.`, `无法检查 ${name}：${error.text.zh}。`));
    }
  }
  const { gap } = availability;
  return { findings, checked: notes.length === 0, notes: gap && subjects.length > 0 ? [...notes, gap] : notes };
}

function subjectsOf({ target }: PatchPort, ported: string, changes: readonly Change[], proposal: Proposal): Subject[] {
  const { root, tree, upstream, config } = proposal;
  const former = treeAt(root, target.commit);
  const open = (file: string, within: FileTree): SourceFile | undefined => {
    const text = within.textOf(file);
    return text === undefined ? undefined : sourceAt(file, text, within);
  };
  return changes.flatMap(({ path: name, oldPath, deleted }): Subject[] => {
    const file = path.join(root, name);
    if (deleted || !isTestFile(file, config)) return [];
    if (placeOf(name) === undefined) {
      return [
        {
          name,
          before: oldPath === undefined ? undefined : open(path.join(root, oldPath), former),
          after: open(file, tree),
        },
      ];
    }
    if (!upstream) return [];
    const patched = (each: string, patches: FileTree): SourceFile | undefined =>
      open(
        path.join(upstream.root, each),
        patchedTree(upstream, (place) => patches.textOf(path.join(root, patchFolder, place))),
      );
    return targetsOf(root, ported, name)
      .filter((each) => /^test\/.*\.py$/.test(each))
      .map((each) => ({ name: each, before: patched(each, former), after: patched(each, tree) }));
  });
}

function findingsIn(file: SourceFile, settings: Settings, availability: Availability): Finding[] {
  const { findings, failures } = check(file, settings);
  const [failure] = failures;
  if (failure) throw new UserError(say(`the rule ${failure.rule} failed`, `规则 ${failure.rule} 出错`));
  const missing = new Map<string, Finding>();
  for (const { name, start, end } of apiUsesIn(analyze(file, settings), shippedCatalog())) {
    const lack = availability.missingIn(name);
    if (!lack) continue;
    const message = say(`${lack.owner} has no ${lack.head}.`, `${lack.owner} 中没有 ${lack.head}。`);
    const finding: Finding = { start, end, rule: "missing-api", severity: "error", message, related: [], fixes: [] };
    missing.set(`${start} ${lack.head}`, finding);
  }
  return [...findings, ...missing.values()].sort((a, b) => a.start - b.start);
}
