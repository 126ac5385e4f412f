import { type Localized, say, sentences } from "../../text/localized";
import type { UseDevice } from "./device";
import type { Use } from "./uses";

type Evidence = Pick<Use, "use" | "asserted" | "device">;

interface Counts {
  readonly hits: readonly Evidence[];
  readonly files: number;
  readonly unresolved: number;
  readonly opInfo: string | undefined;
}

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
  if (use === "opinfo") return say("OpInfo entry", "OpInfo 条目");
  const result = asserted ? say("asserted", "结果有断言") : say("not asserted", "结果无断言");
  return say(`direct, ${result.en}, ${devices[device].en}`, `直接使用，${result.zh}，${devices[device].zh}`);
}

/** Counts, and no verdict: whether they are enough is for the user to say. */
export function searchSummary({ hits, files, unresolved, opInfo }: Counts): Localized {
  const direct = hits.filter(({ use }) => use === "direct");
  const asserted = direct.filter((hit) => hit.asserted).length;
  const onNpu = direct.filter(({ device }) => device === "npu").length;
  const imports = hits.filter(({ use }) => use === "import").length;
  const counts = say(
    `Files searched: ${files}. Direct uses: ${direct.length} (${asserted} asserted, ${onNpu} on the NPU). Imports only: ${imports}.`,
    `已搜索 ${files} 个文件。直接使用 ${direct.length} 处（${asserted} 处有断言，${onNpu} 处在 NPU 上），仅导入 ${imports} 处。`,
  );
  const none = say(`No use was found. Files searched: ${files}.`, `未找到用法。已搜索 ${files} 个文件。`);
  const doubt = say(
    `Uses of that name on a value of unknown type: ${unresolved}. They are not counted.`,
    `另有 ${unresolved} 处同名成员因对象类型未知而未计入。`,
  );
  const database = say(
    `PyTorch's OpInfo database has the entry "${opInfo}", so the tests that run over it, such as test_ops.py, cover it too.`,
    `PyTorch 的 OpInfo 数据库中有条目“${opInfo}”，因此遍历该数据库的测试（如 test_ops.py）也会覆盖它。`,
  );
  return sentences(
    hits.length === 0 ? none : counts,
    unresolved > 0 ? doubt : undefined,
    opInfo ? database : undefined,
  );
}
