import type { AnalyzedFile } from "../../analysis/file";
import { isMocked, type ReferenceMention } from "../../analysis/flow";
import { isFlagBesideNpu, mentionsNpu } from "../../analysis/models/cuda/cards";
import { polarityOf } from "../../analysis/queries/polarity";
import { isRedirected, needsCuda } from "../../facts/cuda-names";
import { legacyTensorType } from "../../facts/operations";
import { gpuType } from "../../facts/test-framework";
import type { Node } from "../../syntax/ast";
import type { Change } from "../../syntax/changes";
import { quoteAt } from "../../syntax/edits";
import { callOf, lastName } from "../../syntax/walk";
import { replace } from "../../text/edits";
import { npuPathOf, respell, rewriteReference } from "./spelling";
import type { CudaUse } from "./use";

/** It is handed to a mock or to introspection, which does not call it. */
function isOnlyNamed(node: Node): boolean {
  const holder = node.parent?.kind === "keyword" ? node.parent.parent : node.parent;
  const name = holder?.kind === "call" && holder.callee !== node ? (lastName(holder) ?? "") : "";
  return /^(object|multiple|patch|setattr|hasattr|getattr|callable|signature|\w*Mock|create_autospec|assertIs(Not)?|assertNot\w+)$/.test(
    name,
  );
}

/** A table with an entry for each backend, of which a host takes its own. */
function isListedBesideNpu({ parent }: Node): boolean {
  const table = parent?.kind === "entry" ? parent.parent : parent;
  return (table?.kind === "dictionary" || table?.kind === "collection") && mentionsNpu([table]);
}

export function usesOfName(
  { module, flow }: AnalyzedFile,
  { node, context, value: reference }: ReferenceMention,
): CudaUse[] {
  const { path } = reference;
  if (node.kind === "parameter" || node.parent?.kind === "attribute") return [];
  const span = { start: node.start, end: node.end, label: path, context, reference };
  // It is "cuda" on a host that has no card that it knows, and so goes with the guard around it.
  if (path === gpuType) {
    const quote = quoteAt(module, node);
    const rewrite = (): Change[] | undefined =>
      respell(module, node, reference, { text: `${quote}npu${quote}`, needs: [] });
    return [{ ...span, kind: "device", isFault: false, isRedirected: true, rewrite }];
  }
  if (
    /^torch\.distributed\.(distributed_c10d\.)?Backend\.NCCL$/.test(path) &&
    /^(init_process_group|new_group)$/.test(calledWith(node))
  ) {
    return [{ ...span, kind: "backend", isFault: true, isRedirected: true, rewrite: () => [replace(node, '"hccl"')] }];
  }
  if (
    !(needsCuda(path) || npuPathOf(path)?.match(/hccl|(Tensor|Module)\.(is_)?npu$/)) ||
    isMocked(context, path) ||
    isOnlyNamed(node)
  )
    return [];
  const isCalled = callOf(node) !== undefined;
  // A function under a name of the file's own is a use where it is called; a tensor type, where it is chosen.
  const isAliased =
    node.parent?.kind === "assignment" &&
    !legacyTensorType.test(path) &&
    /\.[a-z_]\w*$/.test(path) &&
    !/default_generators|\.has_/.test(path);
  if (!isCalled && (isAliased || isListedBesideNpu(node) || reference.node !== node)) return [];
  const isFault = !flow.decidingProbes.has(node) && !isMereQuestion(node, path) && !isFlagBesideNpu(node);
  const redirects = needsCuda(path) ? isRedirected(path) : true;

  return [
    {
      ...span,
      kind: "api",
      isFault,
      isRedirected: redirects,
      rewrite: () => rewriteReference(module, reference),
    },
  ];
}

/** A question that is safe to ask anywhere, and whose answer nothing insists on. */
function isMereQuestion(node: Node, path: string): boolean {
  const polarity = polarityOf(node);
  if (polarity !== "unknown") return polarity === "denied";
  const call = callOf(node);
  if (!call) return /\._[A-Z_]+$/.test(path);
  const isCondition = /^(arm|logical|unary|conditional)$/.test(call.parent?.kind ?? "");
  return path.endsWith("is_nccl_available") || (path.endsWith("is_tf32_supported") && isCondition);
}

function calledWith(node: Node): string {
  const holder = node.parent?.kind === "keyword" ? node.parent.parent : node.parent;
  return (holder?.kind === "call" && lastName(holder)) || "";
}
