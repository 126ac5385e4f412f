import { isDtype } from "../analysis/domain/devices";
import { contentsOf, type Placement, tensorOf, type Value } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import {
  type Argument,
  allArguments,
  argumentAt,
  type CallEvent,
  type Flow,
  tolerates,
  wouldFail,
} from "../analysis/flow";
import { factories, packedSequence } from "../facts/operations";
import type { Fix } from "../fixes/fix";
import { moveSpan, npuPlacementOf, passCpuCopy } from "../fixes/placements";
import type { Call, Expression, Module, Node } from "../syntax/ast";
import {
  addKeyword,
  dropMethodCall,
  hasComment,
  quoteAt,
  removeArgument,
  removeStatement,
  textOf,
} from "../syntax/edits";
import { lastName } from "../syntax/walk";
import type { Edit } from "../text/edits";
import { groupedBy } from "../text/grouping";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

/** The argument that becomes a PackedSequence's `batch_sizes`. */
export function batchSizesOf(call: CallEvent): Argument | undefined {
  if (call.method === "_replace") {
    const isOtherRecord = call.receiver?.value.kind === "instance";
    return isOtherRecord ? undefined : call.keywords.get("batch_sizes");
  }
  if (call.path !== packedSequence && call.path !== `${packedSequence}._make`) return undefined;
  const [fields] = call.args;
  const value = fields?.value.kind === "sequence" && fields.value.isWhole ? fields.value.items[1] : undefined;
  if (!fields || !value) return argumentAt(call, 1, "batch_sizes");
  const item =
    fields.node.kind === "collection" && !fields.node.items.some(({ kind }) => kind === "starred")
      ? fields.node.items[1]
      : undefined;
  return { node: item ?? fields.node, value, isUnpacked: !item };
}

function takesBatchSizes(call: CallEvent): boolean {
  return batchSizesOf(call) !== undefined;
}

function comesFrom(value: Value | undefined, move: Node): boolean {
  return (
    value !== undefined &&
    contentsOf(value).some((each) => each.kind === "tensor" && each.at?.by === move && each.at.place === "npu")
  );
}

/** Whether anything but a PackedSequence takes the moved value. Calls that merely pass it on or read it do not. */
function isUsedElsewhere(flow: Flow, move: Node, countsReads: boolean): boolean {
  const takes = (call: CallEvent): boolean => {
    if (call.wasFollowed || call.path === "builtins.print") return false;
    const sink = batchSizesOf(call);
    const others = allArguments(call).flatMap(({ node, value }) => {
      if (value === sink?.value && node === sink.node) return [];
      return sink && value.kind === "sequence" && value.items[1] === sink.value ? value.items.toSpliced(1, 1) : [value];
    });
    if (others.some((value) => comesFrom(value, move))) return true;
    if (!comesFrom(call.receiver?.value, move)) return false;
    const isAlone = others.every((value) => value.kind === "scalar" || isDtype(value));
    const isRead = /^(cpu|tolist|item|size|dim|numel)$/.test(call.method ?? "");
    return isRead ? countsReads : !(isAlone && comesFrom(call.result, move));
  };
  return (
    flow.calls.some(takes) ||
    flow.operations.some(({ left, right }) => comesFrom(left.value, move) || comesFrom(right.value, move)) ||
    flow.mentions.some(
      ({ node, owner }) => node.kind === "attribute" && /^(device|is_\w+)$/.test(node.name) && comesFrom(owner, move),
    )
  );
}

/** Takes the move out, where that changes nothing but the device. */
function removal(module: Module, move: CallEvent): Edit | undefined {
  const { node, method, path = "" } = move;
  const device = move.keywords.get("device") ?? (method === "to" ? move.args[0] : undefined);
  const written = node.keywords.find((keyword) => keyword.name === "device") ?? node.args[0];
  if (!move.isWhole || device?.isUnpacked || tensorOf(device?.value)) return undefined;
  if (method === "npu" || method === "cuda" || method === "to") {
    const rest = allArguments(move).filter(
      (argument) => argument !== device && argument !== move.keywords.get("non_blocking"),
    );
    if (method === "to" && rest.length > 0)
      return written && node.args.length <= 2 ? removeArgument(module, node, written) : undefined;
    return removeSelfAssignment(module, node) ?? dropMethodCall(module, node);
  }
  if (!factories.has(path) || path.endsWith("_like")) return undefined;
  const quote = quoteAt(module, node);
  return device && written
    ? removeArgument(module, node, written)
    : addKeyword(module, node, `device=${quote}cpu${quote}`);
}

/** `sizes = sizes.npu()` goes whole. */
function removeSelfAssignment(module: Module, { parent, callee }: Call): Edit | undefined {
  if (parent?.kind !== "assignment" || parent.operator || callee.kind !== "attribute" || hasComment(module, parent))
    return undefined;
  const isSelf = parent.targets.every((target) => textOf(module, target) === textOf(module, callee.object));
  return isSelf ? removeStatement(module, parent) : undefined;
}

