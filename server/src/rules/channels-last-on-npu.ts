import { pathOf, placeOf, tensorOf } from "../analysis/domain/values";
import { type Argument, type CallEvent, isMocked, wouldFail } from "../analysis/flow";
import { placedHere } from "../fixes/placements";
import { namesBoundBy } from "../semantic/scopes";
import type { Node } from "../syntax/ast";
import { descendants, enclosing, lastName } from "../syntax/walk";
import { say } from "../text/localized";
import { rememberedWeakly } from "../text/remembered";
import type { Problem, Rule } from "./rule";

function asksForChannelsLast({ path = "", keywords, receiver, result, context }: CallEvent): boolean {
  return (
    /^torch\.channels_last(_3d)?$/.test(pathOf(keywords.get("memory_format")?.value) ?? "") &&
    /^torch\.Tensor\.(to|npu|cuda|contiguous)$/.test(path) &&
    (placeOf(receiver?.value) === "npu" || placeOf(result) === "npu") &&
    wouldFail(context, "RuntimeError") &&
    !isMocked(context, path)
  );
}

const assignmentsIn = rememberedWeakly((scope: Node) =>
  descendants(scope, ({ kind }) => kind !== "function").filter((node) => node.kind === "assignment"),
);

/** An expression's nodes, with those of the earlier assignments to its names in the same function. */
function historyOf(expression: Node): Node[] {
  const scope = enclosing(expression, "function") ?? enclosing(expression, "module") ?? expression;
  const assignments = new Set(assignmentsIn(scope).filter(({ end }) => end <= expression.start));
  const nodes = descendants(expression);
  for (const node of nodes) {
    if (node.kind !== "name") continue;
    for (const each of assignments) {
      if (!each.targets.flatMap(namesBoundBy).includes(node.id)) continue;
      assignments.delete(each);
      nodes.push(...descendants(each.value));
    }
  }
  return nodes;
}

/** With one channel, or one pixel, the two layouts are the same. */
function isShapeOfBothLayouts(node: Node): boolean {
  const sizes = node.kind === "call" ? node.args : node.kind === "collection" ? node.items : [];
  const [, channels, ...pixels] = sizes.map((size) => size.kind === "constant" && size.value === 1);
  return pixels.length >= 2 && (channels === true || pixels.every(Boolean));
}

/** Both methods give back a tensor that is laid out so already. */
function mayHaveLayout({ node, value }: Argument, method: string | undefined): boolean {
  const by = tensorOf(value)?.at?.by;
  const reorders = (each: Node): boolean =>
    (each.kind === "keyword" && each.name === "memory_format") ||
    (each.kind === "call" &&
      /^(permute|movedim|moveaxis|transpose|swap\w+|\w+_(strided|permuted))_?$/.test(lastName(each) ?? ""));
  return [node, ...(by?.kind === "call" && by.start !== node.start ? [by] : [])]
    .flatMap(historyOf)
    .some((each) => reorders(each) || (method === "contiguous" && isShapeOfBothLayouts(each)));
}

const message = say(
  "torch_npu does not convert a tensor to channels_last, so this raises RuntimeError. Convert it on the CPU, or leave the format out.",
  "torch_npu 不支持把张量转换为 channels_last，这里会抛出 RuntimeError。请在 CPU 上转换，或去掉该格式。",
);

export const channelsLastOnNpu: Rule = {
  name: "channels-last-on-npu",
  severity: "error",
  summary: say("A tensor on the NPU is converted to channels_last.", "把 NPU 上的张量转换为 channels_last。"),
  check: ({ flow }): Problem[] =>
    flow.where("calls", asksForChannelsLast).flatMap(({ node, receiver, method, keywords, context }) => {
      const at = tensorOf(receiver?.value)?.at;
      if (!receiver || (at?.place === "npu" && mayHaveLayout(receiver, method))) return [];
      const { start, end } = keywords.get("memory_format")?.node ?? node;
      const related = at?.place === "npu" ? placedHere(at, node) : [];
      return [{ start, end, message, related, contexts: [context] }];
    }),
};
