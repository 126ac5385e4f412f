import { isCudaName, nameOf } from "../../analysis/domain/devices";
import type { Text } from "../../analysis/domain/values";
import type { AnalyzedFile } from "../../analysis/file";
import type { CallEvent, CudaTest, ExecutionContext, Flow } from "../../analysis/flow";
import { devicePositions } from "../../analysis/queries/device-positions";
import { enclosing } from "../../syntax/walk";
import { contains } from "../../text/edits";
import { groupedBy } from "../../text/grouping";
import { type Localized, say } from "../../text/localized";
import { rememberedWeakly } from "../../text/remembered";

// No edit of a test reaches a move to CUDA in another file, or a `.cuda()` that a class has of its own. What the test expects of
// such a move is right as it stands.

/** It is in another file, and so is the string if it takes one. */
function movesElsewhere(call: CallEvent): boolean {
  const { node, method, context } = call;
  if (!context.entry || context.transfer) return false;
  const home = enclosing(node, "module");
  const isThere = (name: Text | undefined): boolean =>
    isCudaName(name) && name?.literal !== undefined && home !== undefined && contains(home, name.literal);
  return method === "cuda" || devicePositions(call).some(({ value }) => isThere(nameOf(value)));
}

function staysOnCuda(call: CallEvent): boolean {
  return isOwnMethod(call) || movesElsewhere(call);
}

/** It is a method of the project's, or may be: an object that is no tensor need have no `.npu()`. */
function isOwnMethod({ method, receiver, callee }: CallEvent): boolean {
  const owner = method === "cuda" ? receiver?.value : undefined;
  if (owner?.kind !== "instance") return false;
  return callee.kind === "function" || (typeof owner.of === "string" && !owner.of.startsWith("torch"));
}

const testsOfOwnMoves = rememberedWeakly((flow: Flow): ReadonlySet<CudaTest> => {
  const moves = groupedBy(flow.where("calls", staysOnCuda), ({ context }) => context.root);
  const isAboutMove = ({ probe, subjects, context }: CudaTest): boolean =>
    (moves.get(context.root) ?? []).some((move) =>
      subjects.some(
        ({ isObserved, of }) =>
          isObserved &&
          (isOwnMethod(move)
            ? probe.literals !== undefined && (move.callee.kind === "function" || of?.by === move.node)
            : !context.entry && of !== undefined && contains(move.node, of.by)),
      ),
    );
  return new Set(moves.size > 0 ? flow.cudaTests.filter(isAboutMove) : []);
});

export function isAboutOwnMove({ flow }: AnalyzedFile, test: CudaTest): boolean {
  return testsOfOwnMoves(flow).has(test);
}

/** Why no fix may take the rest of such a test off CUDA. */
export function ownMoveRefusal(
  { flow }: AnalyzedFile,
  isAffected: (context: ExecutionContext) => boolean,
): Localized | undefined {
  return [...testsOfOwnMoves(flow)].some(({ context }) => isAffected(context))
    ? say(
        "The test checks where the project's own code puts its values, and that stays on CUDA.",
        "此测试检查的是项目自己的代码把值放到了哪里，而它仍然使用 CUDA。",
      )
    : undefined;
}
