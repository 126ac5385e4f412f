import type { AnalyzedFile } from "../analysis/file";
import { nodesOfTests } from "../analysis/queries/test-cases";
import type { Fix } from "../fixes/fix";
import type { Call } from "../syntax/ast";
import { removeStatement, textOf } from "../syntax/edits";
import { dottedName, enclosing } from "../syntax/walk";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

const message = say(
  "Nothing checks what a test prints. Assert on the value, or remove the call.",
  "测试打印的内容不会被检查。请对该值做断言，或删除此调用。",
);

/** The test reads its own output, or sends it to a file. */
function isCaptured({ module }: AnalyzedFile, call: Call): boolean {
  const file = call.keywords.find(({ name }) => name === "file")?.value;
  if (file) return !/^sys\.std(out|err)$/.test(dottedName(file) ?? "");
  const test = enclosing(call, "function") ?? call;
  return /redirect_stdout|capture_stdout|sys\.stdout(\s*=|["'])|\bcap(sys|fd)\b/.test(textOf(module, test));
}

function removalFix({ module }: AnalyzedFile, { parent }: Call): Fix[] {
  const edit = parent?.kind === "expression" ? removeStatement(module, parent) : undefined;
  return edit ? [{ title: say("Remove the print", "删除该 print"), safe: false, changes: () => [edit] }] : [];
}

export const printInTest: Rule = {
  name: "print-in-test",
  severity: "warning",
  summary: say("A test prints.", "测试中使用了 print。"),
  optIn: true,
  group: "review",
  check: (file): Problem[] =>
    nodesOfTests(file, /\bprint\b/).flatMap((node): Problem[] =>
      node.kind === "call" && dottedName(node.callee) === "print" && !isCaptured(file, node)
        ? [{ start: node.start, end: node.callee.end, message, fixes: removalFix(file, node) }]
        : [],
    ),
};
