import { pathOf } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import type { ReferenceMention } from "../analysis/flow";
import { isMocked } from "../analysis/flow";
import { disabledByTransfer, scriptingSwitch, scriptingSwitchName } from "../facts/transfer";
import type { Fix } from "../fixes/fix";
import { insertStatementAfter } from "../syntax/edits";
import { say, sentences } from "../text/localized";
import type { Problem, Rule } from "./rule";

function turnsScriptingOn({ module, flow }: AnalyzedFile): boolean {
  if (!module.text.includes(scriptingSwitchName)) return false;
  return flow.mentions.some(({ node, owner, value, isWrite }) => {
    const isOff = value.kind === "scalar" && value.value === false;
    return isWrite && !isOff && node.kind === "attribute" && `${pathOf(owner)}.${node.name}` === scriptingSwitch;
  });
}

function scriptingFix({ module, flow }: AnalyzedFile): Fix[] {
  const source = flow.process.transfer;
  if (source?.kind !== "import" || source.node.parent !== module) return [];
  const lines = ["import torch_npu.utils._dynamo", `${scriptingSwitch} = True`];
  const title = say("Turn scripting back on", "重新启用 TorchScript");
  return [{ title, safe: false, changes: () => lines.map((line) => insertStatementAfter(module, source.node, line)) }];
}

function isDisabled({ value }: ReferenceMention): boolean {
  return disabledByTransfer.has(value.path);
}

export const transferDisablesJit: Rule = {
  name: "transfer-disables-jit",
  severity: "warning",
  summary: say("transfer_to_npu turns torch.jit.script off.", "transfer_to_npu 会关闭 torch.jit.script。"),
  check(file): Problem[] {
    if (!file.flow.process.transfer) return [];
    const hasSwitch = !file.release?.lacks.has(scriptingSwitchName);
    const isOn = hasSwitch && turnsScriptingOn(file);
    return file.flow.where("references", isDisabled).flatMap(({ node, value, context }) => {
      if (value.predatesTransfer || value.node !== node) return [];
      const { path } = value;
      if (!context.transfer || context.reach !== "live" || isMocked(context, path)) return [];
      const canSwitch = hasSwitch && path === "torch.jit.script";
      if (canSwitch && (isOn || isMocked(context, scriptingSwitch))) return [];
      const outcome = say(
        `transfer_to_npu makes ${path} return its argument, so nothing is scripted.`,
        `transfer_to_npu 使 ${path} 原样返回其参数，不会进行任何脚本化。`,
      );
      const advice = canSwitch
        ? say(
            "Use .npu() in place of the import, or turn scripting back on.",
            "请用 .npu() 代替该导入，或重新启用 TorchScript。",
          )
        : say(
            "No switch turns it back on: use .npu() in place of the import.",
            "没有开关可以重新启用它：请用 .npu() 代替该导入。",
          );
      return [
        {
          start: node.start,
          end: node.end,
          message: sentences(outcome, advice),
          fixes: canSwitch ? scriptingFix(file) : [],
        },
      ];
    });
  },
};
