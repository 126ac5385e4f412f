import type { AnalyzedFile } from "../../analysis/file";
import type { ExecutionContext, Reach } from "../../analysis/flow";
import type { Node } from "../../syntax/ast";
import type { Change } from "../../syntax/changes";
import { textOf } from "../../syntax/edits";
import type { CudaUse } from "./use";

// A dependent edit is no fault by itself, but its test breaks if the tensors move to the NPU without it.

/** Tells whether a dependent edit changes: its test is for CUDA, and the NPU has no turn of its own there. */
export function followsTest(uses: readonly CudaUse[]): (context: ExecutionContext, isExpected?: boolean) => boolean {
  const rootsOf = (...reaches: Reach[]): Set<unknown> =>
    new Set(uses.flatMap(({ isFault, context }) => (isFault && reaches.includes(context.reach) ? [context.root] : [])));
  const [live, any] = [rootsOf("live"), rootsOf("live", "guarded", "dormant")];
  return ({ root, reach, transfer, hasNpuTwin, isOffNpu }, isExpected = false) => {
    if (transfer || hasNpuTwin || isOffNpu) return false;
    // What runs outside a guard works without CUDA. And expected text may be the output of a script that stays.
    return reach === "live" ? live.has(root) : any.has(root) || (reach === "guarded" && !isExpected);
  };
}

export function dependentEdit(
  { module }: AnalyzedFile,
  node: Node,
  context: ExecutionContext,
  rewrite: () => Change[] | undefined,
): CudaUse {
  const { start, end } = node;
  return {
    kind: "text",
    start,
    end,
    label: textOf(module, node),
    context,
    isFault: false,
    isRedirected: false,
    rewrite,
  };
}
