import type { AnalyzedFile } from "../analysis/file";
import type { TestClass } from "../analysis/flow";
import { type ReturningRunner, scriptRunOf } from "../analysis/queries/script-run";
import { testCaseBases, testCases } from "../analysis/queries/test-cases";
import { nestedTests, refusedClasses, unprefixedTests } from "../analysis/queries/uncollected";
import { commonUtils, testRunners } from "../facts/test-framework";
import type { Fix } from "../fixes/fix";
import { isTorchRepository, runsPytest } from "../semantic/kind";
import { qualifiedName } from "../semantic/names";
import type { Compound, FunctionDefinition, Module, Node, Statement } from "../syntax/ast";
import type { Change } from "../syntax/changes";
import { indentationAt, insertStatementAfter, newlineAt, removeArgument, textOf } from "../syntax/edits";
import { isMainGuard, modulesOf, nameBound } from "../syntax/imports";
import { descendants, lastName, literalText, siblingsOf, statementsIn } from "../syntax/walk";
import { wordsIn } from "../syntax/words";
import { type Edit, insert, replace } from "../text/edits";
import { type Localized, say, sentences } from "../text/localized";
import { rememberedWeakly } from "../text/remembered";
import type { Problem, Rule } from "./rule";

function isBuiltOnTorch(testCase: TestClass): boolean {
  return testCaseBases(testCase).some((base) => /^torch(_npu)?\./.test(base));
}

/** The call of the runner that goes with a TestCase, and the import that it needs. */
function runnerFor(module: Module, testCase: TestClass, user: Node): { call: string; needs: Change[] } | undefined {
  const aliases = statementsIn(module.body).flatMap((statement) =>
    statement.kind === "import" ? statement.aliases : [],
  );
  const imported = aliases.find((alias) => testRunners.has(qualifiedName(alias) ?? ""));
  if (imported) return { call: `${nameBound(imported)}()`, needs: [] };
  const bases = testCaseBases(testCase);
  const beside = aliases.findLast((alias) => alias.parent?.parent === module && alias.start < testCase.node.start);
  if (!beside) return undefined;
  if (bases.every((base) => base.startsWith("unittest.")))
    return { call: "unittest.main()", needs: [{ module: "unittest", beside, user }] };
  const home = bases
    .map((base) => base.slice(0, base.lastIndexOf(".")))
    .find((each) => testRunners.has(`${each}.run_tests`));
  return { call: "run_tests()", needs: [{ module: home ?? commonUtils, name: "run_tests", beside, user }] };
}

function addedToBlock(module: Module, last: Statement, call: string): Edit {
  // `run_tests` without its brackets is the call that was meant.
  const isPlaceholder =
    last.kind === "pass" || (last.kind === "expression" && /^(\.\.\.|[\w.]+)$/.test(textOf(module, last)));
  return isPlaceholder ? replace(last, call) : insertStatementAfter(module, last, call);
}

function addedToFile({ text }: Module, testCase: TestClass, call: string): Edit {
  const end = text.trimEnd().length;
  const newline = newlineAt(text, end);
  const indentation = indentationAt(text, testCase.node.body[0]?.start ?? 0) || "    ";
  const lines = ["", "", "", 'if __name__ == "__main__":', indentation + call];
  return insert(end, lines.join(newline) + (/[\r\n]/.test(text.slice(end)) ? "" : newline));
}

/** torch_npu's CI runs `test_jit.py` in place of a file under `test/jit`. */
function aboutCi({ neighbours }: AnalyzedFile): Localized | undefined {
  const runsAsScript = neighbours && isTorchRepository(neighbours) && !/(^|\/)test\/jit\//.test(neighbours.path());
  return runsAsScript ? say("CI runs this file that way.", "CI 正是这样运行此文件的。") : undefined;
}

/** `INCLUDE_FILES` in CI's constants names the files that it still runs on their own. */
function unseenByCi({ neighbours }: AnalyzedFile, { node }: TestClass): Problem[] {
  const name = /^test\/(jit\/[^/]+)$/.exec(neighbours?.path() ?? "")?.[1];
  const constants = name && neighbours?.at(`${neighbours.root()}/ci/access_control/constants.py`).module()?.text;
  if (!constants || !/["']jit["']: *["']test_jit\.py/.test(constants) || constants.includes(name)) return [];
  if (neighbours?.importers().length) return [];
  const message = say(
    "CI runs test_jit.py in place of this file, and that does not import it, so these tests never run there. Import the class in test_jit.py, or move the file.",
    "CI 会用 test_jit.py 代替此文件，而它没有导入此文件，因此这些测试在 CI 中永远不会运行。请在 test_jit.py 中导入该类，或移动此文件。",
  );
  return [{ start: node.name.start, end: node.name.end, message }];
}

