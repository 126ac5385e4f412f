import type { AnalyzedFile } from "../../analysis/file";
import type { CallEvent, ExecutionContext, Flow } from "../../analysis/flow";
import { gpuModelQuestion, needsRealGpu } from "../../facts/hosts";
import type { Module } from "../../syntax/ast";
import { type Change, isEdit } from "../../syntax/changes";
import { textOf } from "../../syntax/edits";
import { groupedBy } from "../../text/grouping";
import { Lines } from "../../text/lines";
import { type Localized, say } from "../../text/localized";
import { rememberedWeakly } from "../../text/remembered";
import type { Fix } from "../fix";
import { conditionBlocker, restOfCondition, runsThatStayAt, sharedWith } from "./blockers";
import { isPartlyUnresolved, unresolvedConditionOver } from "./conditions";
import { type Opening, openGuard } from "./graph";
import { testsOfString } from "./in-calls";
import { ownMoveRefusal } from "./own-moves";
import { npuPathOf } from "./spelling";
import type { CudaUse } from "./use";
import { cudaUses, isAvailabilityProbe, usesAt } from "./uses";

/** How the use reads once it is rewritten, or undefined if it cannot be. */
export function npuLabelOf({ kind, label }: CudaUse): string | undefined {
  if (kind === "api") return npuPathOf(label);
  if (label.endsWith("Backend.NCCL")) return '"hccl"';
  return label.replace(/cuda/gi, "npu").replace(/nccl/gi, "hccl");
}

/** One finding for each place, from all the times that it runs. */
export function byPlace(uses: readonly CudaUse[]): [CudaUse, ...CudaUse[]][] {
  return [...groupedBy(uses, ({ start }) => start).values()];
}

type Runs = readonly [CudaUse, ...CudaUse[]];

/** A string that a guard holds back elsewhere changes with that guard too. */
function contextsOf(file: AnalyzedFile, runs: Runs): ExecutionContext[] {
  const [{ kind, start }] = runs;
  return (kind === "device" ? usesAt(file, start) : runs).map(({ context }) => context);
}

function openingsOf(file: AnalyzedFile, contexts: readonly ExecutionContext[]): Opening[] {
  const guards = new Set(contexts.flatMap(({ guard, reach }) => (guard && reach !== "unreachable" ? [guard] : [])));
  return [...new Set([...guards].map((guard) => openGuard(file, guard)))];
}

const linesOf = rememberedWeakly(({ text }: Module) => new Lines(text));

/** Why a use that has an NPU spelling is not rewritten along with the rest of its file. */
export function reasonToLeave(file: AnalyzedFile, runs: Runs): Localized | undefined {
  const [use] = runs;
  const contexts = contextsOf(file, runs);
  for (const opening of openingsOf(file, contexts)) if ("refusal" in opening) return opening.refusal;
  if (use.kind === "device" ? contexts.some((each) => each.hasNpuTwin) : contexts.every((each) => each.hasNpuTwin))
    return say("The NPU has a case of its own beside it.", "旁边已有 NPU 自己的用例。");
  for (const { context, related } of runs) {
    const condition = [use, related].map((span) => span && unresolvedConditionOver(file, span, context)).find(Boolean);
    if (!condition) continue;
    const { line } = linesOf(file.module).positionAt(condition.start);
    return say(
      `The condition on line ${line + 1} checks for a GPU, and must change with it.`,
      `第 ${line + 1} 行的条件检测的是 GPU，必须与它一起修改。`,
    );
  }
  const refusal =
    ownMoveRefusal(file, (other) => contexts.some(({ root }) => root === other.root)) ??
    (isAvailabilityProbe(use) ? conditionBlocker(file, use) : undefined);
  if (refusal) return refusal;
  const [blocker] = runsThatStayAt(file, use.start);
  if (blocker) return sharedWith(blocker);
  return testsOfString(file, use.start).some(({ probe }) => isPartlyUnresolved(file, probe.node))
    ? say("It must keep matching a CUDA string that stays.", "它必须与另一个保持不变的 CUDA 字符串一致。")
    : undefined;
}

function isBehindUnknownSkip({ context }: CallEvent): boolean {
  return context.mayBeSkipped;
}

const rootsThatMaySkip = rememberedWeakly(
  (flow: Flow) => new Set(flow.where("calls", isBehindUnknownSkip).map(({ context }) => context.root)),
);

/** The rest of its test stays as it is, or hands its tensors to what only a real GPU has. */
function mayNeedGpu({ module, flow }: AnalyzedFile, { root }: ExecutionContext): boolean {
  return root !== undefined && (rootsThatMaySkip(flow).has(root) || needsRealGpu.test(textOf(module, root)));
}

/** The fix that rewrites a use, with every guard that it stands behind. */
export function rewriteFix(file: AnalyzedFile, runs: Runs): Fix[] {
  const [use] = runs;
  const npuLabel = npuLabelOf(use);
  const contexts = contextsOf(file, runs);
  const openings = openingsOf(file, contexts);
  if (!npuLabel || openings.some((opening) => "refusal" in opening)) return [];
  // A probe opens whatever hangs on it, and the NPU's capability is None unless a variable sets it.
  const isProbe = isAvailabilityProbe(use) || gpuModelQuestion.test(use.label);
  const title: Localized =
    openings.length > 0
      ? say(`Use ${npuLabel}, and make its guard check for an NPU`, `改用 ${npuLabel}，并让其守卫条件检测 NPU`)
      : say(`Use ${npuLabel}`, `改用 ${npuLabel}`);
  const dependents = isProbe ? restOfCondition(file, use) : dependentEditsOf(file, runs);
  const changes: Fix["changes"] = () =>
    together(
      [use, ...dependents].flatMap((each) => each.rewrite() ?? []),
      openings.flatMap((opening) => ("changes" in opening ? [opening.changes] : [])),
    );
  if (reasonToLeave(file, runs)) return [{ title, safe: false, changes }];
  const isSure = !isProbe && !runs.every(({ isGuess }) => isGuess) && !dependents.some(({ isGuess }) => isGuess);
  const safe = openings.length === 0 && isSure && !contexts.some((each) => each.hasNpuTwin || mayNeedGpu(file, each));
  return [{ title, safe, role: "rewrite", changes }];
}

const startsOf = rememberedWeakly(
  (changes: readonly Change[]) => new Set(changes.filter(isEdit).map(({ start }) => start)),
);

/** A component may have thousands of uses. Where it has a use's changes already, their fixes share its one list. */
function together(own: readonly Change[], components: readonly (readonly Change[])[]): readonly Change[] {
  const [only, ...more] = components;
  const isCovered = only && more.length === 0 && own.filter(isEdit).every(({ start }) => startsOf(only).has(start));
  return isCovered ? only : [...own, ...components.flat()];
}

const liveTexts = rememberedWeakly((uses: readonly CudaUse[]) =>
  groupedBy(
    uses.filter(({ kind, context }) => kind === "text" && context.reach === "live"),
    ({ context }) => context.root,
  ),
);

/** What the same test hands on or expects to see printed, which changes with the device of its tensors. */
function dependentEditsOf(file: AnalyzedFile, runs: Runs): CudaUse[] {
  const roots = new Set(
    runs.flatMap(({ kind, context }) => (kind === "move" || kind === "device" ? [context.root] : [])),
  );
  return [...roots]
    .flatMap((root) => liveTexts(cudaUses(file)).get(root) ?? [])
    .filter((use) => !unresolvedConditionOver(file, use, use.context));
}
