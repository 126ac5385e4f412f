import { allCpuTests, cpuTests } from "../../analysis/queries/cpu-tests";
import { needsIn } from "../../analysis/queries/needs";
import { leftOnCpu } from "../../engine/actions";
import { type Analysis, analyze } from "../../engine/analysis";
import { fixRepeatedly } from "../../engine/fix";
import { servesSeveralBackends } from "../../engine/intent";
import { type Found, findProblems, type Judge } from "../../engine/problems";
import { rulesFor } from "../../engine/selection";
import type { Settings } from "../../engine/settings";
import { Suppressions } from "../../engine/suppressions";
import type { Fix } from "../../fixes/fix";
import { planTensorMove } from "../../fixes/tensor-move";
import { cudaLeftover } from "../../rules/cuda-leftover";
import { deadCudaGuard } from "../../rules/dead-cuda-guard";
import { testStaysOnCpu } from "../../rules/test-stays-on-cpu";
import type { SourceFile } from "../../semantic/project";
import type { FunctionDefinition } from "../../syntax/ast";
import { type Change, isEdit } from "../../syntax/changes";
import { applyEdits, type Edit, type Span } from "../../text/edits";
import { groupedBy } from "../../text/grouping";
import { Lines } from "../../text/lines";
import { type Localized, say } from "../../text/localized";
import { rememberedWeakly } from "../../text/remembered";
import { remainsOf } from "./remains";
import { idOf, Scope } from "./scope";
import { placesOf, unsharingEdits } from "./unshare";
import { namedForCpu } from "./verdicts";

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

export interface Rewritten {
  readonly text: string;
  /** Why the text is as it was, although there is something to migrate. */
  readonly reason?: Localized | undefined;
}