function nothingRuns(file: AnalyzedFile, testCase: TestClass, guard: Compound | undefined): Problem {
  const { module } = file;
  const arm = guard?.arms[0];
  const last = arm?.body.at(-1);
  const runner = runnerFor(module, testCase, last ?? testCase.node);
  const fixes: Fix[] = [];
  if (runner && (last || !guard)) {
    const { call, needs } = runner;
    const edit = last ? addedToBlock(module, last, call) : addedToFile(module, testCase, call);
    fixes.push({ title: say(`Call ${call}`, `调用 ${call}`), safe: false, changes: () => [edit, ...needs] });
  }
  const { start, end } = arm?.test ?? testCase.node.name;
  const message = sentences(
    say("`python file.py` passes without running any test.", "`python file.py` 不执行任何测试就通过了。"),
    aboutCi(file),
    say("Call a test runner in its main block.", "请在 main 代码块中调用测试运行器。"),
  );
  return { start, end, message, fixes };
}

function exitingEdits(module: Module, { call, kind }: ReturningRunner): Edit[] {
  // Exiting would cut off whatever comes after.
  if (call.parent?.kind !== "expression" || siblingsOf(call.parent).at(-1) !== call.parent) return [];
  if (kind === "pytest.main") return [insert(call.start, "raise SystemExit("), insert(call.end, ")")];
  if (kind === "TextTestRunner")
    return [insert(call.start, "raise SystemExit(not "), insert(call.end, ".wasSuccessful())")];
  const exit = call.keywords.find(({ name }) => name === "exit");
  const isAlone = call.args.length + call.keywords.length === 1;
  const removal = isAlone
    ? replace({ start: call.callee.end, end: call.end }, "()")
    : exit && removeArgument(module, call, exit);
  return removal ? [removal] : [];
}

function droppedVerdict(file: AnalyzedFile, runner: ReturningRunner): Problem {
  const edits = exitingEdits(file.module, runner);
  const title = say("Exit with the tests' verdict", "以测试结果作为退出状态");
  const message = sentences(
    say(
      "The result of this run is ignored, so `python file.py` exits with 0 even when tests fail.",
      "此次运行的结果被忽略了，即使测试失败，`python file.py` 也以 0 退出。",
    ),
    aboutCi(file),
    say("Exit with the verdict.", "请以测试结果作为退出状态。"),
  );
  const { start, end } = runner.call;
  return { start, end, message, fixes: edits.length > 0 ? [{ title, safe: false, changes: () => edits }] : [] };
}

function definedTooLate({ node }: TestClass, runner: Statement): Problem {
  const message = say(
    `The test runner exits before ${node.name.id} is defined, so its tests never run. Move the main block to the end.`,
    `测试运行器在 ${node.name.id} 定义之前就已退出，其中的测试永远不会运行。请把 main 代码块移到文件末尾。`,
  );
  const related = [{ start: runner.start, end: runner.end, message: say("The tests run here.", "测试在这里运行。") }];
  return { start: node.name.start, end: node.name.end, message, related };
}

/** `if __name__ == "main":` */
function misspeltGuard(statement: Statement): Problem[] {
  const test = statement.kind === "if" ? statement.arms[0]?.test : undefined;
  const [name, literal] = test?.kind === "comparison" && test.operators.join() === "==" ? test.operands : [];
  if (!name || lastName(name) !== "__name__" || !literal || isMainGuard(statement)) return [];
  const word = /^_*main_*$/i.test(literalText(literal) ?? "") && descendants(literal).at(-1);
  if (!word) return [];
  const message = say(
    'A script\'s __name__ is "__main__", so this block never runs and `python file.py` passes without running any test.',
    '脚本的 __name__ 是 "__main__"，此代码块永远不会执行，`python file.py` 不执行任何测试就通过了。',
  );
  const title = say('Use "__main__"', '改用 "__main__"');
  const fixes: Fix[] = [{ title, safe: false, changes: () => [replace(word, "__main__")] }];
  return [{ start: literal.start, end: literal.end, message, fixes }];
}

