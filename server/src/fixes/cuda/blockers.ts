import { flagOf } from "../../analysis/domain/flags";
import type { AnalyzedFile } from "../../analysis/file";
import type {
  Argument,
  CallEvent,
  ExecutionContext,
  Flow,
  Guard,
  Mention,
  Probe,
  ReferenceMention,
} from "../../analysis/flow";
import { mentionsNpu, namesCard } from "../../analysis/models/cuda/cards";
import { mayGuard } from "../../analysis/models/testing/decorators";
import { asksForArchitecture } from "../../analysis/queries/cuda-purpose";
import { isSilentWithoutCuda } from "../../facts/cuda-names";
import { architectureFlags } from "../../facts/idioms";
import { partsOfCuda } from "../../facts/test-framework";
import type { Expression, Node } from "../../syntax/ast";
import { callOf, descendants, lastName, nodeAt } from "../../syntax/walk";
import { lastPart } from "../../text/dotted";
import { contains, type Span } from "../../text/edits";
import { type Localized, say } from "../../text/localized";
import { remembered, rememberedWeakly } from "../../text/remembered";
import {
  conditionAround,
  conditionsOver,
  hasUnresolvedEnclosingCondition,
  isPartlyUnresolved,
  unresolvedConditionOver,
  waysInto,
} from "./conditions";
import { ownMoveRefusal } from "./own-moves";
import { rewriteProbe } from "./spelling";
import type { CudaUse } from "./use";
import { cudaUses, usesAt } from "./uses";

// Why code that has an NPU spelling must stay as it is.

/** Guards that open together, with all that ran behind them. */
export interface Family {
  readonly guards: readonly Guard[];
  readonly probes: readonly Probe[];
  readonly uses: readonly CudaUse[];
  /** The uses that would break a test, and that are rewritten. */
  readonly faults: readonly CudaUse[];
  isBehind(code: Span & { readonly context: ExecutionContext }): boolean;
}

export function blockerOf(file: AnalyzedFile, family: Family): Localized | undefined {
  return ownBlocker(file, family) ?? blockerBehind(file, family) ?? raisingBlocker(file, family);
}

function hasCasesForBoth({ parent }: Node): boolean {
  const decorators = parent?.kind === "function" ? parent.decorators : [];
  return decorators.some((each) => !mayGuard(each) && mentionsNpu([each]) && namesCard(each));
}

/** What the guards themselves give as a reason, whatever stands behind them. */
function ownBlocker(file: AnalyzedFile, { guards, probes }: Family): Localized | undefined {
  const { module, flow } = file;
  if (probes.some((probe) => !contains(module, probe.node) || !rewriteProbe(module, probe)))
    return say("Its guard takes its answer from another file.", "其守卫条件的结果来自另一个文件。");
  if (guards.some(({ node }) => isPartlyUnresolved(file, node)))
    return say(
      "Its guard also checks for a GPU in a way that npukit cannot follow.",
      "其守卫条件中还有 npukit 无法跟踪的 GPU 检测。",
    );
  if (guards.some(({ node }) => hasCasesForBoth(node)))
    return say(
      "The test has cases for CUDA too, so its guard should take either device.",
      "此测试也有 CUDA 用例，其守卫条件应同时接受两种设备。",
    );
  if (probes.some(({ node, about }) => about === "host" && flow.probesBesideNpu.has(node)))
    return say(
      "Its guard's condition also keeps a CUDA-only case from running on the NPU. Give this test a condition of its own.",
      "其守卫条件所用的检测还用于让 CUDA 自己的用例不在 NPU 上运行，因此此测试需要单独的条件。",
    );
  return undefined;
}

function isArchitectureFlag({ value }: ReferenceMention): boolean {
  return architectureFlags.has(value.path);
}

/** Such as `use_cuda=True`, for code that is not this file's. */
function cudaOptionsOf({ keywords, wasFollowed }: CallEvent): string[] {
  const isOn = ([name, { value }]: [string, Argument]): boolean =>
    /(^|_)cuda$/.test(name) && flagOf(value).actual === true;
  return keywords.size === 0 || wasFollowed ? [] : [...keywords].filter(isOn).map(([name]) => name);
}

function hasCudaOption(call: CallEvent): boolean {
  return cudaOptionsOf(call).length > 0;
}

function blockerBehind(file: AnalyzedFile, { guards, probes, uses, faults, isBehind }: Family): Localized | undefined {
  const { module, flow } = file;
  const ownMove = ownMoveRefusal(file, (context) => isBehind({ start: -1, end: -1, context }));
  if (ownMove) return ownMove;
  // The flag would stay false, and choose a path that the guard has always ruled out.
  const chooser = (guards.some(asksForArchitecture) ? flow.where("references", isArchitectureFlag) : []).find(
    ({ node, context }) =>
      isBehind({ start: node.start, end: node.end, context }) && !probes.some((each) => each.node === node),
  );
  if (chooser) {
    const name = lastPart(chooser.value.path);
    return say(`Behind its guard, ${name} also chooses what runs.`, `在其守卫条件之后，${name} 还决定了执行哪些代码。`);
  }
  const [option] = flow
    .where("calls", hasCudaOption)
    .filter(({ node: { start, end }, context }) => context.reach === "guarded" && isBehind({ start, end, context }))
    .flatMap(cudaOptionsOf);
  if (option) return say(`Behind its guard, ${option} asks for CUDA.`, `在其守卫条件之后，${option} 要求使用 CUDA。`);
  const foreign = uses.find((use) => !contains(module, use) && use.isFault && use.kind !== "test");
  if (foreign)
    return say(
      `Behind its guard, another file uses ${foreign.label}.`,
      `在其守卫条件之后，另一个文件用到了 ${foreign.label}。`,
    );
  const places = new Set(faults.map(({ start }) => start));
  const blocker = [...places].flatMap((start) => runsThatStayAt(file, start)).find((run) => !isBehind(run));
  return blocker && sharedWith(blocker);
}

