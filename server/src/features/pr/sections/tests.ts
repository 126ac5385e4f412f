import type { Api } from "../../api/catalog";
import { type Evidence, wasOnNpu } from "../evidence";
import type { ChangedTest, PullRequestFacts } from "../facts";
import { code, codes, table } from "../markdown";
import { isSameApi, type TestDevice, type TestSubject } from "../subjects";

const deviceNames: Readonly<Record<TestDevice, string>> = {
  npu: "NPU",
  cuda: "CUDA（未适配）",
  cpu: "CPU",
  none: "未见张量",
  skipped: "在 NPU 主机上不会运行",
  unknown: "运行时确定",
};

/** A patch that changes more tests than this has rows only for those of the task's APIs. */
const mostRows = 30;

/** A line for each test. */
export function testsPart({ files, apis }: PullRequestFacts): string[] {
  const task = apis.map(({ api }) => api);
  return files.flatMap((file) => testsOf(file, task));
}

/** What a run saw outranks what the analysis expects. */
export function deviceOf(test: TestSubject, evidence: readonly Evidence[]): string {
  const seen = wasOnNpu(evidence, test);
  if (seen) return deviceNames.npu;
  const isExpected = test.device !== "cpu" && test.device !== "none";
  return seen === false && isExpected ? "运行中未见使用 NPU" : deviceNames[test.device];
}

function testsOf({ path, target, isNew, tests, evidence }: ChangedTest, apis: readonly Api[]): string[] {
  const title = `${isNew ? "新增" : "修改"} ${code(path)}${target ? `，适配社区用例 ${code(target)}` : ""}`;
  if (!tests) return [`${title}。没有可应用该补丁的 PyTorch 代码目录，因此未列出用例。`];
  if (tests.length === 0) return [`${title}，没有直接改动任何用例。`];
  const isAll = target === undefined || tests.length <= mostRows;
  const shown = isAll ? tests : tests.filter((test) => usedBy(test, apis).length > 0).slice(0, mostRows);
  const rows = shown.map((test) => [code(test.name), deviceOf(test, evidence), contentOf(test, apis)]);
  const count = `${title}，涉及 ${tests.length} 个用例`;
  if (rows.length === 0) return [`${count}。`];
  return [
    `${count}${isAll ? "" : `，以下是其中 ${rows.length} 个`}（设备取自运行日志，没有日志时由静态分析得出）：`,
    table(["用例", "设备", "验证内容"], rows),
  ];
}

function usedBy({ uses }: TestSubject, apis: readonly Api[]): Api[] {
  return apis.filter((api) => uses.some((each) => isSameApi(each, api)));
}

function contentOf(test: TestSubject, apis: readonly Api[]): string {
  const { summary, calls, assertions, raises } = test;
  const used = usedBy(test, apis);
  const short = ({ name, owner }: Api): string =>
    name
      .split(".")
      .slice(owner ? -2 : -1)
      .join(".");
  const names = [...new Set((used.length > 0 ? used : calls).map(short))].filter((name) => name !== "Tensor.npu");
  return [
    summary && code(summary),
    names.length > 0 && `使用 ${codes(names, 5)}`,
    assertions > 0 && `${assertions} 处断言`,
    raises.length > 0 && `预期抛出 ${codes(raises)}`,
  ]
    .filter(Boolean)
    .join("；");
}
