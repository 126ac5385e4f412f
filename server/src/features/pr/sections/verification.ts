import { evidenceOf } from "../evidence";
import type { PullRequestFacts } from "../facts";
import { blank, code, codes } from "../markdown";

/** The logs of each file, and one blank for all the runs that are still to be made. */
export function verificationPart({ files }: PullRequestFacts): string[] {
  const parts = files.flatMap(({ path, target, tests, evidence }) => {
    const title = `${code(target ?? path)}${target ? "（已应用补丁）" : ""}：`;
    if (!tests) return [title, "没有可应用该补丁的 `upstream`，无法确认日志对应的文件。"];
    const hasRows = evidence.some(({ label, runs, differing }) => label ?? differing ?? runs.length > 0);
    return hasRows ? [title, ...evidenceOf(evidence, tests)] : [];
  });
  const unproved = files
    .filter(({ evidence }) => evidence.length === 0 || evidence.some(({ runs }) => runs.length === 0))
    .map(({ path, target }) => target ?? path);
  const wanted = `${codes(unproved)} 在 NPU 上的运行结果：在尚无日志的环境中执行 \`npukit run\` 后重新起草。`;
  return [...parts, unproved.length > 0 ? blank(wanted) : ""];
}
