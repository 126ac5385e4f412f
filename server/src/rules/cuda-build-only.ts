import type { AnalyzedFile } from "../analysis/file";
import { type ExecutionContext, isMocked, wouldFail } from "../analysis/flow";
import { cudaActivityOf, profilesCuda, usesCudaBinding } from "../analysis/queries/cuda-build";
import { isReplacedByTransfer } from "../facts/transfer";
import { transferImportFix } from "../fixes/transfer-import";
import type { Node } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { enclosing } from "../syntax/walk";
import { type Localized, say, sentences } from "../text/localized";
import type { Problem, Rule } from "./rule";

function problemAt({ start, end }: Node, context: ExecutionContext, message: Localized): Problem {
  return { start, end, message, contexts: [context] };
}

function profilerProblems(file: AnalyzedFile): Problem[] {
  const message = say(
    "ProfilerActivity.CUDA records nothing of the NPU. Use torch_npu.profiler with its ProfilerActivity.NPU, or import transfer_to_npu.",
    "ProfilerActivity.CUDA 不会记录 NPU 上的任何活动。请改用 torch_npu.profiler 及其 ProfilerActivity.NPU，或导入 transfer_to_npu。",
  );
  const given = new Set(
    file.flow
      .where("calls", profilesCuda)
      .filter(({ context }) => wouldFail(context, "AssertionError", "RuntimeError"))
      .map((call) => cudaActivityOf(call)?.node),
  );
  // Where the activity is named shows whether it is meant for this host.
  return (given.size > 0 ? file.flow.references : []).flatMap(({ node, value, context }) => {
    if (node.kind === "parameter" || !given.has(node) || context.reach !== "live") return [];
    if (context.transfer || context.isOffNpu || context.hasNpuTwin || isMocked(context, value.path)) return [];
    const owner = enclosing(node, "function");
    const asksFirst = owner !== undefined && textOf(file.module, owner).includes("supported_activities");
    return asksFirst ? [] : [problemAt(node, context, message)];
  });
}

function bindingProblems(file: AnalyzedFile): Problem[] {
  return file.flow.where("references", usesCudaBinding).flatMap(({ node, value: { path }, context }) => {
    const isCurable = isReplacedByTransfer(path);
    if ((isCurable && context.transfer) || context.isOffNpu || context.hasNpuTwin || isMocked(context, path)) return [];
    // The name in a string is `hasattr` asking for it, or a mock that supplies it.
    const isAskedFor = new RegExp(`["']${path.slice(path.lastIndexOf(".") + 1)}["']`).test(file.module.text);
    if (isAskedFor || !wouldFail(context, "AttributeError", "ImportError")) return [];
    const outcome = say(
      `Only a CUDA build of PyTorch has ${path}, so this raises on an NPU host.`,
      `只有 CUDA 版的 PyTorch 才有 ${path}，在 NPU 主机上这里会报错。`,
    );
    const advice = isCurable
      ? say("Use torch.npu, or import transfer_to_npu.", "请改用 torch.npu，或导入 transfer_to_npu。")
      : say("Use torch.npu; transfer_to_npu does not supply it.", "请改用 torch.npu；transfer_to_npu 不提供它。");
    return [
      { ...problemAt(node, context, sentences(outcome, advice)), fixes: isCurable ? [transferImportFix(file)] : [] },
    ];
  });
}

export const cudaBuildOnly: Rule = {
  name: "cuda-build-only",
  severity: "warning",
  summary: say(
    "A profiler activity or a private binding that needs a CUDA build.",
    "只有 CUDA 版才有的性能分析活动或私有绑定。",
  ),
  isAboutCuda: true,
  alsoSilencedBy: "cuda-without-transfer",
  check: (file): Problem[] => [...profilerProblems(file), ...bindingProblems(file)],
};
