import type { PullRequestFacts } from "./facts";
import { blank, code, fillTemplate } from "./markdown";
import { adaptationPart } from "./sections/adaptation";
import { apiPart } from "./sections/apis";
import { auditPart } from "./sections/audit";
import { documentsPart, interfacePart } from "./sections/documents";
import { testsPart } from "./sections/tests";
import { upstreamPart } from "./sections/upstream";
import { verificationPart } from "./sections/verification";
import { titleOf } from "./task";

// The repository's template and its reviewers are Chinese, so the draft is too, whatever the display language.

/** The title, then the description. `exposed` are the configuration files that the commits hold with hosts in them. */
export function draftOf(template: string, facts: PullRequestFacts, exposed: readonly string[] = []): string {
  const plan = [
    "**一、API 说明**",
    ...apiPart(facts),
    "**二、PyTorch 社区用例**",
    ...upstreamPart(facts),
    "**三、测试用例及其完备性**",
    ...testsPart(facts),
    ...auditPart(facts),
    "**四、NPU 适配**",
    ...adaptationPart(facts),
  ];
  const sections: [string, string[]][] = [
    ["合入来源", [facts.issue ? `关联 issue：<${facts.issue}>` : blank("issue 链接（`--issue`）。", "issue 链接。")]],
    ["修改方案", plan],
    ["资料变更", documentsPart(facts)],
    ["接口变更", interfacePart(facts)],
    ["功能验证", verificationPart(facts)],
  ];
  const texts = new Map(sections.map(([title, parts]) => [title, parts.filter(Boolean).join("\n\n")]));
  const warnings = exposed.map((name) => blank(`${code(name)} 含有主机或环境变量。推送之前请把它从每个提交中移除。`));
  return [...warnings, titleOf(facts), fillTemplate(template, texts)].join("\n\n");
}
