import { contentsOf, tensorOf } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import { type Argument, allArguments, type CallEvent, type Mention } from "../analysis/flow";
import { cpuOnlyArguments } from "../analysis/queries/cpu-only-arguments";
import { itemsOf, meetingsIn } from "../analysis/queries/operands";
import type { Expression, Node } from "../syntax/ast";
import { appendCall } from "../syntax/edits";
import { callOf, lastName } from "../syntax/walk";
import { contains, type Edit } from "../text/edits";
import { Partition } from "../text/partition";

// Moves that take only what reaches one API to the NPU. Each use is a mention of the API, as it ran for one test.

function callAt({ flow }: AnalyzedFile, { node, context }: Mention): CallEvent | undefined {
  const call = callOf(node);
  return call && flow.calls.find((each) => each.node === call && each.context.root === context.root);
}

/** What it is called on and with, less lengths and the like. For a property, its owner. */
function operandsOf({ node, owner }: Mention, call: CallEvent | undefined): Argument[] {
  const receiver =
    node.kind === "attribute" && owner && owner.kind !== "reference"
      ? [{ node: node.object, value: owner, isUnpacked: false }]
      : [];
  const staying = (call && cpuOnlyArguments(call)?.given) ?? [];
  return [...receiver, ...(call ? allArguments(call).filter((each) => !staying.includes(each)) : [])].flatMap(itemsOf);
}

export interface CopiedOperands {
  readonly edits: Edit[];
  /** These bring the results back, for the CPU code that follows. */
  readonly returns: Edit[];
  /** Every operand is known for what it is, and every result is a tensor or has none in it. */
  readonly isSure: boolean;
}

/** Copies the tensors at each call. Undefined where the API may write to one, since the test would not see that. */
export function copiedOperands(file: AnalyzedFile, uses: readonly Mention[]): CopiedOperands | undefined {
  const moved = new Set<Expression>();
  const results = new Set<Expression>();
  let isSure = true;
  for (const use of uses) {
    const call = callAt(file, use);
    const node = call?.node ?? use.node;
    const isForEffect = node.parent?.kind === "expression" && use.context.tolerates.length === 0;
    const writes = use.isWrite || /[^_]_$/.test(lastName(use.node as Expression) ?? "") || call?.keywords.has("out");
    if (writes || isForEffect || node.kind === "parameter") return undefined;
    const operands = operandsOf(use, call).filter(({ isUnpacked }) => !isUnpacked);
    const tensors = operands.filter(({ value }) => tensorOf(value));
    // What the analysis has lost sight of is tried as a tensor, if it comes first.
    const guessed = tensors.length === 0 ? operands.slice(0, 1).filter(({ value }) => value.kind === "unknown") : [];
    const onCpu = [...tensors, ...guessed].filter(({ value }) => tensorOf(value)?.at?.place !== "npu");
    for (const each of onCpu) moved.add(each.node);
    const result = call?.result ?? use.value;
    const isTensor = tensorOf(result) !== undefined;
    if (onCpu.length > 0 && node.parent?.kind !== "expression" && (isTensor || result.kind === "unknown"))
      results.add(node);
    isSure &&= operands.every(({ value }) => value.kind !== "unknown") && result.kind !== "unknown";
  }
  const edits = [...moved].flatMap((node) => appendCall(node, "npu()"));
  const returns = [...results].flatMap((node) => (moved.has(node) ? [] : appendCall(node, "cpu()")));
  return edits.length > 0 ? { edits, returns, isSure } : undefined;
}

/** The calls that make the tensors and modules which reach the API, and all that is computed together with those. */
export function sliceOf(file: AnalyzedFile, uses: readonly Mention[]): Node[] {
  const { flow, module } = file;
  const roots = new Set(uses.map(({ context }) => context.root));
  const isOwn = ({ context }: Pick<Mention, "context">): boolean => roots.has(context.root);
  const mentions = flow.mentions.filter(isOwn);
  const originsOf = ({ node, value }: Argument): Node[] => [
    ...contentsOf(value).flatMap((each) => tensorOf(each)?.at?.by ?? []),
    // A module's place is known only where it is mentioned.
    ...mentions.flatMap((each) => (each.at && contains(node, each.node) ? [each.at.by] : [])),
  ];
  const groups = [
    ...meetingsIn({ calls: flow.calls.filter(isOwn), operations: flow.operations.filter(isOwn) }).map(({ operands }) =>
      operands.flatMap(originsOf),
    ),
    ...flow.layerCalls.filter(isOwn).map(({ weights, input }) => [weights.by, ...originsOf(input)]),
  ];
  const together = new Partition<Node>();
  for (const [first, ...rest] of groups) if (first) together.join(first, ...rest);
  const sources = uses.flatMap((use) => operandsOf(use, callAt(file, use)).flatMap(originsOf));
  const reached = new Set(sources.map((node) => together.find(node)));
  return [...new Set([...sources, ...groups.flat()])].filter(
    (node) => reached.has(together.find(node)) && contains(module, node),
  );
}
