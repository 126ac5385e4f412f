import { groupedBy } from "../../text/grouping";
import type { KeptLog } from "../run/log";
import type { Host } from "../run/observation";
import { verdictNames } from "../run/verdict";
import { blank, blankMark, code, codeBlock, table } from "./markdown";
import { brokeDown, idOf, type Run, resultsFor, resultsOf } from "./standing";
import type { TestSubject } from "./subjects";

export interface Evidence {
  /** Undefined for a release that no environment has. */
  readonly environment: string | undefined;
  /** The release that the environment is meant to have, for a row with no run. */
  readonly label: string | undefined;
  /** The standing runs of the files as they are now, oldest first. */
  readonly runs: readonly Run[];
  /** If it has only logs of other content, a file that differs. */
  readonly differing: string | undefined;
  /** Takes what is private out of a text from its configuration or its logs. */
  redact(text: string): string;
}

export type Claimed = Pick<TestSubject, "name" | "device" | "onlyRaises">;

const logLines = 60;

/** Why a changed test is not proved. */
const shortfalls = {
  failed: "失败",
  missing: "未运行",
  skipped: "被跳过",
  "expected-failure": "预期失败",
  idle: "未见使用 NPU",
} as const;

type Standing = keyof typeof shortfalls | "proved" | "needs no device";

/** A table of release by result, then the logs. `changed` are the tests that the pull request must prove. */
export function evidenceOf(evidence: readonly Evidence[], changed: readonly TestSubject[]): string[] {
  const rows = evidence.map((each) => {
    const { environment, label, runs, redact } = each;
    const release = runs.length === 0 ? label : runs.findLast((run) => run.host && run.release)?.release;
    return [
      release === undefined ? "—" : code(release),
      environment === undefined ? "—" : code(redact(environment)),
      resultOf(each, changed),
    ];
  });
  const logs = evidence.flatMap(({ environment = "", runs, redact }) =>
    runs.flatMap(({ startedAt, command, output, host }) => [
      `${code(redact(environment))}，${startedAt}，${hostOf(host)}：`,
      codeBlock(redact(`$ ${command}\n${tailOf(output)}`)),
    ]),
  );
  return [table(["版本", "环境", "结果"], rows), ...logs];
}

/** Whether the draft's row for these runs says that the tests passed, and leaves nothing to explain. */
export function isProved(evidence: Evidence, changed: readonly Claimed[]): boolean {
  return evidence.runs.length > 0 && !resultOf(evidence, changed).includes(blankMark);
}

/** Whether the runs saw a test use the NPU. Undefined if it passed in none that could tell. */
export function wasOnNpu(evidence: readonly Evidence[], { name }: TestSubject): boolean | undefined {
  const results = evidence.flatMap(({ runs }) => resultsFor(resultsOf(runs.filter(({ host }) => host)), name));
  const passes = results.filter(({ status }) => status === "passed");
  const hasNpu = evidence.some(({ runs }) => runs.some(({ host }) => host?.device));
  return passes.length === 0 ? undefined : hasNpu && passes.some(({ touchedNpu }) => touchedNpu);
}

function hostOf(host: Host | undefined): string {
  const { device, cann, torch, torchNpu, python } = host ?? {};
  const facts = Object.entries({ 设备: device, CANN: cann, torch, torch_npu: torchNpu, Python: python });
  const known = facts.flatMap(([name, value]) => (value ? `${name} ${code(value)}` : []));
  const unknown = facts.flatMap(([name, value]) => (value ? [] : name));
  return [...known, ...(unknown.length > 0 ? [blank(`日志中没有：${unknown.join("、")}`)] : [])].join("，");
}

/** Only this says 通过, and only of tests that passed where there was an NPU. */
function resultOf({ runs, differing, redact }: Evidence, changed: readonly Claimed[]): string {
  const last = runs.at(-1);
  if (!last) return differing ? `日志已过期：所运行的 ${code(differing)} 与当前内容不同` : "没有运行日志";
  const mishaps = runs.filter((run) => run.verdict === "failed" || brokeDown(run)).map((run) => mishapOf(run, redact));
  if (brokeDown(last)) return mishaps.join("；");
  if (!last.host) return [...mishaps, blank("旧版日志没有记录设备和版本，请重新运行")].join("；");
  if (!last.host.device) return [...mishaps, blank("运行时未见 NPU，不能作为依据")].join("；");

  const results = resultsOf(runs.filter((run) => !brokeDown(run)));
  const usedNpu = results.some(({ status, touchedNpu }) => status === "passed" && touchedNpu);
  const groups = groupedBy(changed, (test) => standingOf(test, resultsFor(results, test.name), usedNpu));
  const names = (...kinds: Standing[]): string =>
    kinds.flatMap((kind) => groups.get(kind)?.map(({ name }) => code(name)) ?? []).join("、");
  const whole = runs.find(({ isWhole }) => isWhole);
  const blanks = Object.entries(shortfalls).flatMap(([kind, why]) =>
    groups.has(kind as Standing) ? blank(`${why}：${names(kind as Standing)}`) : [],
  );
  // A change to a file's imports or helpers concerns all of its tests.
  if (changed.length === 0 && !(whole && usedNpu)) blanks.push(blank(whole ? shortfalls.idle : "未运行整个文件"));
  const isClean = mishaps.length + blanks.length === 0;
  const passed = names("proved", "needs no device");
  const claim =
    isClean && whole?.verdict === "passed" && runs.length === 1
      ? `通过（${whole.detail.zh}）`
      : passed && `${passed} 通过`;
  const idle = groups.has("needs no device") ? `其中未使用 NPU：${names("needs no device")}` : "";
  const parts = [claim || (isClean ? "通过" : ""), idle, ...mishaps, ...blanks].filter(Boolean).join("；");
  return whole ? parts : `仅运行了部分用例（\`-k\`）：${parts}`;
}

/**
 * A test with no tensor needs no device. Beside one that used the NPU, neither does its CPU twin, or a call that is
 * refused before it allocates anything.
 */
function standingOf({ device, onlyRaises }: Claimed, results: KeptLog["tests"], usedNpu: boolean): Standing {
  const has = (wanted: string): boolean => results.some(({ status }) => status === wanted);
  if (has("failed") || has("errored")) return "failed";
  if (has("expected-failure")) return "expected-failure";
  if (!has("passed")) return has("skipped") ? "skipped" : "missing";
  if (results.some(({ status, touchedNpu }) => status === "passed" && touchedNpu)) return "proved";
  return device === "none" || ((device === "cpu" || onlyRaises) && usedNpu) ? "needs no device" : "idle";
}

function mishapOf({ verdict, detail, tests }: Run, redact: Evidence["redact"]): string {
  const failed = [...new Set(tests.filter(({ status }) => status === "failed" || status === "errored").map(idOf))];
  // What ssh says of a lost connection names the machines behind an alias.
  const facts = verdict === "failed" ? failed.slice(0, 10) : verdict === "disconnected" ? [] : [detail.zh];
  const shown = facts.length > 0 ? `（${facts.map((each) => code(redact(each))).join("、")}）` : "";
  return `${verdictNames[verdict].zh}${shown}，${blank("原因")}`;
}

function tailOf(output: string): string {
  const lines = output.trim().split(/\r?\n/);
  const omitted = lines.length - logLines;
  return (omitted > 0 ? [`……（省略前 ${omitted} 行）`, ...lines.slice(omitted)] : lines).join("\n");
}
