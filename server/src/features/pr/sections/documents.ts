import { anyHardware } from "../../../facts/support";
import type { ReleaseSupport } from "../../api/describe";
import { isPrivate } from "../../api/names";
import type { PullRequestFacts, TaskApi } from "../facts";
import { blank, code, codes, table } from "../markdown";

export const isDocument = (name: string): boolean => name.startsWith("docs/");
const isOfTests = (name: string): boolean => /^test(_upstream)?\//.test(name) && !name.endsWith(".toml");

/** Documents aside. */
export function isOnlyTests({ others }: PullRequestFacts): boolean {
  return others.every((name) => isOfTests(name) || isDocument(name));
}

export function interfacePart(facts: PullRequestFacts): string[] {
  const { others } = facts;
  if (isOnlyTests(facts)) return [`不涉及。本次只改动了测试${others.some(isDocument) ? "和资料" : ""}文件。`];
  const names = others.filter((name) => !isOfTests(name));
  return [`除测试外，还改动了 ${codes(names, 10)}。`, blank("是否涉及接口变更；如不涉及，填写“不涉及”。")];
}

export function documentsPart(facts: PullRequestFacts): string[] {
  const { apis, others } = facts;
  const names = (some: readonly TaskApi[]): string => codes(some.map(({ api }) => api.name));
  const secret = apis.filter(({ api }) => isPrivate(api.name));
  const own = apis.filter((each) => !secret.includes(each) && isTorchNpusOwn(each));
  const native = apis.filter((each) => !secret.includes(each) && !own.includes(each));
  const lacking = native.filter(({ undocumented }) => undocumented.length > 0);
  const listed = native.filter((each) => !lacking.includes(each));
  const reasons = [
    secret.length > 0 ? `${names(secret)} 是私有接口，无需列入支持清单。` : "",
    own.length > 0 ? `${names(own)} 不是 PyTorch 原生 API，不属于原生 API 支持清单。` : "",
    listed.length > 0 ? `${names(listed)} 在含有它的各版本的支持清单中均已标为支持。` : "",
    lacking.length > 0 ? `${names(lacking)} 不是私有接口，且至少有一个版本的支持清单未将其标为支持。` : "",
  ].join("");
  const changed = others.filter(isDocument);
  if (changed.length > 0) return [`涉及。本 PR 改动了 ${codes(changed, 10)}。${reasons}`, supportTable(native)];
  if (apis.length > 0 && lacking.length === 0 && isOnlyTests(facts))
    return [`不涉及。${reasons}`, supportTable(native)];
  const wanted =
    lacking.length > 0
      ? "补充条目的资料 PR 的链接（可用 `npukit support add` 生成条目），或无需补充的理由。"
      : "是否需要补充资料；如不需要，填写“不涉及”。";
  return [reasons, supportTable(native), blank(wanted)];
}

function isTorchNpusOwn({ api, report }: TaskApi): boolean {
  return /^torch(_npu|\.npu|\.ops\.npu)\./.test(api.name) && !report.releases.some(({ listed }) => listed);
}

function supportTable(apis: readonly TaskApi[]): string {
  const releases = apis[0]?.report.releases.map(({ release }) => release);
  if (!releases) return "";
  const cell = ({ listed, hardware }: ReleaseSupport): string => {
    const marks = Object.entries(hardware).map(
      ([name, ticked]) => `${name === anyHardware ? "NPU" : name} ${ticked ? "✔" : "✘"}`,
    );
    return listed ? marks.join("，") || "已收录" : "未收录";
  };
  const rows = apis.map(({ report: { name, listedAs, releases: each } }) => [
    code(name) + (listedAs ? `（清单中为 ${code(listedAs)}）` : ""),
    ...each.map(cell),
  ]);
  return table(["API", ...releases], rows);
}
