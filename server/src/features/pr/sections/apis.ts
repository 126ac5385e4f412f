import { isNpuPath } from "../../../facts/cuda-names";
import { isPrivate } from "../../api/names";
import { kernelFact, subtitleOf } from "../../api/wording";
import type { PullRequestFacts, TaskApi } from "../facts";
import { blank, code, list } from "../markdown";

export function apiPart({ apis }: PullRequestFacts): string[] {
  return [
    apis.length > 0
      ? list(apis.map(described))
      : blank("本任务的 API：用 `--api` 指定后重新起草。", "本任务的 API：用“修改回答”（Change Answers）指定。"),
  ];
}

function described({ api: { name, owner, definedOn }, report }: TaskApi): string {
  // A torch.npu name is described by its CUDA twin, whose parameters may differ.
  const signature = isNpuPath(name) ? "" : (report.signature ?? "");
  const isInherited = definedOn !== undefined && definedOn !== owner?.identity && !isNpuPath(name);
  const module = isInherited && !definedOn.startsWith("torch") ? undefined : report.module;
  const facts = [
    subtitleOf({ ...report, module, fields: owner ? undefined : report.fields })?.zh,
    isInherited && `继承自 ${code(definedOn)}。`,
    isPrivate(name) && "私有接口。",
    report.kernel && kernelFact(report.kernel).zh,
  ].filter(Boolean);
  return code(name + signature) + (facts.length > 0 ? `：${facts.join("")}` : "");
}
