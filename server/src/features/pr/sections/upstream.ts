import { groupedBy } from "../../../text/grouping";
import type { PullRequestFacts, UpstreamTest, UpstreamUses } from "../facts";
import { blank, code, codes, list } from "../markdown";
import { isDedicated } from "../subjects";

const [mostFiles, mostTests] = [3, 3];

/** Whether PyTorch tests the APIs, and so why the change is a new test or a patch. */
export function upstreamPart({ upstream, apis, files }: PullRequestFacts): string[] {
  if (apis.length === 0) return ["API 范围未定，尚未检索。"];
  if (!upstream)
    return [
      blank(
        "PyTorch 社区是否已有直接用例：用 `--upstream` 指定 PyTorch 代码目录后重新起草。",
        "PyTorch 社区是否已有直接用例：设置 `npukit.upstream` 后重新起草。",
      ),
    ];
  const patched = files.flatMap(({ target }) => target ?? []);
  const own = files.flatMap(({ path, target }) => (target ? [] : path));
  const isAdapted = ({ tests }: UpstreamUses): boolean => tests.some(({ file }) => patched.includes(file));
  const groups = groupedBy(upstream.apis, (uses) => {
    if (isAdapted(uses)) return "adapted";
    // A test of a member is one of its class too.
    if (upstream.apis.some((each) => each.api.owner?.identity === uses.api.identity && isAdapted(each)))
      return "holder";
    if (uses.tests.some((test) => isDedicated(test, uses.api))) return "dedicated";
    return uses.unsearched > 0 ? "open" : "lacking";
  });
  const names = (kind: "adapted" | "dedicated" | "open" | "lacking"): string =>
    codes((groups.get(kind) ?? []).map(({ api }) => api.name));
  const adapted = patched.filter((file) => upstream.apis.some(({ tests }) => tests.some((test) => test.file === file)));
  const indirect = patched.filter((file) => !adapted.includes(file));
  const reasons = [
    adapted.length > 0 && `${codes(adapted)} 已有 ${names("adapted")} 的用例，因此以补丁的方式适配。`,
    indirect.length > 0 && `本 PR 以补丁的方式适配 ${codes(indirect)}，其中未发现对上述 API 的直接使用。`,
    own.length > 0 &&
      names("lacking") &&
      `未发现以 ${names("lacking")} 命名且带断言的社区用例，因此在 ${codes(own)} 中补充。`,
  ];
  const wanted = [
    own.length > 0 && names("dedicated") && `${names("dedicated")} 已有专门的社区用例，为何另写用例而不提交补丁。`,
    own.length > 0 &&
      names("open") &&
      `${names("open")} 的检索未完成，请用 \`npukit api --tests\` 确认社区有无专门用例。`,
  ].filter(Boolean);
  return [
    `已检索 PyTorch ${upstream.release ? `${upstream.release} ` : ""}的 \`test/\` 目录（静态分析，不含间接调用）：`,
    list(upstream.apis.map((uses) => `${code(uses.api.name)}：${found(uses, patched)}`)),
    reasons.filter(Boolean).join(""),
    wanted.length > 0 ? blank(wanted.join("")) : "",
  ];
}

function found({ api, tests, unresolved, unsearched }: UpstreamUses, patched: readonly string[]): string {
  const rank = (test: UpstreamTest): number =>
    4 * Number(patched.includes(test.file)) + 2 * Number(isDedicated(test, api)) + Number(test.asserted);
  const byFile = groupedBy(
    tests.toSorted((a, b) => rank(b) - rank(a)),
    ({ file }) => file,
  );
  const places = [...byFile].slice(0, mostFiles).map(([file, all]) => {
    const names = all.map(({ test }) => test);
    return `${code(file)}（${codes(names, mostTests)}）`;
  });
  const asserted = tests.filter((test) => test.asserted).length;
  const more = byFile.size > mostFiles ? ` 等 ${byFile.size} 个文件` : "";
  const opInfo = api.definition?.opInfo;
  return [
    tests.length > 0 &&
      `有 ${tests.length} 个用例或辅助函数直接使用它（${asserted} 个带断言），见 ${places.join("、")}${more}。`,
    tests.length + unsearched === 0 && (unresolved > 0 ? "未能确认有直接使用它的用例。" : "未发现直接使用它的用例。"),
    unsearched > 0 && `检索未完成，还有 ${unsearched} 个含此名称的文件没有分析。`,
    unresolved > 0 && `另有 ${unresolved} 处同名成员，因对象类型未知而未计入。`,
    opInfo && `OpInfo 数据库中有条目 ${code(opInfo)}，遍历该数据库的用例也会覆盖它。`,
  ]
    .filter(Boolean)
    .join("");
}
