import type { AnalyzedFile } from "../../analysis/file";
import type { ExecutionContext, Flow, Guard } from "../../analysis/flow";
import type { Change } from "../../syntax/changes";
import { contains } from "../../text/edits";
import { rewriteDeviceString } from "./in-calls";
import { rewriteProbe } from "./spelling";
import type { CudaUse } from "./use";
import { cudaUses } from "./uses";

function outermost(guard: Guard): Guard {
  return guard.context.guard ? outermost(guard.context.guard) : guard;
}

/** Guards open together when one stands behind another, or when they share a probe, such as one flag. */
function familiesOf(guards: readonly Guard[]): Map<unknown, Guard[]> {
  const families = new Map<unknown, Guard[]>();
  for (const guard of guards) {
    const keys = [
      guard.node,
      outermost(guard).node,
      ...guard.probes.map((probe) => probe.reference?.node ?? probe.literals?.[0] ?? probe.node),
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
  private readonly families: Map<unknown, Guard[]>;
  private readonly opened = new Map<Guard[], Change[]>();

  constructor(private readonly file: AnalyzedFile) {
    this.families = familiesOf(file.flow.guards);
  }

  changesFor(guard: Guard): Change[] {
    const family = this.families.get(guard.node) ?? this.families.get(guard.probes[0]?.reference?.node) ?? [guard];
    let changes = this.opened.get(family);
    if (!changes) {
      changes = this.open(family);
      this.opened.set(family, changes);
    }
    return changes;
  }

  private open(family: readonly Guard[]): Change[] {
    const { file } = this;
    const nodes = new Set(family.map((guard) => guard.node));
    const probes = new Set(family.flatMap((guard) => guard.probes));
    const probeNodes = new Set([...probes].map((probe) => probe.node));
    const isBehind = ({ guard }: ExecutionContext): boolean =>
      guard !== undefined && (nodes.has(guard.node) || guard.probes.some((probe) => probeNodes.has(probe.node)));
    const isInCondition = (use: CudaUse): boolean =>
      use.context.reach === "dormant" && family.some((guard) => contains(guard.node, use));
    const uses = cudaUses(file).filter(
      (use) =>
        use.context.reach !== "unreachable" &&
        (isBehind(use.context) || isInCondition(use)) &&
        !(use.context.transfer && use.isRedirected) &&
        (use.isFault || use.kind === "device" || use.kind === "test"),
    );
    const literals = file.flow.heldLiterals.flatMap(({ guard, literal }) =>
      family.includes(guard) && !guard.context.transfer ? [literal] : [],
    );
    return [
      ...[...probes].flatMap((probe) => rewriteProbe(file.module, probe) ?? []),
      ...uses.flatMap((use) => use.rewrite() ?? []),
      ...literals.flatMap((literal) => rewriteDeviceString(file, literal)),
    ];
  }
}

const openers = new WeakMap<Flow, GuardOpener>();

/** A guard and its body change together. */
export function openGuard(file: AnalyzedFile, guard: Guard): Change[] {
  const opener = openers.get(file.flow) ?? new GuardOpener(file);
  openers.set(file.flow, opener);
  return opener.changesFor(guard);
}
