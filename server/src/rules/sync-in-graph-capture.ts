import { flagOf } from "../analysis/domain/flags";
import { placeOf } from "../analysis/domain/values";
import { type CallEvent, type ExecutionContext, isMocked, takesNpuValue, wouldFail } from "../analysis/flow";
import type { Node } from "../syntax/ast";
import { lastName } from "../syntax/walk";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

interface Event {
  readonly node: Node;
  readonly context: ExecutionContext;
}

function isCaptured({ context }: Event): boolean {
  return context.capture !== undefined && wouldFail(context, "RuntimeError");
}

/** Python asks for its truth, which for a tensor reads its value. */
function isTruthTested(node: Node): boolean {
  const { parent } = node;
  switch (parent?.kind) {
    case "arm":
      return parent.test === node && /^(if|elif|while)$/.test(parent.keyword);
    case "conditional":
      return parent.test === node;
    case "assert":
      return parent.values[0] === node;
    case "unary":
      return parent.operator === "not";
    case "logical":
      return parent.left === node || isTruthTested(parent);
    default:
      return false;
  }
}

const readsValues = /^torch\.(Tensor\.)?(item|tolist|equal|allclose|is_nonzero)$|^builtins\.(bool|int|float|print)$/;

function waitsForNpu(call: CallEvent): boolean {
  const { node, path = "", method = "", receiver, result, keywords, context } = call;
  if (call.wasFollowed || isMocked(context, path)) return false;
  if (/^torch(_npu)?\.(npu|accelerator)\.synchronize$/.test(path)) return true;
  if (path === "torch.cuda.synchronize") return context.transfer;
  // Another stream is not being captured.
  if (method === "synchronize") return receiver !== undefined && lastName(receiver.node) === "current_stream";
  if (placeOf(result) === "npu") return isTruthTested(node);
  if (placeOf(receiver?.value) === "npu" && placeOf(result) === "cpu" && /^(cpu|to)$/.test(method)) {
    const isAsync = keywords.get("non_blocking");
    return call.isWhole && (!isAsync || flagOf(isAsync.value).actual === false);
  }
  return takesNpuValue(call) && (readsValues.test(path) || /^assert(True|False|(Rtol)?Equal)$/.test(method));
}

const message = say(
  "This waits for the NPU while a graph is being captured, which a capture forbids. Do it before the capture, or after a replay.",
  "这里在图捕获期间等待 NPU，而捕获期间不允许同步。请在捕获之前或重放之后进行。",
);

export const syncInGraphCapture: Rule = {
  name: "sync-in-graph-capture",
  severity: "error",
  summary: say("A value is read, or the NPU awaited, during graph capture.", "在图捕获期间读取数值或同步 NPU。"),
  check({ flow }): Problem[] {
    const waits: Event[] = [
      ...flow.where("calls", isCaptured).filter(waitsForNpu),
      ...flow.where("operations", isCaptured).filter(({ node, operator, left, right }) => {
        const operands = operator === "[]" ? [left] : operator.endsWith("in") ? [] : [left, right];
        return isTruthTested(node) && operands.some(({ value }) => placeOf(value) === "npu");
      }),
      ...flow
        .where("mentions", isCaptured)
        .filter(
          ({ node, value }) =>
            value.kind === "tensor" && value.type === "tensor" && placeOf(value) === "npu" && isTruthTested(node),
        ),
    ];
    const begins = say("The capture begins here.", "捕获从这里开始。");
    return waits.map(({ node: { start, end }, context }) => {
      const related = context.capture && [{ start: context.capture.start, end: context.capture.end, message: begins }];
      return { start, end, message, related: related ?? [], contexts: [context] };
    });
  },
};
