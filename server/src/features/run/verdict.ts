import { type Localized, say } from "../../text/localized";
import type { Progress, ReportedCrash, TestStatus } from "./events";
import { failedAsExpected, listed, notModelled } from "./remarks";
import type { TestResult } from "./results";

export const verdictNames = {
  passed: say("passed", "通过"),
  failed: say("failed", "失败"),
  "all-skipped": say("all skipped", "全部跳过"),
  "expected-failure": failedAsExpected,
  "nothing-ran": say("nothing ran", "未运行任何测试"),
  "not-modelled": notModelled,
  crashed: say("crashed", "异常退出"),
  "timed-out": say("timed out", "超时"),
  cancelled: say("cancelled", "已取消"),
  disconnected: say("disconnected", "连接中断"),
  unavailable: say("could not start", "无法启动"),
} as const;

export type Verdict = keyof typeof verdictNames;

export interface Judgement {
  readonly verdict: Verdict;
  /** One line: the counts, or what went wrong. */
  readonly detail: Localized;
}

export const cancelled: Judgement = { verdict: "cancelled", detail: say("ended on request", "已按要求结束") };

/** By the numbers that Linux gives them. A shell reports a signal as 128 more than its number. */
const signals: Readonly<Record<number, string>> = {
  4: "SIGILL",
  6: "SIGABRT",
  7: "SIGBUS",
  8: "SIGFPE",
  9: "SIGKILL",
  11: "SIGSEGV",
  15: "SIGTERM",
};

/** On a Python that ran and exited. Only a test that was reported to pass makes a pass. */
export function judge(
  exitCode: number,
  progress: Progress,
  results: readonly TestResult[],
  exception: string | undefined,
): Judgement {
  const has = (...statuses: TestStatus[]): boolean => results.some(({ status }) => statuses.includes(status));
  const [begun, ended] = [progress.count("begin"), progress.count("end")];
  const isComplete = begun > 0 && begun === ended && progress.unfinished().length === 0;
  if (isComplete && has("failed", "errored")) return { verdict: "failed", detail: tally(results) };
  if (progress.isDamaged) {
    return {
      verdict: "crashed",
      detail: say("the results were altered on their way here", "测试结果在传输途中被改动"),
    };
  }
  const gaps = progress.crash?.notModelled ?? [];
  if (gaps.length > 0) return { verdict: "not-modelled", detail: listed(say("the file needs", "该文件需要"), gaps) };
  // unittest exits with 1 for a test that was not modelled, and with 5, like pytest, when no test ran.
  const isExplained = exitCode === 0 || (isComplete && (exitCode === 5 || (exitCode === 1 && has("not-modelled"))));
  if (!isExplained || progress.crash) {
    const signal = signals[exitCode - 128];
    const cause = signal
      ? say(`Python was ended by ${signal}`, `Python 被 ${signal} 信号终止`)
      : (failedImport(progress.crash) ??
        say(`Python exited with code ${exitCode}`, `Python 以退出码 ${exitCode} 结束`));
    const why = exception?.split("\n")[0];
    return { verdict: "crashed", detail: why ? say(`${cause.en}: ${why}`, `${cause.zh}：${why}`) : cause };
  }
  if (begun === 0) {
    const detail = say(
      "no runner started; does the file call run_tests()?",
      "没有启动测试运行器；文件是否调用了 run_tests()？",
    );
    return { verdict: "nothing-ran", detail };
  }
  if (!isComplete) {
    return { verdict: "crashed", detail: say("Python exited before the tests ended", "Python 在测试结束前退出") };
  }
  if (has("passed")) return { verdict: "passed", detail: tally(results) };
  if (has("not-modelled")) {
    const names = [...new Set(results.flatMap((result) => result.notModelled ?? []))];
    const shown = names.length > 3 ? [...names.slice(0, 3), "…"] : names;
    return { verdict: "not-modelled", detail: listed(tally(results), shown) };
  }
  if (has("expected-failure")) return { verdict: "expected-failure", detail: tally(results) };
  if (has("skipped")) return { verdict: "all-skipped", detail: tally(results) };
  return { verdict: "nothing-ran", detail: say("no test was found or selected", "没有找到或选中任何测试") };
}

function failedImport(crash: ReportedCrash | undefined): Localized | undefined {
  const { conftest, missing } = crash ?? {};
  if (conftest) return say(`${conftest} cannot be imported`, `无法导入 ${conftest}`);
  return missing ? say(`${missing} is not installed`, `未安装 ${missing}`) : undefined;
}

export function tally(results: readonly TestResult[]): Localized {
  const count = (...statuses: TestStatus[]): number => results.filter(({ status }) => statuses.includes(status)).length;
  const doubted = results.filter(({ status, doubts }) => status === "passed" && doubts.length > 0);
  const counts: [number, Localized][] = [
    [count("passed"), say("passed", "通过")],
    [doubted.length, say("of them with doubts", "通过但存疑")],
    [count("failed", "errored"), say("failed", "失败")],
    [count("expected-failure"), failedAsExpected],
    [count("skipped"), say("skipped", "跳过")],
    [count("not-modelled"), notModelled],
  ];
  const shown = counts.filter(([number]) => number > 0);
  return say(
    shown.map(([number, word]) => `${number} ${word.en}`).join(", "),
    shown.map(([number, word]) => `${number} 个${word.zh}`).join("，"),
  );
}
