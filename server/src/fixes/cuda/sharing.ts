import type { AnalyzedFile } from "../../analysis/file";
import type { Flow } from "../../analysis/flow";
import { mentionsNpu } from "../../analysis/models/cuda/cards";
import { partsOfCuda } from "../../facts/test-framework";
import type { Expression, Node } from "../../syntax/ast";
import { descendants, lastName, nodeAt } from "../../syntax/walk";
import { contains } from "../../text/edits";
import { type Localized, say } from "../../text/localized";
import { rememberedWeakly } from "../../text/remembered";
import { conditionsOver, hasUnresolvedEnclosingCondition, unresolvedConditionOver, waysInto } from "./conditions";
import type { CudaUse } from "./use";
import { usesAt } from "./uses";

// A helper or a constant serves several tests. If one of them stays on CUDA, a rewrite would break it there.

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

const blockersByStart = rememberedWeakly((_: Flow) => new Map<number, readonly CudaUse[]>());

/** Other tests' runs of the same code, for whose sake it must stay as it is. */
export function blockingCallersOf(file: AnalyzedFile, { start }: CudaUse): readonly CudaUse[] {
  const known = blockersByStart(file.flow);
  const blockers = known.get(start) ?? usesAt(file, start).filter((run) => staysOnCuda(file, run));
  known.set(start, blockers);
  return blockers;
}

export function sharedWith({ context: { root } }: CudaUse): Localized {
  return say(
    `It shares CUDA code with ${root?.name.id ?? "the top level"}, which stays behind its guard.`,
    `它与${root ? ` ${root.name.id} ` : "顶层代码"}共用 CUDA 代码，而后者仍留在其守卫条件之后。`,
  );
}
