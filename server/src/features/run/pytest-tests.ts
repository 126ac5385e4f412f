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

/** The classes named `Test...` in a block, with those inside them as `Outer.Inner`. */
function classesIn(block: readonly Statement[], outer: string): TestClass[] {
  return statementsIn(block)
    .filter((each) => each.kind === "class")
    .filter(({ name }) => name.id.startsWith("Test"))
    .flatMap(({ start, end, name, body }) => [
      { start, end, name: outer + name.id, nameSpan: name, deviceGeneric: false, tests: testsIn(body) },
      ...classesIn(body, `${outer}${name.id}.`),
    ]);
}

/** What pytest collects besides these test cases: classes named `Test...`, and functions, as a class with no name. */
export function pytestTests(module: Module, testCases: readonly TestClass[]): TestClass[] {
  const isTestCase = (name: string): boolean => testCases.some((each) => each.name === name);
  const classes = classesIn(module.body, "").filter(({ name }) => !isTestCase(name));
  const nowhere = { start: 0, end: 0 };
  const functions = { ...nowhere, name: "", nameSpan: nowhere, deviceGeneric: false, tests: testsIn(module.body) };
  const holdsTests = ({ name, tests }: TestClass): boolean =>
    tests.length > 0 || classes.some((each) => each.name.startsWith(`${name}.`) && each.tests.length > 0);
  return [...new Map([functions, ...classes].map((each) => [each.name, each])).values()].filter(holdsTests);
}