function problemsOf(file: AnalyzedFile, cases: readonly [TestClass, ...TestClass[]]): Problem[] {
  const { module } = file;
  const guard = module.body.findLast(isMainGuard);
  const mayRunTests = (statement: Statement): boolean =>
    statement.kind !== "function" &&
    statement.kind !== "class" &&
    statement.kind !== "import" &&
    /run|main/.test(textOf(module, statement));
  const statements = module.body.filter(mayRunTests);
  const misspelt = guard ? [] : statements.flatMap(misspeltGuard);
  if (misspelt.length > 0) return misspelt;
  const runs = statements.map((statement) => ({ statement, ...scriptRunOf(file, statement) }));
  const runner = runs.findLast(({ exits }) => exits)?.statement;
  if (runner) return cases.filter(({ node }) => node.start > runner.start).map((each) => definedTooLate(each, runner));
  if (runs.some(({ isUnclear }) => isUnclear)) return [];

  const onTorch = cases.find(isBuiltOnTorch);
  const dropped = runs.flatMap((run) => run.dropped);
  if (dropped.length > 0)
    return dropped.filter(({ kind }) => onTorch || kind !== "pytest.main").map((each) => droppedVerdict(file, each));
  if (guard) return [nothingRuns(file, onTorch ?? cases[0], guard)];
  const isForPytest = module.body.some((each) => each.kind === "import" && modulesOf(each).includes("pytest"));
  return onTorch && !isForPytest ? [nothingRuns(file, onTorch, undefined)] : [];
}

function refusals(file: AnalyzedFile): Problem[] {
  return refusedClasses(file).map(({ node: { name }, runner }) => ({
    start: name.start,
    end: name.end,
    message: say(
      `${name.id} does not derive from PyTorch's TestCase, so PyTorch's run_tests() exits before it runs any test. Take TestCase and the runner from one module.`,
      `${name.id} 没有继承 PyTorch 的 TestCase，PyTorch 的 run_tests() 不运行任何测试就会退出。请从同一个模块导入 TestCase 和运行器。`,
    ),
    related: [{ start: runner.start, end: runner.end, message: say("It exits here.", "在这里退出。") }],
  }));
}

function nested({ name: { id, start, end } }: FunctionDefinition): Problem {
  const message = say(
    `${id} is defined inside another function, which does not call it, so it never runs. Unindent it.`,
    `${id} 定义在另一个函数内部且没有被调用，因此永远不会运行。请减少它的缩进。`,
  );
  return { start, end, message };
}

const wordsOf = rememberedWeakly(({ text }: Module) => new Set(wordsIn(text)));

function unprefixed({ module }: AnalyzedFile, { name: { id, start, end } }: FunctionDefinition): Problem {
  const message = say(
    `${id} has checks, but its name does not start with "test" and nothing calls it, so it never runs. Rename or remove it.`,
    `${id} 含有检查，但名字不以 "test" 开头，也没有被调用，因此永远不会运行。请重命名或删除它。`,
  );
  const title = say(`Rename to test_${id}`, `重命名为 test_${id}`);
  const isFree = !wordsOf(module).has(`test_${id}`);
  return {
    start,
    end,
    message,
    fixes: isFree ? [{ title, safe: false, changes: () => [insert(start, "test_")] }] : [],
  };
}

export const testsNeverRun: Rule = {
  name: "tests-never-run",
  severity: "warning",
  summary: say(
    "A test is never run, or python file.py ignores the verdict.",
    "测试永远不会运行，或 python file.py 忽略了测试结果。",
  ),
  check(file): Problem[] {
    const { module, flow, neighbours } = file;
    const owners = new Set(
      flow.tests.flatMap(({ owner, context }) => (context.reach === "unreachable" ? [] : [owner])),
    );
    // A base class is for other files to derive from.
    const isBase = ({ node }: TestClass): boolean => /(Base|Mixin|Template)$|^(_|Base|Abstract)/.test(node.name.id);
    const [first, ...rest] = testCases(flow).filter((each) => owners.has(each) && !isBase(each));
    if (!module.isWhole) return [];
    const ofScript = first ? problemsOf(file, [first, ...rest]) : [];
    return [
      // Looking for a collector reads other files, so it comes last.
      ...(ofScript.length > 0 && neighbours && (runsPytest(neighbours) || neighbours.importers().length > 0)
        ? []
        : ofScript),
      ...(first ? unseenByCi(file, first) : []),
      ...refusals(file),
      ...nestedTests(file).map(nested),
      ...unprefixedTests(file).map((method) => unprefixed(file, method)),
    ];
  },
};
