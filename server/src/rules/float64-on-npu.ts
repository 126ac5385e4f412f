import { pathOf, tensorOf } from "../analysis/domain/values";
import { allArguments, type CallEvent } from "../analysis/flow";
import type { Fix } from "../fixes/fix";
import type { Node } from "../syntax/ast";
import { nameSpan } from "../syntax/edits";
import { replace, type Span } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

/** The words of a call that ask for float64, and the name that would ask for float32. */
function float64In(
  call: CallEvent,
): { readonly span: Span; readonly rename: Span | undefined; readonly name: string } | undefined {
  const { callee } = call.node;
  if (call.method === "double" && callee.kind === "attribute")
    return { span: nameSpan(callee), rename: nameSpan(callee), name: "float" };
  const dtype = allArguments(call).find(({ value }) => /^torch\.(float64|double)$/.test(pathOf(value) ?? ""));
  if (!dtype) return undefined;
  const isSpelledHere = dtype.node.kind === "attribute" && /^(float64|double)$/.test(dtype.node.name);
  return {
    span: dtype.node,
    rename: dtype.node.kind === "attribute" && isSpelledHere ? nameSpan(dtype.node) : undefined,
    name: "float32",
  };
}

function givesNpuTensor({ result, context, wasFollowed }: CallEvent): boolean {
  return tensorOf(result)?.at?.place === "npu" && context.reach === "live" && !wasFollowed;
}

function asksForFloat64(call: CallEvent): boolean {
  return float64In(call) !== undefined;
}

export const float64OnNpu: Rule = {
  name: "float64-on-npu",
  severity: "hint",
  summary: say("float64 on an NPU becomes float32.", "NPU 上的 float64 会变成 float32。"),
  check({ flow }): Problem[] {
    const onNpu = flow.where("calls", givesNpuTensor);
    // In `x.double().npu()` the cast is on the CPU, and it is the move that loses the precision.
    const moved = new Set<Node | undefined>(
      onNpu
        .filter(
          (call) =>
            call.method === "npu" ||
            call.method === "cuda" ||
            (call.method === "to" && allArguments(call).length === 1),
        )
        .map((call) => call.receiver?.node),
    );
    return [...onNpu, ...flow.where("calls", asksForFloat64).filter((call) => moved.has(call.node))].flatMap((call) => {
      const found = float64In(call);
      if (!found || call.context.tolerates.length > 0) return [];
      const { span, rename, name } = found;
      const message = say(
        "The NPU has no float64, and computes this in float32. Use float32, or tolerances that suit it.",
        "NPU 不支持 float64，这里会按 float32 计算。请改用 float32，或使用相应的容差。",
      );
      const fixes: Fix[] = rename
        ? [{ title: say("Use float32", "改用 float32"), safe: false, changes: () => [replace(rename, name)] }]
        : [];
      return [{ start: span.start, end: span.end, message, fixes }];
    });
  },
};
