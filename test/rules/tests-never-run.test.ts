import { beforeAll, expect, test } from "vitest";
import { engineReady } from "../../server/src/features/check/io/check";
import { sourceAt } from "../../server/src/workspace/files/neighbours";
import { Folder } from "../support/cli";
import { probe } from "./harness";

beforeAll(engineReady);

const { marked, fixed } = probe("tests-never-run");

const utils = "from torch.testing._internal.common_utils import TestCase";
const plain = "import unittest\nfrom unittest import TestCase";
const tests = (name = "TestA(TestCase)") => `\n\nclass ${name}:\n    def test_a(self):\n        self.fail()\n`;
const main = (...lines: string[]) => `\n\nif __name__ == "__main__":\n${lines.map((line) => `    ${line}\n`).join("")}`;
const file = (imports: string, rest = "") => `${imports}\n${tests()}${rest}`;
const withRunner = `${utils}, run_tests`;

test("with no main block the class is marked, and the fix adds one", () => {
  expect(marked(file(utils))).toEqual(["TestA"]);
  expect(fixed(file(utils))).toBe(file(withRunner, main("run_tests()")));
  expect(fixed(file(utils).trimEnd())).toBe(file(withRunner, main("run_tests()")));
});

test.each([
  [["pass"], ["run_tests()"]],
  [["run_tests"], ["run_tests()"]],
  [
    ["# run_tests()", "..."],
    ["# run_tests()", "run_tests()"],
  ],
  [["torch.npu.init()"], ["torch.npu.init()", "run_tests()"]],
  [['print("done")'], ['print("done")', "run_tests()"]],
])("a main block of %j becomes %j", (before, after) => {
  const imports = `import torch\n${withRunner}`;
  expect(marked(file(imports, main(...before)))).toEqual(['__name__ == "__main__"']);
  expect(fixed(file(imports, main(...before)))).toBe(file(imports, main(...after)));
});

test("the runner is the one that goes with the TestCase", () => {
  const npu = "from torch_npu.testing.testcase import TestCase";
  expect(fixed(file(npu, main("pass")))).toBe(file(`${npu}, run_tests`, main("run_tests()")));
  expect(fixed(file(plain, main("pass")))).toBe(file(plain, main("unittest.main()")));
  expect(fixed(file(`${withRunner} as go`))).toBe(file(`${withRunner} as go`, main("go()")));
});

test.each([
  ["unittest.main(exit=False)", "unittest.main()"],
  ["unittest.main(verbosity=2, exit=False)", "unittest.main(verbosity=2)"],
  [
    "unittest.TextTestRunner().run(suite)",
    "raise SystemExit(not unittest.TextTestRunner().run(suite).wasSuccessful())",
  ],
  ["pytest.main([__file__])", "raise SystemExit(pytest.main([__file__]))"],
])("%s drops the verdict, and %s keeps it", (before, after) => {
  const imports = `import pytest\nimport unittest\n${utils}`;
  expect(marked(file(imports, main(before)))).toEqual([before]);
  expect(fixed(file(imports, main(before)))).toBe(file(imports, main(after)));
  expect(marked(file(imports, main(after)))).toEqual([]);
});

test("a verdict is dropped in a helper, or in a variable, too; the fix never cuts later code off", () => {
  const helper = "\n\ndef go():\n    runner = unittest.TextTestRunner()\n    runner.run(suite)\n";
  expect(marked(file(plain, helper + main("go()")))).toEqual(["runner.run(suite)"]);
  expect(marked(file(plain, main("result = unittest.TextTestRunner().run(suite)", "print(result)")))).toHaveLength(1);
  expect(fixed(file(plain, main("unittest.main(exit=False)", 'print("done")')))).toBeUndefined();
});

test("a misspelt guard is corrected", () => {
  const right = file(withRunner, main("run_tests()"));
  expect(fixed(right.replace('"__main__"', '"main"'))).toBe(right);
});

test("a class below the main block is never defined", () => {
  expect(marked(file(withRunner, main("run_tests()") + tests("TestB(TestCase)")))).toEqual(["TestB"]);
});

test.each([
  ["a runner", file(withRunner, main("run_tests()"))],
  ["a runner with no guard", file(withRunner, "run_tests()\n")],
  ["a runner under a condition", file(withRunner, main("if has_two_cards():", "    run_tests()"))],
  ["a runner in a helper", file(withRunner, `def go():\n    run_tests()\n${main("go()")}`)],
  ["a runner imported in the block", file(utils, main("from torch._dynamo.test_case import run_tests", "run_tests()"))],
  ["another file's runner", file(`${utils}\nfrom common import go`, main("go()"))],
  ["spawned ranks", file(`import torch\n${utils}`, main("torch.multiprocessing.spawn(TestA.run_rank)"))],
  ["tests called by hand", file(utils, main("TestA().test_a()"))],
  ["a result that is read", file(plain, main("r = unittest.TextTestRunner().run(s)", "exit(not r.wasSuccessful())"))],
  ["a block that refuses to run", file(utils, main('raise RuntimeError("run test_jit.py")'))],
  ["plain unittest", file(plain)],
  ["a file for pytest", file(`import pytest\n${utils}`)],
  ["a base class", utils + tests("ConvTestBase(TestCase)")],
  ["a helper with no tests", `${utils}\n\nclass TestUtils(TestCase):\n    def check(self): pass\n`],
  ["a bracket left open", file(withRunner, `        f(\n${main("run_tests()")}`)],
  ["a main block being typed", file(withRunner, main("run_tests("))],
])("it is silent on %s", (_, text) => {
  expect(marked(text)).toEqual([]);
});

test("a parent that imports the file runs its tests", () => {
  const folder = new Folder({ "test/jit/test_a.py": file(utils), "test/jit/test_b.py": file(utils) });
  folder.write({ "test/test_jit.py": "from jit.test_a import TestA\n" });
  expect(marked(sourceAt(folder.path("test/jit/test_a.py"), file(utils)))).toEqual([]);
  expect(marked(sourceAt(folder.path("test/jit/test_b.py"), file(utils)))).toEqual(["TestA"]);
});

test("a base class from a neighbour can be PyTorch's", () => {
  const folder = new Folder({ "test/testutils.py": `${utils}\n\nclass TestUtils(TestCase):\n    pass\n` });
  const text = `from testutils import TestUtils\n${tests("TestA(TestUtils)")}`;
  expect(marked(sourceAt(folder.path("test/test_a.py"), text))).toEqual(["TestA"]);
  expect(marked(text)).toEqual([]);
});
