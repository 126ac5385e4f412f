import type { TestStatus } from "../run/output";
import { type Judgement, verdictNames } from "../run/verdict";
import { blank, code, codeBlock, table } from "./markdown";

export interface LoggedRun extends Judgement {
  readonly command: string;
  readonly startedAt: string;
  readonly output: string;
}

export interface SelectedRun extends LoggedRun {
  readonly tests: readonly {
    /** As it ran: `TestAddNPU.test_add_npu_float32`. */
    readonly name: string;
    /** As it is written: `TestAdd.test_add`. */
    readonly source: string;
    readonly status: TestStatus;
  }[];
}

export interface Evidence {
  /** Undefined for a release that no environment has. */
  readonly environment: string | undefined;
  readonly release: string | undefined;
  /** `stale`: there is a log, but not of the file as it is now. */
  readonly run: LoggedRun | "missing" | "stale";
  /** Runs of some of its tests as they are now, since any run of all. Oldest first. */
  readonly selections: readonly SelectedRun[];
}

const logLines = 60;

const statusNames: Readonly<Record<TestStatus, string>> = {
  passed: "通过",
  failed: "失败",
  errored: "出错",
  skipped: "跳过",
  "expected-failure": "预期失败",
};

/** A table of release by result, then the logs. `changed` names the tests that the pull request must prove. */
export function evidenceOf(evidence: readonly Evidence[], changed: readonly string[]): string[] {
  const rows = evidence.map(({ environment, release, run, selections }) => [
    release === undefined ? blank("版本") : code(release),
    environment === undefined ? blank("环境") : code(environment),
    [
      ...(typeof run === "string" && selections.length > 0 ? [] : [resultOf(run)]),
      ...(selections.length > 0 ? selectionResults(selections, typeof run === "string" ? changed : []) : []),
    ].join("；"),
  ]);
  const logs = evidence.flatMap(({ environment = "", run, selections }) =>
    [...(typeof run === "string" ? [] : [run]), ...selections].flatMap(({ startedAt, command, output }) => [
      `${code(environment)}，${startedAt}：`,
      codeBlock(`$ ${command}\n${tailOf(output)}`),
    ]),
  );
  return [table(["版本", "环境", "结果"], rows), ...logs];
}

function resultOf(run: Evidence["run"]): string {
  if (run === "missing") return blank("没有运行日志");
  if (run === "stale") return blank("日志已过期：所运行的文件与当前内容不同");
  const name = verdictNames[run.verdict].zh;
  return run.verdict === "passed"
    ? `${name}（${run.detail.zh}）`
    : `${name}（${code(run.detail.zh)}），${blank("原因")}`;
}

/** A run of some tests says nothing of the others, so each is named with its last result. */
function selectionResults(selections: readonly SelectedRun[], wanted: readonly string[]): string[] {
  const tests = [...new Map(selections.flatMap((run) => run.tests).map((test) => [test.name, test])).values()];
  const results = tests.map(({ name, status }) => `${code(name)} ${statusNames[status]}`);
  const unproven = wanted.filter((name) => !tests.some(({ source }) => source === name));
  const isLatest = (run: SelectedRun): boolean => run.tests.some((test) => tests.includes(test));
  return [
    `仅运行了部分用例（\`-k\`）：${results.join("、")}`,
    ...selections.filter((run) => run.verdict !== "passed" && isLatest(run)).map(resultOf),
    ...(unproven.length > 0 ? [blank(`未运行：${unproven.map(code).join("、")}`)] : []),
  ];
}

function tailOf(output: string): string {
  const lines = output.trim().split(/\r?\n/);
  const omitted = lines.length - logLines;
  return (omitted > 0 ? [`……（省略前 ${omitted} 行）`, ...lines.slice(omitted)] : lines).join("\n");
}
