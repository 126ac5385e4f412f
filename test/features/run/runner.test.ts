import { beforeAll, expect, test } from "vitest";
import { needsPytest } from "../../../server/src/features/run/runner";
import { parseModule } from "../../../server/src/syntax/module";
import { loadParser } from "../../../server/src/syntax/parser";

beforeAll(() => loadParser("dist"));

const main = (body: string) => `if __name__ == "__main__":\n    ${body}`;

test.each([
  ["", true],
  [`from x import run_tests\n${main("run_tests")}`, true],
  [`import torch\n${main("torch.manual_seed(0)")}`, true],
  [`def main(): print(1)\n${main("main()")}`, true],
  ["from tool import main\ndef test_tool(): main()", true],
  ["# run_tests()", true],
  [main("run_tests()"), false],
  ["import unittest\nunittest.main()", false],
  [`from unittest import main as go\n${main("go()")}`, false],
  [`import unittest\ndef main(): unittest.TextTestRunner().run(suite)\n${main("main()")}`, false],
  [`import pytest, sys\n${main("sys.exit(pytest.main([__file__]))")}`, false],
  [`from common import launch\n${main("launch()")}`, false],
])("a file of tests that ends in %j needs pytest: %s", (ending, expected) => {
  expect(needsPytest(parseModule(`def test_a(): pass\n${ending}\n`))).toBe(expected);
});
