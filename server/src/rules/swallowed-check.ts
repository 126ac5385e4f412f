import { checksIn, holdAllChecks, isCheck, liveContextsIn, liveTests, ownNodes } from "../analysis/queries/checks";
import { calledName } from "../semantic/names";
import type { Expression, Node, Statement } from "../syntax/ast";
import { descendants, lastName } from "../syntax/walk";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

function coversAssertions(type: Expression | undefined): boolean {
  if (type?.kind === "collection") return type.items.some(coversAssertions);
  return !type || /^(AssertionError|(Base)?Exception|failureException)$/.test(lastName(type) ?? "");
}

/** It neither fails the test nor keeps the error for later. */
function letsPass(statement: Statement): boolean {
  if (/^(pass|continue|break|import)$/.test(statement.kind)) return true;
  if (statement.kind === "return") return statement.values.every(({ kind }) => kind === "constant");
  if (statement.kind !== "expression") return false;
  const name = calledName(statement.value);
  return (
    statement.value.kind !== "call" ||
    /^(print|print_exc|print_exception|debug|info|warn|warning|error|exception|skip|skipTest)$/.test(name)
  );
}

/** The block whose failed checks a statement swallows. */
function swallowedBy(node: Node): readonly Statement[] {
  if (node.kind === "with") {
    const suppresses = ({ manager }: (typeof node.items)[number]): boolean =>
      manager.kind === "call" && lastName(manager) === "suppress" && manager.args.some(coversAssertions);
    return node.items.some(suppresses) ? node.body : [];
  }
  if (node.kind !== "try") return [];
  const handler = node.arms.find(({ keyword, test }) => keyword === "except" && coversAssertions(test));
  return (handler?.body.every(letsPass) && node.arms[0]?.body) || [];
}

/** pytest's own failures are no Exception, and a function that is only defined here fails where it is called. */
function escapes(node: Node): boolean {
  if (node.kind === "function") return true;
  const owner = node.kind === "call" && node.callee.kind === "attribute" ? node.callee.object : undefined;
  return owner !== undefined && lastName(owner) === "pytest" && node.kind === "call" && lastName(node) !== "approx";
}

const formName = /^(dtype|shape|device|size|dim|ndim|numel|stride|layout|is_npu|is_contiguous|requires_grad)$/;

/** `assert got.dtype == torch.float32` says nothing of the values. */
function checksOnlyForm(check: Node): boolean {
  const parts = check.kind === "assert" ? check.values : check.kind === "call" && isCheck(check) ? check.args : [];
  const [first] = parts;
  const operands = first?.kind === "comparison" ? first.operands : parts.slice(0, check.kind === "assert" ? 1 : 2);
  return operands.some((each) => formName.test(lastName(each) ?? ""));
}

const message = say(
  "This catches the failure of the test's only checks of values, so they cannot fail the test. Do not catch that error.",
  "测试仅有的数值检查一旦失败就会在这里被捕获，因此测试不会因它们而失败。请让异常直接抛出。",
);

export const swallowedCheck: Rule = {
  name: "swallowed-check",
  severity: "warning",
  summary: say("A handler swallows the failure of a test's only checks.", "异常处理吞掉了测试仅有的检查的失败。"),
  alsoSilencedBy: "try-around-checks",
  check: (file): Problem[] =>
    liveTests(file, /\b(except|suppress)\b/).flatMap(({ node: test }) => {
      const catchers = ownNodes(test).filter((node) => {
        const inner = swallowedBy(node).flatMap((statement) => descendants(statement));
        return inner.length > 0 && !inner.some(escapes);
      });
      if (!holdAllChecks(file.module, test, catchers.flatMap(swallowedBy), checksOnlyForm)) return [];
      return catchers
        .filter((node) => checksIn(file.module, node).length > 0)
        .filter((node) => liveContextsIn(file, node).length > 0)
        .map(({ start, kind }) => ({ start, end: start + kind.length, message }));
    }),
};
