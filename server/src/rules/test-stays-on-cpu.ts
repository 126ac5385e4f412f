import { cpuTests } from "../analysis/queries/cpu-tests";
import { planTensorMove, tensorMoveTitle } from "../fixes/tensor-move";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

export const testStaysOnCpu: Rule = {
  name: "test-stays-on-cpu",
  severity: "warning",
  summary: say("A test computes on tensors, and none reaches the NPU.", "测试对张量做了计算，但没有任何张量到达 NPU。"),
  optIn: true,
  group: "review",
  check(file): Problem[] {
    const message = say(
      "No tensor in this test reaches the NPU, so it passes without testing it. Move its data there.",
      "此测试中没有任何张量到达 NPU，它没有测试 NPU 就通过了。请把数据移到 NPU 上。",
    );
    return cpuTests(file)
      .filter(({ opaqueCall }) => !opaqueCall)
      .map((cpuTest) => {
        const { start, end } = cpuTest.test.node.name;
        const move = planTensorMove(file, cpuTest);
        return {
          start,
          end,
          message,
          fixes: "edits" in move ? [{ title: tensorMoveTitle, safe: false, changes: () => move.edits }] : [],
        };
      });
  },
};
