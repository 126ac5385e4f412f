import type { Statement } from "../../syntax/ast";
import { lastName, siblingsOf } from "../../syntax/walk";
import { newInstance, unknown, type Value } from "../domain/values";
import { contextWith, type Invocation } from "../flow";
import type { Interpreter } from "../interpreter/interpreter";
import type { CallModel } from "../interpreter/models";

const graphManager = "torch.npu.graph";

export function isCaptureManager(manager: Value): boolean {
  return manager.kind === "instance" && manager.of === graphManager;
}

function endsCapture(statement: Statement): boolean {
  if (statement.kind === "try")
    return statement.arms.some(({ keyword, body }) => keyword === "finally" && body.some(endsCapture));
  return statement.kind === "expression" && lastName(statement.value) === "capture_end";
}

/** `torch.npu.graph(...)`, and a graph's `capture_begin` and `capture_end`. */
function captureResult(interpreter: Interpreter, { node, path = "", context }: Invocation): Value | undefined {
  const npuPath = context.transfer ? path.replace(/^torch\.cuda\./, "torch.npu.").replace("CUDA", "NPU") : path;
  const name = /^torch(?:_npu)?\.npu\.(?:graphs\.)?(?:NPUGraph\.)?(\w+)$/.exec(npuPath)?.[1];
  if (!name) return undefined;
  if (name === "graph") return newInstance(graphManager);
  // A change of context does not outlast its block, so a capture is followed only if it ends in the same one.
  const block = node.parent?.kind === "expression" ? siblingsOf(node.parent) : [];
  const begins = name === "capture_begin" && block.some((each) => each.start > node.start && endsCapture(each));
  interpreter.context = contextWith(interpreter.context, { capture: begins ? node : undefined });
  return unknown;
}

export const capture: CallModel = { callees: /\.(graph|capture_(begin|end))$/, result: captureResult };
