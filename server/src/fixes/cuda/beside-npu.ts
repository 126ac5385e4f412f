import { isForcedByCuda } from "../../analysis/domain/flags";
import type { AnalyzedFile } from "../../analysis/file";
import type { Flow } from "../../analysis/flow";
import { hasNpuNamesake, isFlagBesideNpu, mentionsNpu, namesCard } from "../../analysis/models/cuda/cards";
import { givingUp } from "../../analysis/models/cuda/guards";
import { mayGuard } from "../../analysis/models/testing/decorators";
import type { Node } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { enclosing, lastName } from "../../syntax/walk";
import { rememberedWeakly } from "../../text/remembered";

function hasNpuParameter(node: Node): boolean {
  const test = enclosing(node, "function");
  const decorators = [...(test?.decorators ?? []), ...(enclosing(node, "class")?.decorators ?? [])];
  return mentionsNpu(decorators.filter((each) => !mayGuard(each)));
}

/** The code that conditions leave to other devices, and the conditions that take the NPU as well. */
const sharesOfOthers = rememberedWeakly(
  (flow: Flow) =>
    new Set(
      flow.conditions.flatMap(({ node, value, ifTrue, ifFalse, otherSide }): readonly Node[] => {
        const probes = value.probes.map((probe) => probe.node);
        if (otherSide !== undefined) return [node, ...probes, ...(otherSide ? ifTrue : ifFalse)];
        // `cuda or npu` takes either device, and `cuda and npu` needs both.
        return value.asksForNpu && !isForcedByCuda(value) ? [node] : [];
      }),
    ),
);

/** Whether a node is CUDA's own share of code in which the NPU has a branch, a parameter or a twin of its own. */
export function isBesideNpu(file: AnalyzedFile, node: Node): boolean {
  if (isFlagBesideNpu(node)) return true;
  for (let inner = node, outer = node.parent; outer; inner = outer, outer = outer.parent) {
    if (sharesOfOthers(file.flow).has(inner)) return true;
    switch (outer.kind) {
      case "arm":
        if (outer.test && namesCard(outer.test) && !givingUp(outer.body) && hasNpuParameter(outer)) return true;
        break;
      case "collection":
      case "dictionary": {
        const items: readonly Node[] = outer.kind === "collection" ? outer.items : outer.entries;
        const isNpuCase = inner.kind === "call" && lastName(inner) === "param" && mentionsNpu(inner.args);
        if (isNpuCase) return false;
        // In a long list of expected failures, only an entry's own twin speaks for it.
        const isCase = inner.kind !== "call" || /^(param|subtest|device)$/.test(lastName(inner) ?? "");
        const twin = textOf(file.module, inner).replace(/\bcuda\b/g, "npu");
        const others = items.filter((each) => each !== inner && (isCase || textOf(file.module, each) === twin));
        if (mentionsNpu(others)) return true;
        break;
      }
      case "function":
      case "class":
        if (hasNpuNamesake(outer)) return true;
    }
  }
  return false;
}
