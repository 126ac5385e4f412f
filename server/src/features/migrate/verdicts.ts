import { type Localized, say } from "../../text/localized";
import type { Outcome } from "./outcomes";

/** One before, one for each style of move, and two to confirm the result. */
export const maxRuns = 6;

export interface TestVerdict {
  readonly name: string;
  readonly verdict: "proved" | "put-back" | "unproved";
  readonly reason?: Localized;
}

export function proofLine(tests: readonly TestVerdict[]): Localized {
  const count = (wanted: TestVerdict["verdict"]): number => tests.filter(({ verdict }) => verdict === wanted).length;
  return say(
    `On the stand-in, which is not an NPU: ${count("proved")} proved, ${count("put-back")} put back, ${count("unproved")} unproved.`,
    `在替身设备（并非 NPU）上：${count("proved")} 个已证实，${count("put-back")} 个已还原，${count("unproved")} 个未经证实。`,
  );
}

export function whatCameOf({ status, touchedNpu, detail }: Outcome): Localized {
  switch (status) {
    case "failed":
      return say(`on the stand-in it fails with ${detail.en}`, `它在替身设备上失败：${detail.zh}`);
    case "not-modelled":
      return say(`the stand-in does not model ${detail.en}`, `替身设备未模拟 ${detail.zh}`);
    case "skipped":
      return say(`the stand-in skips it (${detail.en})`, `它在替身设备上被跳过（${detail.zh}）`);
    case "expected-failure":
      return say("on the stand-in it fails, as it is marked to", "它在替身设备上按标记预期失败");
    case "missing":
      return say(`the run did not reach it (${detail.en})`, `运行未执行到它（${detail.zh}）`);
    case "passed":
      return touchedNpu
        ? say("its changes go with those of another test, which fails", "它的改动与另一个失败的测试相关联")
        : say("it passes without touching the NPU", "它没有用到 NPU 就通过了");
  }
}

export const namedForCpu = say(
  "its name, its class or its docstring says that it is for the CPU",
  "它的名称、类名或文档字符串表明它针对 CPU",
);

export function staysOnCpu(name: string, outcome: Outcome, isForCpu: boolean): Localized {
  const why = isForCpu
    ? namedForCpu
    : outcome.status === "passed"
      ? say("npukit found no tensor in it to move", "npukit 没有在其中找到可迁移的张量")
      : whatCameOf(outcome);
  return say(`${name} was not seen on the NPU: ${why.en}`, `未见 ${name} 使用 NPU：${why.zh}`);
}

export function putBackBecause(name: string, outcome: Outcome): Localized {
  const why = whatCameOf(outcome);
  return say(`${name} is left as it was. Once migrated, ${why.en}`, `${name} 保持原样。迁移之后，${why.zh}`);
}
