import { cpuTests } from "../../analysis/queries/cpu-tests";
import { leftOnCpu } from "../../engine/actions";
import { type Analysis, analyze } from "../../engine/analysis";
import { fixRepeatedly } from "../../engine/fix";
import { type Found, findProblems } from "../../engine/problems";
import { rulesFor } from "../../engine/selection";
import type { Settings } from "../../engine/settings";
import type { Fix } from "../../fixes/fix";
import { planTensorMove } from "../../fixes/tensor-move";
import { cudaLeftover } from "../../rules/cuda-leftover";
import { deadCudaGuard } from "../../rules/dead-cuda-guard";
import { testStaysOnCpu } from "../../rules/test-stays-on-cpu";
import type { SourceFile } from "../../semantic/project";
import type { FunctionDefinition, Module } from "../../syntax/ast";
import { isEdit } from "../../syntax/changes";
import { contains, type Span } from "../../text/edits";
import { Lines } from "../../text/lines";
import type { Localized } from "../../text/localized";
import { remainsOf } from "./remains";
import { idOf, needsOf, testsIn } from "./scope";

export interface MigrationOptions {
  readonly strategy: "explicit" | "transfer";
  readonly moveTensors: boolean;
  /** The ids of the only tests to migrate, with what they need. */
  readonly only?: readonly string[] | undefined;
  /** The ids of tests that no fix may touch. */
  readonly spared?: readonly string[];
  /** And of those whose helpers and guards must stay as well. */
  readonly sparedWithNeeds?: readonly string[];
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
  "float64-on-npu",
  "channels-last-on-npu",
  "analysis-limit",
];

function importFix({ rule, problem }: Found): Fix | undefined {
  return problem.fixes?.find((fix) => fix.role === "alternative" || rule.name === "transfer-import-order");
}

function rewriteFix({ rule, problem }: Found): Fix | undefined {
  return problem.fixes?.find((fix) => fix.safe || fix.role === "rewrite" || rule === testStaysOnCpu);
}

const needsByModule = new WeakMap<Module, Map<string, readonly Span[]>>();

/** The code of some tests, with or without what they need. */
function codeOf(module: Module, ids: readonly string[], withNeeds: boolean): readonly Span[] {
  const known = needsByModule.get(module) ?? new Map<string, readonly Span[]>();
  needsByModule.set(module, known);
  const key = `${withNeeds} ${ids.join()}`;
  const tests = (): FunctionDefinition[] => testsIn(module).filter((test) => ids.includes(idOf(test)));
  const code = known.get(key) ?? tests().flatMap((test) => [test, ...(withNeeds ? needsOf(module, test) : [])]);
  known.set(key, code);
  return code;
}

function isChosen(module: Module, { only }: MigrationOptions, span: Span): boolean {
  return !only || codeOf(module, only, true).some((each) => contains(each, span));
}

export function settingsFor(own: Settings, { moveTensors }: MigrationOptions): Settings {
  const select = moveTensors ? [...migrationRules, testStaysOnCpu.name] : migrationRules;
  return { ...own, select, extendSelect: [], isMigration: true };
}

/** The fix loop over the rules that turn a CUDA test into an NPU one. Suppression comments and `ignore` hold. */
export function rewritten(file: SourceFile, own: Settings, options: MigrationOptions): string {
  const settings = settingsFor(own, options);
  const { spared = [], sparedWithNeeds = [] } = options;
  const within =
    (choose: (found: Found) => Fix | undefined) =>
    (found: Found, { module }: Analysis): Fix | undefined => {
      const fix = isChosen(module, options, found.problem) ? choose(found) : undefined;
      const kept = [...codeOf(module, spared, false), ...codeOf(module, sparedWithNeeds, true)];
      const touches = (span: Span): boolean =>
        fix?.changes().some((each) => isEdit(each) && contains(span, each)) ?? false;
      return kept.some(touches) ? undefined : fix;
    };
  // The import goes in first, or moves up, so that only what it leaves wrong is rewritten.
  const needsImport = options.strategy === "transfer" || analyze(file, settings).flow.process.transfer;
  const imported = needsImport ? fixRepeatedly(file, settings, within(importFix)).text : file.text;
  return fixRepeatedly(imported === file.text ? file : { ...file, text: imported }, settings, within(rewriteFix)).text;
}

/** What is left to do by hand in a migrated file. */
export function leftoversIn(file: SourceFile, own: Settings, options: MigrationOptions): Leftover[] {
  const settings = settingsFor(own, options);
  const analysis = analyze(file, settings);
  const rules = rulesFor(settings);
  const { found, failures, suppressions } = findProblems(analysis, rules);
  // A rule that failed has not looked, so an empty list would be a false claim.
  if (failures[0]) throw failures[0].error;
  const faults = found.flatMap(({ rule, problem: { start, end, message } }) =>
    rule === testStaysOnCpu ? [] : [{ start, end, rule: rule.name, reason: message }],
  );
  const unmoved = (options.moveTensors ? cpuTests(analysis) : []).flatMap((cpuTest): Leftover[] => {
    const move = planTensorMove(analysis, cpuTest);
    const { name } = cpuTest.test.node;
    if (!("refusal" in move) || suppressions.silences(testStaysOnCpu, name)) return [];
    return [{ start: name.start, end: name.end, rule: testStaysOnCpu.name, reason: leftOnCpu(name.id, move.refusal) }];
  });
  const lines = new Lines(file.text);
  const listed = new Set(faults.map(({ start }) => lines.positionAt(start).line));
  const remains = (rules.includes(cudaLeftover) ? remainsOf(analysis) : []).flatMap((remain): Leftover[] => {
    const { line } = lines.positionAt(remain.start);
    if (listed.has(line) || [cudaLeftover, deadCudaGuard].some((rule) => suppressions.silences(rule, remain)))
      return [];
    listed.add(line);
    return [{ ...remain, rule: cudaLeftover.name }];
  });
  return [...faults, ...unmoved, ...remains]
    .filter((leftover) => isChosen(analysis.module, options, leftover))
    .sort((a, b) => a.start - b.start);
}

export function migrate(file: SourceFile, settings: Settings, options: MigrationOptions): Migration {
  const text = rewritten(file, settings, options);
  return { text, leftovers: leftoversIn(text === file.text ? file : { ...file, text }, settings, options) };
}
