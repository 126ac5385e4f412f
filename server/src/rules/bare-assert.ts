import { hasTestCaseSelf, nodesOfTests } from "../analysis/queries/test-cases";
import { selfAssertionFix } from "../fixes/assertions";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

const message = say(
  "When a bare assert fails, unittest shows no values, and python -O drops it. Use a self.assert method.",
  "裸 assert 失败时 unittest 不会显示相关的值，python -O 还会去掉它。请改用 self.assert 系列方法。",
);

export const bareAssert: Rule = {
  name: "bare-assert",
  severity: "warning",
  summary: say("A TestCase checks with assert, not self.assert*.", "TestCase 用 assert 而不是 self.assert* 做检查。"),
  optIn: true,
  group: "review",
  check: (file): Problem[] =>
    nodesOfTests(file, /\bassert\b/).flatMap((node): Problem[] => {
      const condition = node.kind === "assert" ? node.values[0] : undefined;
      if (node.kind !== "assert" || !condition || !hasTestCaseSelf(file.flow, node)) return [];
      // `assert (a, "why")` tests a tuple, and so would the call.
      const fixes = condition.kind === "collection" ? [] : [selfAssertionFix(file.module, node, condition)];
      return [{ start: node.start, end: node.start + "assert".length, message, fixes }];
    }),
};
