import type { AnalyzedFile } from "../../analysis/file";
import type { ExecutionContext, Flow, Guard, Probe } from "../../analysis/flow";
import type { Node } from "../../syntax/ast";
import type { Change } from "../../syntax/changes";
import { byEnd, contains, type Span } from "../../text/edits";
import { groupedBy } from "../../text/grouping";
import type { Localized } from "../../text/localized";
import { Partition } from "../../text/partition";
import { remembered, rememberedWeakly } from "../../text/remembered";
import { blockerOf, type Family, sharedWith, versionReadsIn } from "./blockers";
import { conditionAround, unresolvedConditionOver } from "./conditions";
import { rewriteDeviceString } from "./in-calls";
import { replaceDecorator, rewriteProbe } from "./spelling";
import type { CudaUse } from "./use";
import { cudaUses, usesAt } from "./uses";

// What must change together. Guards are tied into a family by standing behind one another or by a probe, such as one
// flag. A family has the uses and strings that ran behind it. Families are tied into a component by a use that both
// run, as in a helper or a fixture. A component is rewritten whole, unless one of its families is blocked.

/** The changes that make a component's guards check for an NPU and migrate all behind them, or why it must stay. */
export type Opening = { readonly changes: readonly Change[] } | { readonly refusal: Localized };

class Graph {
  /** The guards whose own condition would go on to parse the CUDA version. They never open, and hold back no other. */
  private readonly kept: readonly Guard[];
  private readonly ties = new Partition<Node>();
  private readonly guardsByFamily: ReadonlyMap<Node, readonly Guard[]>;
  /** By the guard or the probe that they stand behind. A file may have thousands of each. */
  private readonly usesBehind: ReadonlyMap<Node, readonly { readonly use: CudaUse }[]>;
  private readonly dormant: readonly CudaUse[];
  private readonly openings = new Map<Family, Opening>();
  private readonly familyAt = remembered((key: Node) => this.gather(this.guardsByFamily.get(key) ?? []));
  private readonly blockerOf = remembered((family: Family) => ({ reason: blockerOf(this.file, family) }));

  constructor(private readonly file: AnalyzedFile) {
    const { guards } = file.flow;
    const reads = versionReadsIn(file.flow).filter(({ context }) => context.reach === "dormant");
    this.kept = guards.filter((guard) => reads.some(({ node }) => contains(guard.node, node)));
    for (const guard of guards) {
      const outer = this.kept.includes(guard) ? undefined : guard.context.guard;
      const probes = this.probesOf(guard).map((probe) => probe.reference?.node ?? probe.literals?.[0] ?? probe.node);
      this.ties.join(outer?.node ?? guard.node, guard.node, ...probes);
    }
    this.guardsByFamily = groupedBy(guards, ({ node }) => this.ties.find(node));
    const uses = cudaUses(file);
    this.dormant = uses.filter(({ context }) => context.reach === "dormant");
    const behind = uses.flatMap((use) => {
      const { guard } = use.context;
      return guard ? [guard, ...guard.probes].map(({ node }) => ({ node, use })) : [];
    });
    this.usesBehind = groupedBy(behind, ({ node }) => node);
  }

  open(guard: Guard): Opening {
    const first = this.familyOf(guard);
    const known = this.openings.get(first);
    if (known) return known;
    const component = new Set([first]);
    const places = new Set<number>();
    let refusal: Localized | undefined;
    for (const family of component) {
      for (const { start } of this.blockerOf(family).reason ? [] : family.faults) {
        for (const run of places.has(start) ? [] : usesAt(this.file, start)) {
          const other = run.context.guard && this.familyOf(run.context.guard);
          if (other && this.blockerOf(other).reason) refusal ??= sharedWith(run);
          else if (other?.isBehind(run) && run.context.reach !== "unreachable") component.add(other);
        }
        places.add(start);
      }
    }
    refusal = this.blockerOf(first).reason ?? refusal;
    const opening = refusal ? { refusal } : { changes: [...component].flatMap((family) => this.changesOf(family)) };
    for (const family of component) this.openings.set(family, opening);
    return opening;
  }

