import { isTestCasePath, isTestName } from "../../semantic/tests";
import type { FunctionDefinition, Node } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { descendants, enclosing, outerFunctions } from "../../syntax/walk";
import { rememberedWeakly } from "../../text/remembered";
import type { AnalyzedFile } from "../file";
import type { Flow, TestClass } from "../flow";

export function testCaseBases({ bases }: TestClass): string[] {
  return bases.filter(isTestCasePath);
}

/** The classes that unittest can run. One inside a function is a test's own material. */
export function testCases({ classes }: Flow): TestClass[] {
  return classes.filter((each) => testCaseBases(each).length > 0 && !enclosing(each.node, "function"));
}

/** Whether `self` is a TestCase at this node. */
export function hasTestCaseSelf(flow: Flow, node: Node): boolean {
  let method = enclosing(node, "function");
  while (method && method.parameters[0]?.name !== "self") method = enclosing(method, "function");
  const owner = method && enclosing(method, "class");
  return owner !== undefined && testCaseNodes(flow).has(owner);
}

const testCaseNodes = rememberedWeakly((flow: Flow) => new Set(testCases(flow).map(({ node }) => node)));

/**
 * The nodes of the tests and TestCase methods whose text has a cue. Functions and classes inside them are left out:
 * they are usually the code under test, which is traced or scripted.
 */
export function nodesOfTests({ module, flow }: AnalyzedFile, cue: RegExp): Node[] {
  const functions = new Set<FunctionDefinition>([
    ...outerFunctions(module.body).filter(({ name }) => isTestName(name.id)),
    ...testCases(flow).flatMap(({ node }) => node.body.filter((member) => member.kind === "function")),
  ]);
  return [...functions]
    .filter((each) => cue.test(textOf(module, each)))
    .flatMap((each) => descendants(each, ({ kind }) => kind !== "function" && kind !== "class" && kind !== "lambda"));
}
