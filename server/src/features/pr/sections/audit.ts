import { type ApiAudit, obstacles, scoreOf, survivorsOf } from "../../audit/audit";
import { wrongOf } from "../../audit/mutants";
import type { PullRequestFacts } from "../facts";
import { blank, code, codes, list } from "../markdown";

/** Why the tests suffice: which wrong APIs they would catch. */
export function auditPart({ audits, apis }: PullRequestFacts): string[] {
  if (!audits || apis.length === 0) {
    return [
      blank(
        "这些用例为何足以验证上述 API。用 `--python` 重新起草，即可写入变异测试的结果。",
        "这些用例为何足以验证上述 API。用“修改回答”（Change Answers）选择审查，即可写入变异测试的结果。",
      ),
    ];
  }
  const failures = audits.failures.map(({ file, why }) => `${code(file)}：未能审查，${code(why)}。`);
  const hasSurvivors = audits.apis.some((each) => !each.obstacle && survivorsOf(each).length > 0);
  const isPartial = failures.length > 0 || audits.apis.some((each) => each.obstacle || each.mutants.length === 0);
  const wanted = [
    hasSurvivors ? "存活的变异体为何无需覆盖（或补充用例后重新起草）。" : "",
    isPartial ? "未能审查的部分，用例为何足够。" : "",
  ].join("");
  return [
    `变异测试（\`npukit audit\`）把 API 逐一换成错误的实现，检查用例能否发现。以下结果来自${audits.release ? ` PyTorch ${audits.release} 上的` : ""}**模拟运行**，未使用昇腾硬件：`,
    list([...audits.apis.map(resultOf), ...failures]),
    wanted && blank(wanted),
  ];
}

function resultOf(audit: ApiAudit): string {
  const { api, obstacle, tests, isValue, parametersNeverGiven, dtypesNeverTried, uncounted } = audit;
  if (obstacle) return `${code(api)}：未能审查，${obstacles[obstacle].zh}。`;
  if (tests.length === 0 && !isValue) return `${code(api)}：模拟运行中未见用例调用它。`;
  const details = [
    ...survivorsOf(audit).map((mutant) => `存活：${wrongOf(api, mutant).zh}`),
    parametersNeverGiven.length > 0 && `未传入的参数：${codes(parametersNeverGiven)}`,
    dtypesNeverTried.length > 0 && `支持清单中列出、但未测试的 dtype：${codes(dtypesNeverTried)}`,
    uncounted.length > 0 && `失败、跳过或无法模拟，因而未计入的用例：${codes(uncounted, 5)}`,
  ];
  return [`${code(api)}：${scoreOf(audit).zh}。`, ...details.filter(Boolean)].join("\n  - ");
}
