import { type Localized, say } from "../../text/localized";
import { textOfDoubt } from "./doubts";
import type { TestResult } from "./results";

export function listed(what: Localized, names: readonly string[]): Localized {
  return say(`${what.en}: ${names.join(", ")}`, `${what.zh}：${names.join("、")}`);
}

export const notModelled = say("not modelled", "未建模");
export const failedAsExpected = say("failed as expected", "预期失败");

/** All that a status does not say of a test, or of the tests generated from one method. Failures are apart. */
export function remarksOn(results: readonly TestResult[]): Localized[] {
  const gathered = (what: Localized, pick: (result: TestResult) => readonly string[] | undefined): Localized[] => {
    const names = [...new Set(results.flatMap((result) => pick(result) ?? []))];
    return names.length > 0 ? [listed(what, names)] : [];
  };
  const passes = results.filter(({ status }) => status === "passed");
  const stayedOnCpu = passes.length > 0 && results.every(({ touchedNpu }) => touchedNpu === false);
  const doubts = new Map(results.flatMap((result) => result.doubts.map(textOfDoubt)).map((text) => [text.en, text]));
  return [
    ...[...doubts.values()].map(({ en, zh }) => say(`doubt: ${en}`, `存疑：${zh}`)),
    ...gathered(say("skipped", "已跳过"), ({ status, skipReason }) => (status === "skipped" ? [skipReason ?? ""] : [])),
    ...gathered(say("skipped subtest", "已跳过子测试"), ({ skippedSubtests }) =>
      skippedSubtests.map(({ subtest, reason }) => `${subtest} ${reason}`),
    ),
    ...(results.some(({ status }) => status === "expected-failure") ? [failedAsExpected] : []),
    ...gathered(notModelled, (result) => result.notModelled),
    ...gathered(
      say("arguments and shapes were checked, but no values", "已检查参数和形状，但未检查数值"),
      ({ shapesChecked }) => shapesChecked,
    ),
    ...(stayedOnCpu ? [say("never touched the NPU", "从未使用 NPU")] : []),
    ...gathered(say("falls back to the CPU", "回退到 CPU"), ({ cpuFallbacks }) => cpuFallbacks),
  ];
}
