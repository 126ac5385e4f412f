import { wouldFail } from "../analysis/flow";
import { holdAllChecks, liveContextsIn, liveTests } from "../analysis/queries/checks";
import { emptyLoopsIn, spellsEmpty } from "../analysis/queries/empty-loops";
import { contains } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

const message = say(
  "There is nothing to loop over here, and the test's only checks are in that loop, so it checks nothing. Give it cases.",
  "这里没有任何元素可遍历，而测试仅有的检查都在该循环中，因此什么都没有检查。请为它提供用例。",
);

export const checksInEmptyLoop: Rule = {
  name: "checks-in-empty-loop",
  severity: "warning",
  summary: say("A test's only checks are in a loop over nothing.", "测试仅有的检查位于空循环中。"),
  check: (file): Problem[] =>
    liveTests(file, spellsEmpty).flatMap(({ node: test }) => {
      const loops = emptyLoopsIn(file.module, test);
      if (!holdAllChecks(file.module, test, loops)) return [];
      return loops
        .filter((loop) => !loops.some((outer) => outer !== loop && contains(outer, loop)))
        .filter((loop) => liveContextsIn(file, loop).some((context) => wouldFail(context, "AssertionError")))
        .map((loop) => ({ start: loop.start, end: ((loop.kind === "arm" && loop.test) || loop).end, message }));
    }),
};
