import type { AnalyzedFile } from "../analysis/file";
import type { ReferenceMention } from "../analysis/flow";
import { letsTestsRun } from "../analysis/process/patches";
import { cudaSwitches } from "../facts/test-framework";
import { cudaUses, expectsFailure, isStoredProbe } from "../fixes/cuda/uses";
import { transferImportFix } from "../fixes/transfer-import";
import { contains, type Span } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

interface EarlyBinding extends Span {
  readonly name: string;
}

function isCudaSwitch({ value: { path } }: ReferenceMention): boolean {
  return cudaSwitches.has(path) && !path.endsWith("onlyCUDA");
}

function earlyBindings(file: AnalyzedFile): EarlyBinding[] {
  const { flow } = file;
  const names = cudaUses(file).flatMap((use): EarlyBinding[] => {
    const { context, reference, label, isRedirected, start, end } = use;
    if (context.reach === "unreachable" || context.reach === "dormant" || expectsFailure(context) || !isRedirected)
      return [];
    const alias = reference?.predatesTransfer ? reference.alias : undefined;
    if (context.transfer) return alias ? [{ start: alias.start, end: alias.end, name: alias.name }] : [];
    const isFlag = isStoredProbe(use) && !flow.guards.some((guard) => contains(guard.node, { start, end }));
    return isFlag && !(reference?.node && flow.probesBesideNpu.has(reference.node))
      ? [{ start, end, name: label }]
      : [];
  });
  const flags = flow.where("references", isCudaSwitch).flatMap(({ node, value, context }): EarlyBinding[] => {
    const { start, end } = value.alias ?? node;
    const isShut = !(value.wasOpen ?? letsTestsRun(flow.process.patches, value.path));
    return isShut && context.reach !== "unreachable"
      ? [{ start, end, name: value.path.slice(value.path.lastIndexOf(".") + 1) }]
      : [];
  });
  return [...names, ...flags];
}

export const transferImportOrder: Rule = {
  name: "transfer-import-order",
  severity: "warning",
  summary: say(
    "A name bound before transfer_to_npu keeps its CUDA behaviour.",
    "在 transfer_to_npu 之前绑定的名字仍保持 CUDA 行为。",
  ),
  check(file): Problem[] {
    const source = file.flow.process.transfer;
    if (source?.kind !== "import") return [];
    const related = [
      {
        start: source.node.start,
        end: source.node.end,
        message: say("transfer_to_npu is imported here.", "transfer_to_npu 在这里导入。"),
      },
    ];
    const { title, safe, changes } = transferImportFix(file);
    return earlyBindings(file).map(({ start, end, name }) => ({
      start,
      end,
      message: say(
        `${name} gets its value before transfer_to_npu runs, so it still means CUDA on an NPU host. Import transfer_to_npu first.`,
        `${name} 在 transfer_to_npu 生效之前就已确定，在 NPU 主机上仍然指向 CUDA。请先导入 transfer_to_npu。`,
      ),
      related,
      fixes: changes().length > 0 ? [{ title, safe, changes }] : [],
    }));
  },
};
