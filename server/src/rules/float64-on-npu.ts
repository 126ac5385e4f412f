import { pathOf, tensorOf } from "../analysis/domain/values";
import { argumentAt, type CallEvent, isMocked } from "../analysis/flow";
import type { Fix } from "../fixes/fix";
import { nameSpan, textOf } from "../syntax/edits";
import { replace } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

/** `_to_copy` in torch_npu's ToKernelNpu.cpp changes the type only when it is given no device. */
function castsOnNpu(call: CallEvent): boolean {
  const { path = "", receiver, context } = call;
  if (path !== "torch.Tensor.double" && path !== "torch.Tensor.to") return false;
  if (tensorOf(receiver?.value)?.at?.place !== "npu" || !call.isWhole || call.keywords.has("device")) return false;
  if (context.reach !== "live" || context.tolerates.length > 0 || isMocked(context, path)) return false;
  const dtype = pathOf(argumentAt(call, 0, "dtype")?.value) ?? "";
  return call.method === "double" || /^torch\.(float64|double)$/.test(dtype);
}

const message = say(
  "On the NPU a cast to float64 gives float32. Use float32, or cast on the CPU: a move keeps float64.",
  "在 NPU 上转换为 float64 得到的是 float32。请直接写 float32，或在 CPU 上转换：移动张量不会改变 float64。",
);

export const float64OnNpu: Rule = {
  name: "float64-on-npu",
  severity: "hint",
  summary: say("A cast to float64 on an NPU gives float32.", "在 NPU 上转换为 float64 会得到 float32。"),
  check: ({ module, flow }): Problem[] =>
    flow.where("calls", castsOnNpu).flatMap((call) => {
      // A tensor that is float64 already is left as it is.
      const by = tensorOf(call.receiver?.value)?.at?.by;
      if (by && /float64|double/i.test(textOf(module, by))) return [];
      const isMethod = call.method === "double";
      const word = (isMethod ? undefined : argumentAt(call, 0, "dtype")?.node) ?? call.node.callee;
      const name = word.kind === "attribute" && /^(float64|double)$/.test(word.name) ? nameSpan(word) : undefined;
      const title = say("Use float32", "改用 float32");
      const fixes: Fix[] = name
        ? [{ title, safe: false, changes: () => [replace(name, isMethod ? "float" : "float32")] }]
        : [];
      const { start, end } = (isMethod && name) || word;
      return [{ start, end, message, fixes, contexts: [call.context] }];
    }),
};
