import { groupedBy } from "../../../text/grouping";
import { type Adaptation, adaptationsIn, type ChangedLines, touches } from "../adaptations";
import type { ChangedTest, PullRequestFacts } from "../facts";
import { blank, code, codes, list } from "../markdown";
import { isDocument, isOnlyTests } from "./documents";
import { deviceOf } from "./tests";

const adaptationNames: Readonly<Record<Adaptation, string>> = {
  "transfer-added": "导入 `transfer_to_npu`，把 CUDA 调用映射到 NPU",
  "transfer-removed": "移除 `transfer_to_npu` 的导入",
  "torch-npu-imported": "导入 `torch_npu`",
  "import-moved": "调整导入语句的位置",
  "cuda-rewritten": "把 CUDA 写法改为 NPU 写法",
  "tensors-moved": "把数据迁移到 NPU",
  "device-named": "为数据指定设备",
  "assertions-added": "新增断言",
  "tests-added": "新增用例",
  "skip-added": "新增跳过条件",
  "skip-removed": "移除跳过条件",
  other: "其他修改",
};

/** What was changed for the NPU, and what stays on the CPU. */
export function adaptationPart(facts: PullRequestFacts): string[] {
  const { files } = facts;
  // The section on documents names those.
  const others = facts.others.filter((name) => !isDocument(name));
  const wanted = [
    ...(["skip-added", "other"] as const).flatMap((kind) =>
      files.some((file) => changesOf(file, kind).length > 0) ? `上述“${adaptationNames[kind]}”的原因。` : [],
    ),
    ...(others.length > 0 ? [`对 ${codes(others, 10)} 的改动。`] : []),
  ];
  return [
    isOnlyTests(facts) ? "本 PR 不修改 API 的实现。" : "",
    ...files.flatMap((file) => {
      const items = [...adaptationsOf(file), ...placesIn(file)];
      return items.length === 0 ? [] : [`${code(file.path)}：`, list(items)];
    }),
    wanted.length > 0 ? blank(wanted.join("")) : "",
  ];
}

/** What is added to one of torch_npu's own files is new tests, which adapt nothing. */
function changesOf({ target, isNew, changes }: ChangedTest, kind: string): ChangedLines[] {
  if (isNew && target === undefined) return [];
  const isAdaptation = ({ removed }: ChangedLines): boolean =>
    target !== undefined || kind.startsWith("transfer") || removed.some((line) => line.trim() !== "");
  return changes.filter((change) => isAdaptation(change) && adaptationsIn(change).some((each) => each === kind));
}

function adaptationsOf(file: ChangedTest): string[] {
  return Object.entries(adaptationNames).flatMap(([kind, name]) => {
    const places = changesOf(file, kind);
    const where = (kind === "torch-npu-imported" ? [] : (file.tests ?? [])).flatMap((test) =>
      places.some((each) => touches(each, test)) ? test.name : [],
    );
    return places.length === 0 ? [] : `${name}（${places.length} 处${where.length > 0 ? `：${codes(where, 6)}` : ""}）`;
  });
}

function placesIn({ tests = [], evidence }: ChangedTest): string[] {
  const byDevice = groupedBy(tests, (test) => deviceOf(test, evidence));
  const names = (device: string): string[] => (byDevice.get(device) ?? []).map(({ name }) => name);
  const [onNpu, onCpu, deviceless] = [names("NPU"), names("CPU"), names("未见张量")];
  const twins = onCpu.filter((name) => onNpu.includes(name.replace(/cpu/g, "npu").replace(/CPU/g, "NPU")));
  const alone = onCpu.filter((name) => !twins.includes(name));
  return [
    ...(onNpu.length > 0 ? [`${onNpu.length} 个用例使用 NPU`] : []),
    ...new Set(tests.flatMap(({ keptOnCpu }) => keptOnCpu.map(({ what, why }) => `${what}留在 CPU 上：${why}`))),
    ...(twins.length > 0 ? [`${codes(twins, 6)} 在 CPU 上运行，各有对应的 NPU 用例`] : []),
    ...(alone.length > 0 ? [`${codes(alone, 6)} 中只见到 CPU 上的数据`] : []),
    ...(deviceless.length > 0 ? [`${deviceless.length} 个用例中未见张量，因此未做设备迁移`] : []),
  ];
}
