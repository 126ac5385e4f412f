import type { AnalyzedFile } from "../../analysis/file";
import type { ExecutionContext, Flow, Guard, HeldLiteral, Mention, Probe, ReferenceMention } from "../../analysis/flow";
import { mentionsNpu, namesCard } from "../../analysis/models/cuda/cards";
import { mayGuard } from "../../analysis/models/testing/decorators";
import { isSilentWithoutCuda } from "../../facts/cuda-names";
import { architectureFlags } from "../../facts/test-framework";
import type { FunctionDefinition, Node } from "../../syntax/ast";
import type { Change } from "../../syntax/changes";
import { lastName } from "../../syntax/walk";
import { byEnd, contains, type Span } from "../../text/edits";
import { groupedBy } from "../../text/grouping";
import { type Localized, say } from "../../text/localized";
import { remembered } from "../../text/remembered";
import { isPartlyUnresolved, unresolvedConditionOver } from "./conditions";
import { rewriteDeviceString } from "./in-calls";
import { ownMoveRefusal } from "./own-moves";
import { blockingCallersOf, sharedWith } from "./sharing";
import { replaceDecorator, rewriteProbe } from "./spelling";
import type { CudaUse } from "./use";
import { cudaUses, usesAt } from "./uses";

/** The changes that make a guard check for an NPU, or why it must stay as it is. */
export type Opening = { readonly changes: Change[] } | { readonly refusal: Localized };

/** An opening with the places of the uses that it rewrites, before other guards over those have had their say. */
type Draft = Extract<Opening, { refusal: Localized }> | { readonly changes: Change[]; readonly places: Set<number> };

/** `torch.version.cuda` is None on an NPU host, which can be tested and printed, but not parsed or ordered. */
function readsCudaVersion({ node }: Mention): boolean {
  if (node.kind !== "attribute" || node.name !== "cuda" || lastName(node.object) !== "version") return false;
  const { parent } = node;
  if (parent?.kind === "comparison") return /[<>]/.test(parent.operators.join());
  if (parent?.kind === "call") return /^(int|float|parse\w*|\w*[vV]ersion)$/.test(lastName(parent) ?? "");
  return parent?.kind === "attribute" || parent?.kind === "subscript";
}

function isArchitectureFlag({ value }: ReferenceMention): boolean {
  return architectureFlags.has(value.path);
}

function hasCasesForBoth({ decorators }: FunctionDefinition): boolean {
  return decorators.some((each) => !mayGuard(each) && mentionsNpu([each]) && namesCard(each));
}

/** What the guards themselves, whatever stands behind them, give as a reason to leave them. */
function reasonToStay(file: AnalyzedFile, family: readonly Guard[], probes: ReadonlySet<Probe>): Localized | undefined {
  if (family.some(({ node }) => isPartlyUnresolved(file, node)))
    return say(
      "Its guard also checks for a GPU in a way that npukit cannot follow.",
      "其守卫条件中还有 npukit 无法跟踪的 GPU 检测。",
    );
  if (family.some(({ node }) => node.parent?.kind === "function" && hasCasesForBoth(node.parent)))
    return say(
      "The test has cases for CUDA too, so its guard should take either device.",
      "此测试也有 CUDA 用例，其守卫条件应同时接受两种设备。",
    );
  if ([...probes].some(({ node, about }) => about === "host" && file.flow.probesBesideNpu.has(node)))
    return say(
      "What its guard asks also keeps CUDA's own case off the NPU, so this test needs a condition of its own.",
      "其守卫条件所用的检测还用于让 CUDA 自己的用例不在 NPU 上运行，因此此测试需要单独的条件。",
    );
  return undefined;
}

/**
 * Guards open together when one stands behind another, or when they share a probe, such as one flag. One that parses
 * the CUDA version can never open, so it does not hold back the guard around it.
 */