function removalFix({ module, flow }: AnalyzedFile, at: Placement, safe: boolean): Fix[] {
  const move = flow.calls.find((call) => call.node === at.by);
  const edit = move && removal(module, move);
  return edit
    ? [{ title: say("Keep batch_sizes on the CPU", "让 batch_sizes 留在 CPU 上"), safe, changes: () => [edit] }]
    : [];
}

function reachingMoves(file: AnalyzedFile): Problem[] {
  const sinks: { readonly at: Placement; readonly call: CallEvent; readonly sink: Argument }[] = [];
  for (const call of file.flow.where("calls", takesBatchSizes)) {
    const sink = batchSizesOf(call);
    const at = npuPlacementOf(sink);
    if (sink && at && call.context.reach === "live") sinks.push({ at, call, sink });
  }
  return [...groupedBy(sinks, ({ at }) => at.by)].flatMap(([move, all]) => {
    const uses = all.filter(({ call }) => wouldFail(call.context, "ValueError"));
    const [first] = uses;
    if (!first) return [];
    const isNeeded = uses.length < all.length || isUsedElsewhere(file.flow, move, false);
    const copies = uses.map(({ sink }) => passCpuCopy(sink, true)[0]);
    const copy: Fix[] =
      copies[0] && copies.every(Boolean)
        ? [{ ...copies[0], changes: () => copies.flatMap((fix) => fix?.changes() ?? []) }]
        : [];
    const removed = isNeeded ? [] : removalFix(file, first.at, true);
    const message =
      first.call.path === packedSequence && first.call.args.length + first.call.keywords.size > 1
        ? say(
            "This puts batch_sizes on the NPU, where PackedSequence raises ValueError. Keep it on the CPU.",
            "这会把 batch_sizes 放到 NPU 上，PackedSequence 会抛出 ValueError。请让它留在 CPU 上。",
          )
        : say(
            "This puts batch_sizes on the NPU, and the PackedSequence raises ValueError when it is next moved. Keep it on the CPU.",
            "这会把 batch_sizes 放到 NPU 上，该 PackedSequence 下次移动时会抛出 ValueError。请让它留在 CPU 上。",
          );
    const used = say("It becomes batch_sizes here.", "它在这里成为 batch_sizes。");
    const related = uses.map(({ sink: { node } }) => ({ start: node.start, end: node.end, message: used }));
    const contexts = uses.map(({ call }) => call.context);
    return [{ ...moveSpan(move), message, related, contexts, fixes: removed.length > 0 ? removed : copy }];
  });
}

function isCalledBatchSizes(move: Call): boolean {
  const isNamed = (node: Node): boolean =>
    (node.kind === "name" || node.kind === "attribute") && lastName(node) === "batch_sizes";
  let whole: Expression = move;
  while (whole.parent?.kind === "attribute" && whole.parent.parent?.kind === "call") whole = whole.parent.parent;
  if (whole.parent?.kind === "assignment" && whole.parent.targets.some(isNamed)) return true;
  const { parent: values } = whole;
  const names =
    values?.kind === "collection" && values.parent?.kind === "assignment" ? values.parent.targets[0] : undefined;
  const own =
    names?.kind === "collection" && values?.kind === "collection"
      ? names.items[values.items.indexOf(whole)]
      : undefined;
  if (own && isNamed(own)) return true;
  let source: Node = move;
  while (source.kind === "call" && source.callee.kind === "attribute") source = source.callee.object;
  return isNamed(source);
}

function unusedMoves(file: AnalyzedFile): Problem[] {
  const { flow } = file;
  const reaches = (move: Node): boolean => flow.calls.some((call) => comesFrom(batchSizesOf(call)?.value, move));
  return flow.calls.flatMap(({ node, result, context }): Problem[] => {
    const at = tensorOf(result)?.at;
    if (
      at?.by !== node ||
      at.place !== "npu" ||
      context.reach !== "live" ||
      tolerates(context, "ValueError", "AttributeError")
    )
      return [];
    if (!isCalledBatchSizes(node) || reaches(node) || isUsedElsewhere(flow, node, true)) return [];
    const message = say(
      "batch_sizes is moved to the NPU, and PackedSequence would raise ValueError on it. Keep it on the CPU.",
      "batch_sizes 被移到了 NPU 上，传给 PackedSequence 会抛出 ValueError。请让它留在 CPU 上。",
    );
    return [{ ...moveSpan(node), severity: "warning", message, fixes: removalFix(file, at, false) }];
  });
}

export const batchSizesOnNpu: Rule = {
  name: "batch-sizes-on-npu",
  severity: "error",
  summary: say("PackedSequence's batch_sizes must stay on the CPU.", "PackedSequence 的 batch_sizes 必须留在 CPU 上。"),
  check: (file): Problem[] => [
    ...reachingMoves(file),
    ...(file.module.text.includes("batch_sizes") ? unusedMoves(file) : []),
  ],
};
