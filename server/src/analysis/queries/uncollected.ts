import { commonUtils } from "../../facts/test-framework";
import { type Resolved, Symbols } from "../../semantic/symbols";
import { isTestName, testCasesOf } from "../../semantic/tests";
import type { Call, ClassDefinition, FunctionDefinition } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { descendants, lastName } from "../../syntax/walk";
import { wordPattern, wordsIn } from "../../syntax/words";
import { groupedBy } from "../../text/grouping";
import { once } from "../../text/remembered";
import type { AnalyzedFile } from "../file";
import { type CallEvent, wouldFail } from "../flow";
import { isCheck, liveContextsIn, ownNodes } from "./checks";

// Tests that a runner never gets to, although the file calls one.

const neutralBase = /^(object|abc\.ABC)$/;
/** torch_npu's TestCase derives from expecttest's, and not from PyTorch's. */
const foreignTestCase =
  /^(unittest\.(case\.)?(IsolatedAsyncio)?TestCase|expecttest\.TestCase|torch_npu\.testing\.testcase\.TestCase)$/;

function outsideBases(order: readonly Resolved[]): string[] {
  return order.filter((each) => typeof each === "string").filter((each) => !neutralBase.test(each));
}

function callsPyTorchRunner({ path = "", context }: CallEvent): boolean {
  if (!path.endsWith(".run_tests") || !wouldFail(context, "SystemExit")) return false;
  return path === `${commonUtils}.run_tests` || /^torch\._(dynamo|inductor)\.test_case\./.test(path);
}

/** The classes for which PyTorch's `run_tests()` exits before it runs anything. */
export function refusedClasses(file: AnalyzedFile): { readonly node: ClassDefinition; readonly runner: Call }[] {
  const { flow } = file;
  if (!flow.classes.some(({ bases }) => bases.some((base) => foreignTestCase.test(base)))) return [];
  const runner = flow.where("calls", callsPyTorchRunner).find(({ context }) => !context.entry)?.node;
  if (!runner) return [];
  const symbols = new Symbols();
  return testCasesOf(file).flatMap(({ node, isDeviceGeneric }) => {
    const bases = outsideBases(symbols.methodOrder(symbols.classOf(node, file)));
    const isRefused =
      !isDeviceGeneric && node.parent === file.module && bases.every((base) => foreignTestCase.test(base));
    return isRefused ? [{ node, runner }] : [];
  });
}

/** Any other decorator may call the function, or file it somewhere. */
function isOnlyMarked({ decorators }: FunctionDefinition): boolean {
  return decorators.every((each) => /^(skip|only|SupportedDevices$|parametrize$|dtypes)/.test(lastName(each) ?? ""));
}

function needsNoArguments({ parameters }: FunctionDefinition): boolean {
  return parameters.every(({ name, fallback }) => name === "self" || fallback !== undefined);
}

/** Tests that are defined in the body of another function of the suite, which never uses them. */
export function nestedTests(file: AnalyzedFile): FunctionDefinition[] {
  const { module, flow } = file;
  const holders = new Set([
    ...flow.tests.map(({ node }) => node),
    ...flow.tests
      .flatMap(({ owner }) => owner ?? [])
      .filter((owner, index, all) => owner !== all[index - 1])
      .flatMap(({ node }) => node.body.filter((member) => member.kind === "function")),
  ]);
  return [...holders].flatMap((outer) => {
    const text = textOf(module, { start: outer.name.end, end: outer.end });
    if (!/\bdef\s+test/.test(text) || /\b(locals|vars|eval|exec)\(/.test(text)) return [];
    const names = descendants(outer).filter((node) => node.kind === "name");
    return ownNodes(outer).flatMap((inner) => {
      if (inner.kind !== "function" || inner === outer || !isTestName(inner.name.id) || !isOnlyMarked(inner)) return [];
      const looksLikeTest =
        inner.parameters[0]?.name === "self" || (needsNoArguments(inner) && descendants(inner).some(isCheck));
      const isUsed = names.some(({ id, parent }) => id === inner.name.id && parent?.kind !== "function");
      const isReached = (): boolean => liveContextsIn(file, inner).some((each) => wouldFail(each, "AssertionError"));
      return looksLikeTest && !isUsed && isReached() ? [inner] : [];
    });
  });
}

/** What a framework calls by name, and what is named as a helper. */
const isNoTest = /^(_|test|assert|set_?up|tear_?down|(run|runTest|debug|fail)$)/i;
const plainTestCase =
  /^(unittest|expecttest|torch_npu\.testing\.testcase|torch\.testing\._internal\.common_utils)\.TestCase$/;

/** Methods of a test class that have checks and take no arguments, but that neither a runner nor any code calls. */
export function unprefixedTests(file: AnalyzedFile): FunctionDefinition[] {
  const { module, flow } = file;
  if (/\b(getattr|dir|getmembers)\(\s*(self|cls)\b|testMethodPrefix/.test(module.text)) return [];
  const symbols = new Symbols();
  const orderOf = (node: ClassDefinition): readonly Resolved[] => symbols.methodOrder(symbols.classOf(node, file));
  const owners = new Set(flow.tests.map(({ owner }) => owner?.node));
  const inherited = once(() => new Set(flow.classes.flatMap(({ node }) => orderOf(node).slice(1))));
  const wordCounts = once(() => groupedBy(wordsIn(module.text), (word) => word));
  return flow.classes.flatMap(({ node, bases }) => {
    const { id } = node.name;
    if (!(bases.length > 0 ? bases.every((base) => plainTestCase.test(base)) : id.startsWith("Test"))) return [];
    const isBase = bases.length === 0 || /(Base|Mixin|Template|Case)$|^(_|Base|Abstract)/.test(id);
    if (isBase && !owners.has(node)) return [];
    return node.body.flatMap((method) => {
      if (method.kind !== "function" || isNoTest.test(method.name.id) || method.parameters[0]?.name !== "self")
        return [];
      if (!needsNoArguments(method) || !isOnlyMarked(method) || !textOf(module, method).includes("assert")) return [];
      const ownCount = wordsIn(textOf(module, method)).filter((word) => word === method.name.id);
      if (wordCounts().get(method.name.id)?.length !== ownCount.length) return [];
      const mayBeHook = orderOf(node).some((base) =>
        typeof base === "string"
          ? !plainTestCase.test(base) && !neutralBase.test(base)
          : base.source.module !== module && wordPattern([method.name.id]).test(base.source.module.text),
      );
      const hasHeir = inherited().has(symbols.classOf(node, file));
      const givesValue = ownNodes(method).some((each) => each.kind === "return" && each.values.length > 0);
      const checks = mayBeHook || hasHeir || givesValue ? [] : ownNodes(method).filter(isCheck);
      return checks.some((check) => liveContextsIn(file, check).length > 0) ? [method] : [];
    });
  });
}