  /** A guard inside a decorator's own code is no event, and goes by its probe. */
  private familyOf(guard: Guard): Family {
    const keys = [guard.node, guard.probes[0]?.reference?.node].map((node) => node && this.ties.find(node));
    const key = keys.find((each) => each && this.guardsByFamily.has(each));
    return key ? this.familyAt(key) : this.alone(guard);
  }

  private readonly alone = remembered((guard: Guard) => this.gather([guard]));

  /** A decorator that is replaced leaves its probe, and the other tests that hang on it, as they are. */
  private probesOf(guard: Guard): readonly Probe[] {
    return replaceDecorator(this.file.module, guard) ? [] : guard.probes;
  }

  private gather(guards: readonly Guard[]): Family {
    const { file } = this;
    const probes = [
      ...new Map(guards.flatMap((guard) => this.probesOf(guard)).map((each) => [each.node, each])).values(),
    ];
    const nodes = new Set<Node>(guards.map(({ node }) => node));
    const probeNodes = new Set<Node>(probes.map(({ node }) => node));
    const staying = this.kept.filter(({ node }) => !nodes.has(node));
    // A probe that comes out true lets the rest of its condition run, be that a guard's or a flag's.
    const conditions = [...nodes, ...probes.map(({ node }) => conditionAround(node))];
    const isBehind = (use: Span & { readonly context: ExecutionContext }): boolean => {
      const { guard, reach } = use.context;
      if (staying.some(({ node }) => contains(node, use))) return false;
      if (guard && (nodes.has(guard.node) || guard.probes.some(({ node }) => probeNodes.has(node)))) return true;
      return reach === "dormant" && conditions.some((node) => contains(node, use));
    };
    const near = [...nodes, ...probeNodes].flatMap((node) => this.usesBehind.get(node) ?? []).map(({ use }) => use);
    const uses = [...new Set([...near, ...this.dormant])]
      .sort(byEnd)
      .filter((use) => isBehind(use) && follows(file, use));
    const faults = uses.filter((use) => use.isFault && contains(file.module, use) && use.rewrite());
    return { guards, probes, uses, faults, isBehind };
  }

  private changesOf({ guards, probes, uses }: Family): Change[] {
    const { file } = this;
    const { module } = file;
    const held = heldBy(file.flow);
    const places = new Map(uses.filter((use) => contains(module, use)).map((use) => [`${use.start} ${use.kind}`, use]));
    return [
      ...probes.flatMap((probe) => rewriteProbe(module, probe) ?? []),
      ...guards.flatMap((guard) => replaceDecorator(module, guard) ?? []),
      ...[...places.values()].flatMap((use) => use.rewrite() ?? []),
      ...guards
        .flatMap((guard) => (!guard.context.transfer && held.get(guard)) || [])
        .flatMap(({ literal }) => rewriteDeviceString(file, literal)),
    ];
  }
}

const heldBy = rememberedWeakly((flow: Flow) => groupedBy(flow.heldLiterals, ({ guard }) => guard));

/** Whether a use changes when its guard opens. */
function follows(file: AnalyzedFile, use: CudaUse): boolean {
  const { context, kind } = use;
  return (
    context.reach !== "unreachable" &&
    !context.isOffNpu &&
    !(context.transfer && use.isRedirected) &&
    (use.isFault || kind === "device" || kind === "test" || kind === "text") &&
    !unresolvedConditionOver(file, use, context)
  );
}

const graphs = new WeakMap<Flow, Graph>();

/** All the guards of one component get the same object. */
export function openGuard(file: AnalyzedFile, guard: Guard): Opening {
  const graph = graphs.get(file.flow) ?? new Graph(file);
  graphs.set(file.flow, graph);
  return graph.open(guard);
}
