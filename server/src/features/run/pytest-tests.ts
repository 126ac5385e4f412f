import { isTestName } from "../../semantic/tests";
import type { Module, Statement } from "../../syntax/ast";
import { statementsIn } from "../../syntax/walk";
import type { TestClass, TestMethod } from "./discover";

/** A later definition replaces an earlier one of its name. */
function testsIn(block: readonly Statement[]): TestMethod[] {
  const tests = new Map<string, TestMethod>();
  for (const each of statementsIn(block)) {
    if (each.kind !== "function" || !isTestName(each.name.id)) continue;
    const { start, end, name } = each;
    tests.set(name.id, { start, end, name: name.id, nameSpan: name, mayExpand: false });
  }
  return [...tests.values()];
}

/** What pytest collects besides these test cases: classes named `Test...`, and functions, as a class with no name. */
export function pytestTests(module: Module, testCases: readonly TestClass[]): TestClass[] {
  const classes = statementsIn(module.body)
    .filter((each) => each.kind === "class")
    .filter(({ name }) => name.id.startsWith("Test") && !testCases.some((each) => each.name === name.id))
    .map(({ start, end, name, body }) => ({ start, end, name: name.id, nameSpan: name, tests: testsIn(body) }));
  const functions = { start: 0, end: 0, name: "", nameSpan: { start: 0, end: 0 }, tests: testsIn(module.body) };
  return [...new Map([functions, ...classes].map((each) => [each.name, each])).values()]
    .filter(({ tests }) => tests.length > 0)
    .map((each) => ({ ...each, deviceGeneric: false }));
}
