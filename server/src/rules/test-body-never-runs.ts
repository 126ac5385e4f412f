import type { AnalyzedFile } from "../analysis/file";
import { Symbols } from "../semantic/symbols";
import { isTest } from "../semantic/tests";
import type { ClassDefinition, FunctionDefinition, Module, Node } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { descendants, enclosing, lastName, outerFunctions } from "../syntax/walk";
import { wordsIn } from "../syntax/words";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

/** Any other decorator may be what awaits or drives the test. */
const callsAsItIs = /^(skip\w*|only\w*|expectedFailure|parametrize|dtypes\w*|SupportedDevices|SkipIf\w*)$/;
/** These call a test and drop what it returns. */
const plainBase = /^(unittest(\.case)?\.TestCase|torch(_npu)?\.testing\.[\w.]+|object)$/;
/** With one of these, a class has its own way to call a test. */
const ownRunner = /\bdef (run|_callTestMethod|__call__|__init__|__init_subclass__|__getattribute__)\b|\bmetaclass\b/;

function yields(module: Module, test: FunctionDefinition): boolean {
  const isOwn = (node: Node): boolean => node === test || (node.kind !== "function" && node.kind !== "lambda");
  return (
    textOf(module, test).includes("yield") &&
    descendants(test, isOwn).some((node) => node.kind === "opaque" && node.type === "yield")
  );
}

function dropsResults({ module, neighbours }: AnalyzedFile, owner: ClassDefinition, mayAwait: boolean): boolean {
  const symbols = new Symbols();
  const order = symbols.methodOrder(symbols.classOf(owner, { module, neighbours }));
  return (
    order.some((each) => typeof each === "string" && each !== "object") &&
    order.every((each) =>
      typeof each === "string"
        ? plainBase.test(each) || (mayAwait && each.endsWith(".IsolatedAsyncioTestCase"))
        : each.node.decorators.every(isHarmless) && !ownRunner.test(textOf(each.source.module, each.node)),
    )
  );
}

function isHarmless(decorator: ClassDefinition["decorators"][number]): boolean {
  const name = lastName(decorator) ?? "";
  return callsAsItIs.test(name) || name === "instantiate_parametrized_tests";
}

function problemAt(file: AnalyzedFile, test: FunctionDefinition): Problem[] {
  const { module } = file;
  const isGenerator = yields(module, test);
  if (!(isGenerator || test.isAsync) || !test.decorators.every(isHarmless)) return [];
  const { id, start, end } = test.name;
  // Other code may await it, or loop over it as a source of cases.
  if (wordsIn(module.text.slice(0, start) + module.text.slice(end)).includes(id)) return [];
  const owner = enclosing(test, "class");
  // A plugin of pytest's may await a plain function.
  if (owner ? !dropsResults(file, owner, isGenerator) : !isGenerator) return [];
  const message = isGenerator
    ? say(
        `${id} has a yield, so calling it only makes a generator, and its body never runs. Remove the yield.`,
        `${id} 含有 yield，调用它只会得到一个生成器，函数体永远不会运行。请删除 yield。`,
      )
    : say(
        `Nothing awaits ${id}, so it passes and its body never runs. Remove async, or derive from unittest.IsolatedAsyncioTestCase.`,
        `没有代码 await ${id}，它会直接通过，函数体永远不会运行。请删除 async，或继承 unittest.IsolatedAsyncioTestCase。`,
      );
  return [{ start, end, message }];
}

export const testBodyNeverRuns: Rule = {
  name: "test-body-never-runs",
  severity: "warning",
  summary: say("A test is a coroutine or a generator that nothing runs.", "测试是协程或生成器，没有代码运行它。"),
  check: (file): Problem[] =>
    file.module.isWhole && /\b(async|yield)\b/.test(file.module.text)
      ? outerFunctions(file.module.body)
          .filter(isTest)
          .flatMap((test) => problemAt(file, test))
      : [],
};