function familiesOf(
  guards: readonly Guard[],
  kept: readonly Guard[],
  probesOf: (guard: Guard) => readonly Probe[],
): Map<unknown, Guard[]> {
  const families = new Map<unknown, Guard[]>();
  const outermost = (guard: Guard): Guard =>
    guard.context.guard && !kept.includes(guard) ? outermost(guard.context.guard) : guard;
  for (const guard of guards) {
    const keys = [
      guard.node,
      outermost(guard).node,
      ...probesOf(guard).map((probe) => probe.reference?.node ?? probe.literals?.[0] ?? probe.node),
    ];
    const [family = [], ...others] = new Set(keys.map((key) => families.get(key)).filter((each) => each !== undefined));
    family.push(guard, ...others.flat());
    for (const [key, members] of others.length > 0 ? families : [])
      if (others.includes(members)) families.set(key, family);
    for (const key of keys) families.set(key, family);
  }
  return families;
}

/** Works out, once for each family of guards, the changes that open it and migrate all that stands behind it. */
class GuardOpener {
  /** The guards whose own condition would go on to parse the CUDA version. */
  private readonly kept: readonly Guard[];
  private readonly families: Map<unknown, Guard[]>;
  private readonly versionReads: readonly Mention[];
  /** A file may have hundreds of guards, so each looks only at the uses behind it, and at the dormant ones. */
  private readonly usesBehind = new Map<unknown, CudaUse[]>();
  private readonly heldLiterals: ReadonlyMap<Guard, readonly HeldLiteral[]>;
  private readonly draftOf = remembered((family: Guard[]) => this.open(family));
  private readonly opened = new Map<Guard[], Opening>();

  constructor(private readonly file: AnalyzedFile) {
    const { flow } = file;
    this.versionReads = flow.where("mentions", readsCudaVersion);
    this.heldLiterals = groupedBy(flow.heldLiterals, ({ guard }) => guard);
    for (const use of cudaUses(file)) {
      const { guard, reach } = use.context;
      for (const key of [reach, guard?.node, ...(guard?.probes ?? []).map(({ node }) => node)])
        this.usesBehind.get(key)?.push(use) ?? this.usesBehind.set(key, [use]);
    }
    const dormant = this.versionReads.filter(({ context }) => context.reach === "dormant");
    this.kept = flow.guards.filter((guard) => dormant.some(({ node }) => contains(guard.node, node)));
    this.families = familiesOf(flow.guards, this.kept, (guard) => this.probesToRewrite(guard));
  }

  changesFor(guard: Guard): Opening {
    const family = this.familyOf(guard);
    return this.opened.get(family) ?? this.openLinked(family);
  }

  private familyOf(guard: Guard): Guard[] {
    const family = this.families.get(guard.node) ?? this.families.get(guard.probes[0]?.reference?.node) ?? [guard];
    this.families.set(guard.node, family);
    return family;
  }

  /** Families that share a helper, directly or through others, all stay as they are if one of them does. */
  private openLinked(first: Guard[]): Opening {
    const linked = new Set([first]);
    const places = new Set<number>();
    let refusal: Localized | undefined;
    for (const family of linked) {
      const draft = this.draftOf(family);
      for (const place of "places" in draft ? draft.places : []) {
        for (const run of places.has(place) ? [] : usesAt(this.file, place)) {
          if (!run.context.guard) continue;
          const other = this.familyOf(run.context.guard);
          const theirs = this.draftOf(other);
          if ("refusal" in theirs) refusal ??= sharedWith(run);
          else if (theirs.places.has(place)) linked.add(other);
        }
        places.add(place);
      }
    }
    const outcomeOf = (family: Guard[]): Opening => (refusal ? { refusal } : this.draftOf(family));
    for (const family of linked) this.opened.set(family, outcomeOf(family));
    return outcomeOf(first);
  }

  /** A decorator that is replaced leaves its probe, and the other tests that hang on it, as they are. */
  private probesToRewrite(guard: Guard): readonly Probe[] {
    return replaceDecorator(this.file.module, guard) ? [] : guard.probes;
  }

