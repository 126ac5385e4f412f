import type { Expression, Module, Statement } from "../syntax/ast";
import { hasComment, textOf } from "../syntax/edits";
import { type Edit, insert, replace } from "../text/edits";
import { say } from "../text/localized";
import type { Fix } from "./fix";

const methodsByOperator: Readonly<Record<string, string>> = {
  "==": "assertEqual",
  "!=": "assertNotEqual",
  is: "assertIs",
  "is not": "assertIsNot",
  in: "assertIn",
  "not in": "assertNotIn",
  "<": "assertLess",
  "<=": "assertLessEqual",
  ">": "assertGreater",
  ">=": "assertGreaterEqual",
};

/** The method that makes a comparison, and the edit that turns its operator into a comma. */
function asTwoArguments(module: Module, condition: Expression): { method: string; comma: Edit } | undefined {
  const [left, right, third] = condition.kind === "comparison" ? condition.operands : [];
  if (!left || !right || third) return undefined;
  const gap = { start: left.end, end: right.start };
  const [, closing = "", before = "", operator = "", after = "", opening = ""] =
    /^((?:\s*\))*)(\s*)(.+?)(\s*)((?:\(\s*)*)$/.exec(textOf(module, gap)) ?? [];
  const method = methodsByOperator[operator];
  if (!method || hasComment(module, gap)) return undefined;
  const space = [before, after].find((each) => /[\r\n]/.test(each)) ?? " ";
  return { method, comma: replace(gap, `${closing},${space}${opening}`) };
}

/** Turns `assert condition`, or the condition alone, into a `self.assert...` call. A message may follow either. */
export function selfAssertionFix(module: Module, statement: Statement, condition: Expression): Fix {
  const head = textOf(module, { start: statement.start, end: condition.start });
  const tail = textOf(module, { start: condition.end, end: statement.end });
  const isBracketed = /^\s*\)$/.test(tail);
  // torch_npu's assertEqual takes a tolerance where PyTorch's takes the message.
  const pair = tail === "" || isBracketed ? asTwoArguments(module, condition) : undefined;
  const callee = `self.${pair?.method ?? "assertTrue"}`;
  const keyword = { start: statement.start, end: statement.start + (/^assert[\s\\]*/.exec(head)?.[0].length ?? 0) };
  const brackets = isBracketed
    ? [replace(keyword, callee)]
    : [replace(keyword, `${callee}(`), insert(statement.end, ")")];
  const edits = pair ? [...brackets, pair.comma] : brackets;
  return { title: say(`Use ${callee}`, `改用 ${callee}`), safe: false, changes: () => edits };
}
