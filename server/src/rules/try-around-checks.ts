import { isCheck } from "../analysis/queries/checks";
import { nodesOfTests } from "../analysis/queries/test-cases";
import type { Node } from "../syntax/ast";
import { descendants } from "../syntax/walk";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

const message = say(
  "A try around checks can hide their failure, or its cause. Let errors through, and use assertRaises for one that is expected.",
  "用 try 包住检查可能掩盖失败或其原因。请让异常直接抛出；预期的异常请用 assertRaises。",
);

/** With no `except`, a `try` only cleans up. */
function catchesAroundChecks(node: Node): boolean {
  if (node.kind !== "try" || !node.arms.some(({ keyword }) => keyword === "except")) return false;
  return node.arms.some((arm) => arm.keyword !== "finally" && descendants(arm).some(isCheck));
}

export const tryAroundChecks: Rule = {
  name: "try-around-checks",
  severity: "warning",
  summary: say("A test catches exceptions around its checks.", "测试在检查的外面捕获了异常。"),
  optIn: true,
  group: "review",
  check: (file): Problem[] =>
    nodesOfTests(file, /\bexcept\b/)
      .filter(catchesAroundChecks)
      .map(({ start }) => ({ start, end: start + "try".length, message })),
};