export interface Migration extends Rewritten {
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

export function settingsFor(own: Settings, { moveTensors }: MigrationOptions): Settings {
  const select = moveTensors ? [...migrationRules, testStaysOnCpu.name] : migrationRules;
  return { ...own, select, extendSelect: [] };
}

/** A migration is asked for, so it neither doubts a branch nor asks whether a test is for CUDA on purpose. */
const asFound: Judge = (_analysis, _rule, problem) => [problem];

/** Each pass of the fix loop has a new analysis, and many fixes may share one list of changes. */
function chooserFor(
  { only, spared = [], sparedWithNeeds = [] }: MigrationOptions,
  choose: (found: Found) => Fix | undefined,
  noteChanges: (scope: Scope, edits: readonly Edit[]) => void,
): (found: Found, analysis: Analysis) => Fix | undefined {
  const passes = rememberedWeakly((analysis: Analysis) => {
    const scope = only && new Scope(analysis, only);
    const kept = [new Scope(analysis, spared, false), new Scope(analysis, sparedWithNeeds)];
    const narrowed = rememberedWeakly((changes: readonly Change[]): readonly Change[] => {
      const own = scope && choose !== importFix ? changes.filter((each) => isWithin(scope, each)) : changes;
      const edits = own.filter(isEdit);
      if (edits.some((edit) => kept.some((each) => each.has(edit)))) return [];
      if (scope) noteChanges(scope, edits);
      return own;
    });
    return { scope, narrowed };
  });
  return (found, analysis) => {
    const { scope, narrowed } = passes(analysis);
    const fix = !scope || scope.has(found.problem) ? choose(found) : undefined;
    return fix && { ...fix, changes: () => narrowed(fix.changes()) };
  };
}

/** A fix may also add a line to the imports, or below a decorator. */
function isWithin(scope: Scope, change: Change): boolean {
  if (!isEdit(change)) return scope.has("releases" in change ? change.use : change.user);
  return scope.has(change) || (change.start === change.end && change.text.includes("\n"));
}

function unshared(file: SourceFile, settings: Settings, only: readonly string[], passes = 5): SourceFile {
  const edits = passes > 0 ? unsharingEdits(new Scope(analyze(file, settings), only)) : [];
  return edits.length > 0
    ? unshared({ ...file, text: applyEdits(file.text, edits) }, settings, only, passes - 1)
    : file;
}

/** The other tests that some edits would let run, or take to another device. */
function draggedBy(scope: Scope, edits: readonly Edit[]): FunctionDefinition[] {
  const { file } = scope;
  const guards = placesOf(scope.tests.flatMap((test) => needsIn(file).guardsOf(test)));
  const opened = guards.filter((place) => edits.some((edit) => edit.start <= place.end && place.start <= edit.end));
  // Where CUDA is a back end too, a test that stays behind its guard still needs its helpers on CUDA.
  const others = servesSeveralBackends(file) ? scope.othersNeeding(edits) : [];
  return [...scope.othersNeeding(opened), ...others.filter((test) => needsIn(file).guardsOf(test).length > 0)];
}

/** The fix loop over the rules that turn a CUDA test into an NPU one. Suppression comments and `ignore` hold. */
export function rewritten(file: SourceFile, own: Settings, options: MigrationOptions): Rewritten {
  const settings = settingsFor(own, options);
  const { only, strategy } = options;
  const dragged = new Set<string>();
  const noteChanges = (scope: Scope, edits: readonly Edit[]): void => {
    for (const test of draggedBy(scope, edits)) dragged.add(idOf(test));
  };
  const fixed = (from: SourceFile, choose: (found: Found) => Fix | undefined): SourceFile => {
    const { text } = fixRepeatedly(from, settings, chooserFor(options, choose, noteChanges), asFound);
    return text === from.text ? from : { ...file, text };
  };
  // The import goes in first, or moves up, so that only what it leaves wrong is rewritten.
  const needsImport = strategy === "transfer" || analyze(file, settings).flow.process.transfer;
  const imported = needsImport ? fixed(file, importFix) : file;
  const start = only ? unshared(imported, settings, only) : imported;
  const { text } = fixed(start, rewriteFix);
  if (dragged.size > 0) return { text: file.text, reason: wouldDrag(dragged.size) };
  return { text: text === start.text ? imported.text : text };
}

function wouldDrag(count: number): Localized {
  return say(
    `Nothing was written: ${count === 1 ? "1 other test" : `${count} other tests`} would change too, through a guard or a helper that they share. To migrate them as well, choose their class or the whole file.`,
    `未写入任何内容：另有 ${count} 个测试共用同一守卫条件或辅助代码，也会随之改变。若要一并迁移，请选择它们所在的类或整个文件。`,
  );
}

/** What is left to do by hand in a migrated file. */
export function leftoversIn(file: SourceFile, own: Settings, options: MigrationOptions): Leftover[] {
  const settings = settingsFor(own, options);
  const analysis = analyze(file, settings);
  const rules = rulesFor(settings);
  const { found, failures, suppressions } = findProblems(analysis, rules, asFound);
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
  const scope = options.only && new Scope(analysis, options.only);
  return [...faults, ...unmoved, ...remains]
    .filter((leftover) => !scope || scope.has(leftover))
    .sort((a, b) => a.start - b.start);
}

const excuses = {
  named: namedForCpu,
  api: say("it calls an API that needs the CPU", "它调用了需要 CPU 的 API"),
  skipped: say("it is skipped on an NPU host", "它在 NPU 主机上会被跳过"),
};

/** The tests that no move is tried for. A verification lists them from what its runs saw. */
function passedOver(file: SourceFile, own: Settings, options: MigrationOptions): Leftover[] {
  const settings = settingsFor(own, options);
  if (!rulesFor(settings).includes(testStaysOnCpu)) return [];
  const analysis = analyze(file, settings);
  const suppressions = new Suppressions(analysis.module);
  const onCpu = new Map(allCpuTests(analysis).map(({ test, excuse }) => [test.node, excuse]));
  return [...groupedBy(analysis.flow.tests, ({ node }) => node)].flatMap(([node, runs]): Leftover[] => {
    const { name } = node;
    const excuse = runs.every(({ context }) => context.reach === "unreachable") ? "skipped" : onCpu.get(node);
    if (!excuse || suppressions.silences(testStaysOnCpu, name) || options.only?.includes(idOf(node)) === false)
      return [];
    return [
      { start: name.start, end: name.end, rule: testStaysOnCpu.name, reason: leftOnCpu(name.id, excuses[excuse]) },
    ];
  });
}

export function migrate(file: SourceFile, settings: Settings, options: MigrationOptions): Migration {
  const { text, reason } = rewritten(file, settings, options);
  const migrated = text === file.text ? file : { ...file, text };
  const leftovers = [...leftoversIn(migrated, settings, options), ...passedOver(migrated, settings, options)];
  return { text, reason, leftovers: leftovers.sort((a, b) => a.start - b.start) };
}
