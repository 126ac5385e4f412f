import { type Localized, say } from "../../text/localized";
import type { Summary } from "./output";
import type { TestResult } from "./results";

export const verdictNames = {
  passed: say("passed", "通过"),
  failed: say("failed", "失败"),
  "all-skipped": say("all skipped", "全部跳过"),
  "nothing-ran": say("nothing ran", "未运行任何测试"),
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

/** On a Python that ran and exited. Only a test that was seen to pass makes a pass. */
export function judge(
  exitCode: number,
  summary: Summary | undefined,
  results: readonly TestResult[],
  exception: string | undefined,
): Judgement {
  if (summary && !summary.successful) return { verdict: "failed", detail: tally(results, summary) };
  // Since Python 3.12, unittest exits with 5 when no test ran.
  if (exitCode !== 0 && !(summary && exitCode === 5)) {
    const signal = signals[exitCode - 128];
    const cause = signal
      ? say(`Python was ended by ${signal}`, `Python 被 ${signal} 信号终止`)
      : say(`Python exited with code ${exitCode}`, `Python 以退出码 ${exitCode} 结束`);
    const why = exception?.split("\n")[0];
    return { verdict: "crashed", detail: why ? say(`${cause.en}: ${why}`, `${cause.zh}：${why}`) : cause };
  }
  if (!summary && results.length > 0) {
    return { verdict: "crashed", detail: say("Python exited before the tests ended", "Python 在测试结束前退出") };
  }
  if (!summary) {
    const detail = say(
      "unittest reported nothing; does the file call run_tests()?",
      "unittest 没有任何输出；文件是否调用了 run_tests()？",
    );
    return { verdict: "nothing-ran", detail };
  }
  const passes =
    results.length > 0 ? results.some(({ status }) => status !== "skipped") : summary.ran > summary.skipped;
  if (passes) return { verdict: "passed", detail: tally(results, summary) };
  if (summary.skipped > 0) return { verdict: "all-skipped", detail: tally(results, summary) };
  return { verdict: "nothing-ran", detail: say("no test was found or selected", "没有找到或选中任何测试") };
}

function tally(results: readonly TestResult[], { ran, skipped }: Summary): Localized {
  const count = (...statuses: TestResult["status"][]): number =>
    results.filter(({ status }) => statuses.includes(status)).length;
  // A file that does not pass its arguments to unittest prints no line for each test.
  const counts: [number, Localized][] =
    count("passed", "skipped") === 0 && ran > results.length
      ? [
          [ran, say("ran", "已运行")],
          [count("failed", "errored"), say("failed", "失败")],
          [skipped, say("skipped", "跳过")],
        ]
      : [
          [count("passed"), say("passed", "通过")],
          [count("failed", "errored"), say("failed", "失败")],
          [count("expected-failure"), say("failed as expected", "预期失败")],
          [skipped, say("skipped", "跳过")],
        ];
  const shown = counts.filter(([number]) => number > 0);
  return say(
    shown.map(([number, word]) => `${number} ${word.en}`).join(", "),
    shown.map(([number, word]) => `${number} 个${word.zh}`).join("，"),
  );
}
