import { anyHardware } from "../../facts/support";
import type { ApiReport, ReleaseSupport } from "../api/describe";
import { type Adaptation, adaptationsIn, type ChangedLines } from "./adaptations";
import { type Evidence, evidenceOf, wasOnNpu } from "./evidence";
import { blank, code, fillTemplate, list, table } from "./markdown";
import type { TestDevice, TestSubject } from "./subjects";

// The repository's template and its reviewers are Chinese, so the draft is too, whatever the display language.

/** A test file or a patch that the pull request adds or changes. */
export interface ChangedTest {
  /** In the checkout. */
  readonly path: string;
  /** For a patch, the upstream file. */
  readonly target: string | undefined;
  readonly isNew: boolean;
  readonly changes: readonly ChangedLines[];
  /** The new and the changed ones. Undefined for a patch that could not be applied to an upstream checkout. */
  readonly tests: readonly TestSubject[] | undefined;
  readonly evidence: readonly Evidence[];
}

export interface PullRequestFacts {
  readonly files: readonly ChangedTest[];
  /** Changed files that are not tests, and deleted ones. */
  readonly others: readonly string[];
  readonly apis: readonly ApiReport[];
}

const deviceNames: Readonly<Record<TestDevice, string>> = {
  npu: "NPU",
  cuda: "CUDA（未适配）",
  cpu: "CPU",
  none: "未见张量",
  skipped: "在 NPU 主机上不会运行",
  unknown: blank("无法静态判断"),
};

const adaptationNames: Readonly<Record<Adaptation, string>> = {
  "transfer-added": "导入 `transfer_to_npu`，把 CUDA 调用映射到 NPU",
  "transfer-removed": "移除 `transfer_to_npu` 的导入",
  "torch-npu-imported": "导入 `torch_npu`",
  "cuda-rewritten": "把 CUDA 写法改为 NPU 写法",
  "tensors-moved": "把数据迁移到 NPU",
  "skip-added": `新增跳过条件，${blank("原因")}`,
  "skip-removed": "移除跳过条件",
  other: `其他修改，${blank("内容与原因")}`,
};

/** `exposed` are the configuration files that the commits hold with hosts or variables in them. */
export function draftOf(
  template: string,
  { files, others, apis }: PullRequestFacts,
  exposed: readonly string[] = [],
): string {
  const names = others.map(code).join("、");
  const plan = [
    "**一、API 范围**",
    list(apis.map(({ name }) => code(name))),
    blank("核对 API 范围，并说明各 API 的功能。"),
    "**二、测试用例**（设备取自运行日志；没有日志时由静态分析得出）",
    ...files.flatMap(testsOf),
    blank("PyTorch 社区是否已有直接用例，以及这些用例为何足以验证上述 API。"),
    "**三、NPU 适配**",
    ...files.flatMap(adaptationsOf),
    others.length > 0 ? blank(`说明其他改动：${names}。`) : "",
    blank("API 本身是否需要为 NPU 修改，以及理由。"),
  ];
  const scope = others.length > 0 ? `除测试外，还改动了 ${names}。` : "本次只改动了测试文件。";
  const sections: [string, string[]][] = [
    ["合入来源", [blank("勾选来源，并附上 issue 链接。")]],
    ["修改方案", plan],
    ["资料变更", [...supportOf(apis), blank("是否需要补充资料；如不需要，填写“不涉及”。")]],
    ["接口变更", [scope, blank("是否涉及接口变更；如不涉及，填写“不涉及”。")]],
    ["功能验证", files.flatMap(verificationOf)],
    ["CheckList", [blank("逐项自检后勾选。")]],
  ];
  const texts = new Map(sections.map(([title, parts]) => [title, parts.filter(Boolean).join("\n\n")]));
  const warnings = exposed.map((name) => blank(`${code(name)} 含有主机或环境变量。推送之前请把它从每个提交中移除。`));
  return [...warnings, fillTemplate(template, texts)].join("\n\n");
}

/** What a run saw outranks what the analysis expects. */
function deviceOf(test: TestSubject, evidence: readonly Evidence[]): string {
  const seen = wasOnNpu(evidence, test);
  if (seen) return deviceNames.npu;
  const isExpected = test.device !== "cpu" && test.device !== "none";
  return seen === false && isExpected ? blank("运行中未见使用 NPU") : deviceNames[test.device];
}

function testsOf({ path, target, isNew, tests, evidence }: ChangedTest): string[] {
  const title = `${isNew ? "新增" : "修改"} ${code(path)}${target ? `，适配社区用例 ${code(target)}` : ""}`;
  if (!tests)
    return [`${title}。`, blank("涉及的用例及其设备。把 `upstream` 设为补丁适用的 PyTorch 代码目录即可自动列出。")];
  if (tests.length === 0) return [`${title}，没有直接改动任何用例。`];
  const rows = tests.map((test) => [
    code(test.name),
    deviceOf(test, evidence),
    [
      ...new Set(
        test.calls.map((api) =>
          code(
            api.name
              .split(".")
              .slice(api.owner ? -2 : -1)
              .join("."),
          ),
        ),
      ),
    ].join("、"),
  ]);
  return [`${title}，涉及 ${tests.length} 个用例：`, table(["用例", "设备", "调用的 API"], rows)];
}

/** Importing transfer_to_npu adapts the tests that use CUDA without changing a line of theirs. */
export function touches(change: ChangedLines, { firstLine, lastLine, speaksOfCuda }: TestSubject): boolean {
  const { line, added } = change;
  if (speaksOfCuda && adaptationsIn(change).includes("transfer-added")) return true;
  return line <= lastLine && line + Math.max(added.length, 1) > firstLine;
}

function adaptationsOf({ path, target, isNew, changes, tests = [] }: ChangedTest): string[] {
  if (isNew && target === undefined) return [];
  const items = Object.entries(adaptationNames).flatMap(([kind, name]) => {
    const places = changes.filter((change) => adaptationsIn(change).some((each) => each === kind));
    const where = tests.filter((test) => places.some((change) => touches(change, test))).map((test) => code(test.name));
    return places.length === 0
      ? []
      : `${name}（${places.length} 处${where.length > 0 ? `：${where.join("、")}` : ""}）`;
  });
  return items.length === 0 ? [] : [`${code(path)}：`, list(items)];
}

function supportOf(apis: readonly ApiReport[]): string[] {
  const releases = apis[0]?.releases.map(({ release }) => release);
  if (!releases) return [];
  const cell = ({ listed, hardware }: ReleaseSupport): string => {
    const marks = Object.entries(hardware).map(
      ([name, ticked]) => `${name === anyHardware ? "NPU" : name} ${ticked ? "✔" : "✘"}`,
    );
    return listed ? marks.join("，") || "已收录" : "未收录";
  };
  const rows = apis.map(({ name, listedAs, releases: each }) => [
    code(name) + (listedAs ? `（清单中为 ${code(listedAs)}）` : ""),
    ...each.map(cell),
  ]);
  return ["各版本支持清单的收录情况（未收录表示未验证，并非不支持）：", table(["API", ...releases], rows)];
}

function verificationOf({ path, target, tests, evidence }: ChangedTest): string[] {
  const title = `${code(target ?? path)}${target ? "（已应用补丁）" : ""}：`;
  if (!tests) return [title, blank("运行日志。没有可应用该补丁的 `upstream`，无法确认日志对应的文件。")];
  return [title, ...evidenceOf(evidence, tests)];
}