  private open(family: readonly Guard[]): Draft {
    const { file } = this;
    const nodes = new Set(family.map((guard) => guard.node));
    const probes = new Set(family.flatMap((guard) => this.probesToRewrite(guard)));
    const probeNodes = new Set<Node>([...probes].map((probe) => probe.node));
    const staying = this.kept.filter((guard) => !nodes.has(guard.node));
    const isBehind = (use: Span & { context: ExecutionContext }): boolean => {
      const { guard, reach } = use.context;
      if (staying.some(({ node }) => contains(node, use))) return false;
      if (guard && (nodes.has(guard.node) || guard.probes.some((probe) => probeNodes.has(probe.node)))) return true;
      return reach === "dormant" && family.some(({ node }) => contains(node, use));
    };
    const candidates = new Set([...nodes, ...probeNodes, "dormant"].flatMap((key) => this.usesBehind.get(key) ?? []));
    const uses = [...candidates]
      .sort(byEnd)
      .filter(
        (use) =>
          use.context.reach !== "unreachable" &&
          isBehind(use) &&
          !(use.context.transfer && use.isRedirected) &&
          (use.isFault || use.kind === "device" || use.kind === "test" || use.kind === "text") &&
          !use.context.isOffNpu &&
          !unresolvedConditionOver(file, use, use.context),
      );
    const literals = family.flatMap((guard) => (!guard.context.transfer && this.heldLiterals.get(guard)) || []);
    const opened = [...probes].map((probe) => contains(file.module, probe.node) && rewriteProbe(file.module, probe));
    if (opened.some((changes) => !changes))
      return { refusal: say("Its guard takes its answer from another file.", "其守卫条件的结果来自另一个文件。") };
    const refusal =
      reasonToStay(file, family, probes) ??
      ownMoveRefusal(file, ({ guard }) => guard !== undefined && nodes.has(guard.node));
    if (refusal) return { refusal };
    // The flag would stay false, and choose a path that the guard has always ruled out.
    const chooser = [...probes].some(({ reference }) => architectureFlags.has(reference?.path ?? ""))
      ? file.flow
          .where("references", isArchitectureFlag)
          .find(({ node, context }) => !probeNodes.has(node) && isBehind({ start: node.start, end: node.end, context }))
      : undefined;
    if (chooser) {
      const name = chooser.value.path.split(".").at(-1);
      return {
        refusal: say(
          `Behind its guard, ${name} also chooses what runs.`,
          `在其守卫条件之后，${name} 还决定了执行哪些代码。`,
        ),
      };
    }
    const foreign = uses.find((use) => !contains(file.module, use) && use.isFault && use.kind !== "test");
    if (foreign)
      return {
        refusal: say(
          `Behind its guard, another file uses ${foreign.label}.`,
          `在其守卫条件之后，另一个文件用到了 ${foreign.label}。`,
        ),
      };
    const rewrites = new Map(uses.map((use) => [use, contains(file.module, use) && use.rewrite()]));
    const faults = uses.filter((use) => use.isFault && rewrites.get(use));
    const blocker = faults.flatMap((use) => blockingCallersOf(file, use)).find((run) => !isBehind(run));
    if (blocker) return { refusal: sharedWith(blocker) };
    const raising = [
      ...this.versionReads
        .map(({ node, context }) => ({ start: node.start, end: node.end, label: "torch.version.cuda", context }))
        .filter(isBehind),
      ...uses.filter(
        (use) =>
          use.kind === "api" &&
          use.context.reach === "guarded" &&
          !isSilentWithoutCuda(use.label) &&
          !rewrites.get(use),
      ),
    ].filter(({ context }) => context.reach !== "unreachable" && context.tolerates.length === 0);
    // A guard over many tests is worth opening for those that can then run, unless the file would not even load.
    const doomed = new Set(raising.map(({ context }) => context.root));
    const isDoomed = doomed.has(undefined) || uses.every(({ context }) => doomed.has(context.root));
    if (raising[0] && isDoomed) {
      const { label } = raising[0];
      return { refusal: say(`With the guard open, ${label} would raise.`, `打开守卫条件后，${label} 会报错。`) };
    }
    const changes = [
      ...opened.flatMap((each) => each || []),
      ...family.flatMap((guard) => replaceDecorator(file.module, guard) ?? []),
      ...[...rewrites.values()].flatMap((each) => each || []),
      ...literals.flatMap(({ literal }) => rewriteDeviceString(file, literal)),
    ];
    return { changes, places: new Set(faults.map(({ start }) => start)) };
  }
}

const openers = new WeakMap<Flow, GuardOpener>();

/** A guard and its body change together. */
export function openGuard(file: AnalyzedFile, guard: Guard): Opening {
  const opener = openers.get(file.flow) ?? new GuardOpener(file);
  openers.set(file.flow, opener);
  return opener.changesFor(guard);
}