/** `torch.version.cuda` is None on an NPU host, which can be tested and printed, but not parsed or ordered. */
function readsCudaVersion({ node }: Mention): boolean {
  if (node.kind !== "attribute" || node.name !== "cuda" || lastName(node.object) !== "version") return false;
  const { parent } = node;
  if (parent?.kind === "call") return /^(int|float|parse\w*|\w*[vV]ersion)$/.test(lastName(parent) ?? "");
  return isTakenApart(node);
}

function isTakenApart({ parent }: Node): boolean {
  if (parent?.kind === "comparison") return /[<>]/.test(parent.operators.join());
  return parent?.kind === "attribute" || parent?.kind === "subscript";
}

export function versionReadsIn(flow: Flow): Mention[] {
  return flow.where("mentions", readsCudaVersion);
}

/** It has no NPU spelling or, as with the capability, that gives None. */
function wouldRaise({ module }: AnalyzedFile, use: CudaUse): boolean {
  if (use.kind !== "api" || isSilentWithoutCuda(use.label)) return false;
  if (!contains(module, use) || !use.rewrite()) return true;
  const call = use.label.endsWith(".get_device_capability") ? callOf(nodeAt(module, use)) : undefined;
  return call !== undefined && use.context.root === undefined && isTakenApart(call);
}

function raising(label: string): Localized {
  return say(`If its guard checked for an NPU, ${label} would raise.`, `打开守卫条件后，${label} 会报错。`);
}

function raisingBlocker(file: AnalyzedFile, { uses, isBehind }: Family): Localized | undefined {
  const raisers = [
    ...versionReadsIn(file.flow)
      .map(({ node: { start, end }, context }) => ({ start, end, label: "torch.version.cuda", context }))
      .filter(isBehind),
    ...uses.filter((use) => (use.context.reach === "guarded" || !use.context.root) && wouldRaise(file, use)),
  ].filter(({ context }) => context.reach !== "unreachable" && context.tolerates.length === 0);
  // A guard over many tests is worth opening for those that can then run, unless the file would not even load.
  const doomed = new Set(raisers.map(({ context }) => context.root));
  const isDoomed = doomed.has(undefined) || uses.every(({ context }) => doomed.has(context.root));
  return raisers[0] && isDoomed ? raising(raisers[0].label) : undefined;
}

/** The uses that only a probe keeps from running, in the condition that it is part of. */
export function restOfCondition(file: AnalyzedFile, probe: CudaUse): CudaUse[] {
  const condition = contains(file.module, probe) && conditionAround(nodeAt(file.module, probe));
  return dormantUses(cudaUses(file)).filter((use) => condition && contains(condition, use));
}

const dormantUses = rememberedWeakly((uses: readonly CudaUse[]) =>
  uses.filter(({ context }) => context.reach === "dormant"),
);

/** Half of a condition never changes. */
export function conditionBlocker(file: AnalyzedFile, probe: CudaUse): Localized | undefined {
  const raiser = restOfCondition(file, probe).find((use) => wouldRaise(file, use));
  return raiser && raising(raiser.label);
}

function asksForPartOfCuda(condition: Expression): boolean {
  const isPart = (node: Node): boolean =>
    (node.kind === "name" || node.kind === "attribute") && partsOfCuda.test(lastName(node) ?? "");
  return !mentionsNpu([condition]) && descendants(condition).some(isPart);
}

/** Whether a run is for a test that no fix takes off CUDA. Behind a guard that a fix may open, that guard decides. */
function staysOnCuda(file: AnalyzedFile, run: CudaUse): boolean {
  const { module } = file;
  const { context, related } = run;
  const { root, reach, guard } = context;
  if (!root || contains(root, run) || !contains(module, root)) return false;
  if (context.isOffNpu) return true;
  if (guard) return hasUnresolvedEnclosingCondition(file, guard);
  // A condition in the shared code itself is the same for every test, so only the test's own count.
  const ways = [run, related]
    .flatMap((span) => (span && contains(module, span) ? [nodeAt(module, span)] : []))
    .flatMap((node) => [...(contains(root, node) ? [node] : []), ...waysInto(node, root)]);
  return reach === "unreachable"
    ? ways.flatMap(conditionsOver).some(asksForPartOfCuda)
    : ways.some((node) => unresolvedConditionOver(file, node, context));
}

const stayingByFlow = new WeakMap<Flow, (start: number) => readonly CudaUse[]>();

/** A helper or a constant serves several tests. These runs of it stay on CUDA, so a rewrite would break them there. */
export function runsThatStayAt(file: AnalyzedFile, start: number): readonly CudaUse[] {
  const at =
    stayingByFlow.get(file.flow) ??
    remembered((each: number) => usesAt(file, each).filter((run) => staysOnCuda(file, run)));
  stayingByFlow.set(file.flow, at);
  return at(start);
}

export function sharedWith({ context: { root } }: CudaUse): Localized {
  return say(
    `It shares CUDA code with ${root?.name.id ?? "the top level"}, which stays behind its guard.`,
    `它与${root ? ` ${root.name.id} ` : "顶层代码"}共用 CUDA 代码，而后者仍留在其守卫条件之后。`,
  );
}
