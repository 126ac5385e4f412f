import type { Limit } from "../analysis/flow";
import { type Localized, say, sentences } from "../text/localized";
import type { Problem, Rule } from "./rule";

const causes: Readonly<Record<Limit["budget"], Localized>> = {
  test: say(
    "This test takes too many steps to follow, so npukit did not follow its calls and loops from here on.",
    "此测试的步骤过多，从这里起不再跟踪其中的调用和循环。",
  ),
  file: say(
    "This file takes too many steps to follow, so npukit did not follow the calls, loops and inherited tests here.",
    "此文件的步骤过多，这里的调用、循环和继承的测试未被跟踪。",
  ),
  depth: say("The calls here nest too deep to follow.", "这里的调用嵌套过深，未被跟踪。"),
  ancestors: say("This class has too many ancestors to follow them all.", "此类的祖先过多，未能全部跟踪。"),
};

export const analysisLimit: Rule = {
  name: "analysis-limit",
  severity: "info",
  summary: say("The analysis stopped early here, so a fault may be missed.", "分析在这里提前结束，可能漏掉问题。"),
  check: ({ flow }): Problem[] =>
    flow.limits.map(({ node: { start, end }, budget }) => ({
      start,
      end,
      message: sentences(causes[budget], say("A fault may be missed.", "可能漏掉问题。")),
    })),
};
