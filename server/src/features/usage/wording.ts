import { type Localized, say, sentences } from "../../text/localized";
import type { Use, UseDevice } from "./uses";

type Evidence = Pick<Use, "use" | "asserted" | "device">;

const devices: Readonly<Record<UseDevice, Localized>> = {
  npu: say("on the NPU", "在 NPU 上"),
  cuda: say("on CUDA", "在 CUDA 上"),
  cpu: say("on the CPU", "在 CPU 上"),
  unknown: say("device unknown", "设备未知"),
  none: say("no tensors", "不涉及张量"),
  skipped: say("not run on an NPU host", "在 NPU 主机上不执行"),
};

/** What one hit shows, in a few words. */
export function evidenceOf({ use, asserted, device }: Evidence): Localized {
  if (use === "import") return say("import only", "仅导入");
  const result = asserted ? say("asserted", "结果有断言") : say("not asserted", "结果无断言");
  return say(`direct, ${result.en}, ${devices[device].en}`, `直接使用，${result.zh}，${devices[device].zh}`);
}

/** Counts, and no verdict: whether they are enough is for the user to say. */
export function searchSummary(hits: readonly Evidence[], files: number, unresolved: number): Localized {
  const direct = hits.filter(({ use }) => use === "direct");
  const asserted = direct.filter((hit) => hit.asserted).length;
  const onNpu = direct.filter(({ device }) => device === "npu").length;
  const imports = hits.length - direct.length;
  const counts = say(
    `Files searched: ${files}. Direct uses: ${direct.length} (${asserted} asserted, ${onNpu} on the NPU). Imports only: ${imports}.`,
    `已搜索 ${files} 个文件。直接使用 ${direct.length} 处（${asserted} 处有断言，${onNpu} 处在 NPU 上），仅导入 ${imports} 处。`,
  );
  const doubt = say(
    `Not counted, since the value's type is unknown: ${unresolved} more of that name.`,
    `另有 ${unresolved} 处同名成员因对象类型未知而未计入。`,
  );
  return sentences(counts, unresolved > 0 ? doubt : undefined);
}
