import type { AnalyzedFile } from "../../analysis/file";
import type { CallEvent, CudaTest, ExecutionContext, Flow } from "../../analysis/flow";
import { groupedBy } from "../../text/grouping";
import { type Localized, say } from "../../text/localized";
import { rememberedWeakly } from "../../text/remembered";

// A class that is no tensor may have a `.cuda()` of its own and no `.npu()`. A test of where that puts things is right.

function movesOwnObject({ method, receiver, callee }: CallEvent): boolean {
  const owner = method === "cuda" ? receiver?.value : undefined;
  if (owner?.kind !== "instance") return false;
  return callee.kind === "function" || (typeof owner.of === "string" && !owner.of.startsWith("torch"));
}

const testsOfOwnMoves = rememberedWeakly((flow: Flow): readonly CudaTest[] => {
  const moves = groupedBy(flow.where("calls", movesOwnObject), ({ context }) => context.root);
  const isAboutMove = ({ probe, subjects, context }: CudaTest): boolean =>
    probe.literals !== undefined &&
    (moves.get(context.root) ?? []).some(({ node, callee }) =>
      subjects.some(({ isObserved, of }) => isObserved && (callee.kind === "function" || of?.by === node)),
    );
  return moves.size > 0 ? flow.cudaTests.filter(isAboutMove) : [];
});

export function isAboutOwnMove({ flow }: AnalyzedFile, test: CudaTest): boolean {
  return testsOfOwnMoves(flow).includes(test);
}

/** Why no fix may take the rest of such a test off CUDA. */
export function ownMoveRefusal(
  { flow }: AnalyzedFile,
  isAffected: (context: ExecutionContext) => boolean,
): Localized | undefined {
  return testsOfOwnMoves(flow).some(({ context }) => isAffected(context))
    ? say(
        "The test checks where a class's own .cuda() puts its values, and that class may have no .npu().",
        "此测试检查的是某个类自己的 .cuda() 把值放到了哪里，而该类可能没有 .npu()。",
      )
    : undefined;
}
