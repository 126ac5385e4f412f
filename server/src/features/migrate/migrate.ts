import type { SourceFile } from "../../analysis/neighbours";
import { cpuTests } from "../../analysis/queries/cpu-tests";
import { leftOnCpu } from "../../engine/actions";
import { analyze } from "../../engine/analysis";
import { fixRepeatedly } from "../../engine/fix";
import { type Found, findProblems } from "../../engine/problems";
import { rulesFor } from "../../engine/selection";
import type { Settings } from "../../engine/settings";
import type { Fix } from "../../fixes/fix";
import { planTensorMove } from "../../fixes/tensor-move";
import { testStaysOnCpu } from "../../rules/test-stays-on-cpu";
import type { Span } from "../../text/edits";
import type { Localized } from "../../text/localized";

export interface MigrationOptions {
  readonly strategy: "explicit" | "transfer";
  readonly moveTensors: boolean;
}

export interface Leftover extends Span {
  readonly rule: string;
  readonly reason: Localized;
}

export interface Migration {
  readonly text: string;
  /** What could not be migrated, at offsets in the new text. */
  readonly leftovers: Leftover[];
}

const migrationRules = [
  "cuda-without-transfer",
  "dead-cuda-guard",
  "cuda-leftover",
  "transfer-gap",
  "transfer-import-order",
  "transfer-disables-jit",
  "no-npu-equivalent",
  "batch-sizes-on-npu",
  "cpu-only-argument",
  "mixed-devices",
  "analysis-limit",
];

function importFix({ rule, problem }: Found): Fix | undefined {
  return problem.fixes?.find((fix) => fix.role === "alternative" || rule.name === "transfer-import-order");
}

function rewriteFix({ rule, problem }: Found): Fix | undefined {
  return problem.fixes?.find((fix) => fix.safe || fix.role === "rewrite" || rule === testStaysOnCpu);
}

/** The fix loop over the rules that turn a CUDA test into an NPU one. Suppression comments and `ignore` hold. */
export function migrate(file: SourceFile, own: Settings, { strategy, moveTensors }: MigrationOptions): Migration {
  const select = moveTensors ? [...migrationRules, testStaysOnCpu.name] : migrationRules;
  const settings: Settings = { ...own, select, extendSelect: [] };
  // The import goes in first, or moves up, so that only what it leaves wrong is rewritten.
  const needsImport = strategy === "transfer" || analyze(file, settings).flow.process.transfer;
  const imported = needsImport ? fixRepeatedly(file, settings, importFix) : file;
  const { text } = fixRepeatedly({ ...file, text: imported.text }, settings, rewriteFix);

  const analysis = analyze({ ...file, text }, settings);
  const { found, suppressions } = findProblems(analysis, rulesFor(settings));
  const faults = found.flatMap(({ rule, problem: { start, end, message } }) =>
    rule === testStaysOnCpu ? [] : [{ start, end, rule: rule.name, reason: message }],
  );
  const unmoved = (moveTensors ? cpuTests(analysis) : []).flatMap((cpuTest): Leftover[] => {
    const move = planTensorMove(analysis, cpuTest);
    const { name } = cpuTest.test.node;
    if (!("refusal" in move) || suppressions.silences(testStaysOnCpu, name)) return [];
    return [{ start: name.start, end: name.end, rule: testStaysOnCpu.name, reason: leftOnCpu(name.id, move.refusal) }];
  });
  return { text, leftovers: [...faults, ...unmoved].sort((a, b) => a.start - b.start) };
}
