import type { MutantId } from "../../facts/mutants";
import { type Localized, say } from "../../text/localized";
import { quoted, survivalOf } from "./mutants";

/** A test that passed, and called the API. A fixture that did so goes by its function's name. */
export interface Caller {
  /** `Class.test_name`, as the runner names it. */
  readonly name: string;
  /** Of the call in the test file, counted from 1. It is 0 for a call that no line of the file led to. */
  readonly line: number;
  /** False if only PyTorch's own code called it. */
  readonly direct: boolean;
  /** Where its arguments and results were. Empty for calls with no tensor. */
  readonly devices: readonly ("cpu" | "npu")[];
}

export interface SourceLine {
  /** The absolute path of the API's source. */
  readonly file: string;
  /** Counted from 1. */
  readonly line: number;
  readonly source: string;
}

export interface Branch extends SourceLine {
  /** The value of the condition in `source`. */
  readonly outcome: boolean;
}

export interface Coverage<Item> {
  readonly run: number;
  readonly total: number;
  readonly covered: readonly Item[];
  readonly missed: readonly Item[];
}

export interface Mutant extends MutantId {
  readonly name: string;
  readonly killed: boolean;
  /** The first test that failed or ran out of time; with `everyKiller`, all of them. */
  readonly killedBy: readonly string[];
  /** In the test file: the call that is nearest to catching it. */
  readonly testLine: number;
}

export const obstacles = {
  missing: say("this PyTorch does not have it", "此 PyTorch 中没有它"),
  module: say("it is a module", "它是模块"),
  "not-modelled": say("the stand-in does not model it", "替身设备没有模拟它"),
  unwatchable: say("its calls cannot be watched", "无法监视对它的调用"),
  unstable: say("the tests do not pass every time", "测试并非每次都能通过"),
  "no-passing-test": say("no test that calls it passed", "调用它的测试没有一个通过"),
} as const;

/** How well a file tests one API. Only tests that passed count. */
export interface ApiAudit {
  readonly api: string;
  /** Why it was not audited. The rest is then empty or partial, and means nothing. */
  readonly obstacle: keyof typeof obstacles | null;
  /** A constant or an enum, which is read and never called. */
  readonly isValue: boolean;
  readonly tests: readonly Caller[];
  /** Tests that called it, and failed, were skipped or were not modelled. */
  readonly uncounted: readonly string[];
  /** Null for an API with no Python source. */
  readonly lines: Coverage<SourceLine> | null;
  readonly branches: Coverage<Branch> | null;
  readonly parametersNeverGiven: readonly string[];
  /** Of those that the support table lists. */
  readonly dtypesNeverTried: readonly string[];
  readonly mutants: readonly Mutant[];
}

export interface AuditFinding {
  /** An error is an API that was not audited. */
  readonly severity: "error" | "warning" | "info";
  /** In the test file, counted from 1. */
  readonly line: number;
  readonly message: Localized;
  /** The place in the API's source that it is about. */
  readonly source?: Pick<SourceLine, "file" | "line">;
}

export function survivorsOf({ mutants }: ApiAudit): Mutant[] {
  return mutants.filter(({ killed }) => !killed);
}

/** Warnings are wrong APIs that would pass. Notices are what was not tried. */
export function findingsOf(audit: ApiAudit): AuditFinding[] {
  const { api, obstacle, tests, lines, branches, parametersNeverGiven, dtypesNeverTried, uncounted } = audit;
  const line = (tests.find(({ direct }) => direct) ?? tests[0])?.line || 1;
  if (obstacle) {
    const { en, zh } = obstacles[obstacle];
    return [{ severity: "error", line, message: say(`${api} was not audited: ${en}.`, `未能审查 ${api}：${zh}。`) }];
  }
  if (tests.length === 0 && !audit.isValue) {
    return [{ severity: "warning", line, message: say(`No test calls ${api}.`, `没有测试调用 ${api}。`) }];
  }
  const notice = (message: Localized, source?: SourceLine): AuditFinding => ({
    severity: "info",
    line,
    message,
    source,
  });
  const listed = (en: string, zh: string, names: readonly string[]): AuditFinding[] =>
    names.length > 0 ? [notice(say(`${en}: ${names.join(", ")}.`, `${zh}：${names.join("、")}。`))] : [];
  const missed = lines?.missed ?? [];
  const isUntried = (branch: Branch): boolean =>
    branches?.covered.some(
      ({ file, line, source }) => file === branch.file && line === branch.line && source === branch.source,
    ) ?? false;
  return [
    ...survivorsOf(audit).map((mutant): AuditFinding => {
      const source = mutant.line === undefined ? undefined : lines?.covered.find((each) => each.line === mutant.line);
      return { severity: "warning", line: mutant.testLine || line, message: survivalOf(api, mutant), source };
    }),
    ...missed.map((each) =>
      notice(say(`No test runs ${quoted(each.source)}.`, `没有测试执行 ${quoted(each.source)}。`), each),
    ),
    // A condition that was never reached is among the lines.
    ...(branches?.missed ?? []).filter(isUntried).map((each) => notice(untakenBranch(each), each)),
    ...listed("Parameters that no test gives", "没有测试传入的参数", parametersNeverGiven),
    ...listed(
      "Listed dtypes that no test tries on the NPU",
      "支持清单中列出、但未在 NPU 上测试的 dtype",
      dtypesNeverTried,
    ),
    ...listed("Tests that did not pass, and do not count", "未通过、因而不计入的测试", uncounted),
  ];
}

function untakenBranch({ source, outcome }: Branch): Localized {
  return say(
    `In no test is ${quoted(source)} ${outcome}.`,
    `没有测试使 ${quoted(source)} 为${outcome ? "真" : "假"}。`,
  );
}

/** One line: "7 of 9 mutants killed, 5 of 6 lines run". */
export function scoreOf(audit: ApiAudit): Localized {
  const { obstacle, mutants, lines, branches } = audit;
  if (obstacle) return say("not audited", "未审查");
  const killed = mutants.length - survivorsOf(audit).length;
  const parts = [
    mutants.length > 0
      ? say(`${killed} of ${mutants.length} mutants killed`, `杀死 ${killed}/${mutants.length} 个变异体`)
      : say("no mutant could be tried", "没有可尝试的变异体"),
    ...(lines?.total ? [say(`${lines.run} of ${lines.total} lines run`, `执行 ${lines.run}/${lines.total} 行`)] : []),
    ...(branches?.total
      ? [say(`${branches.run} of ${branches.total} branches taken`, `覆盖 ${branches.run}/${branches.total} 个分支`)]
      : []),
  ];
  return say(parts.map(({ en }) => en).join(", "), parts.map(({ zh }) => zh).join("，"));
}
