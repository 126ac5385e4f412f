import { beforeAll, describe, expect, test } from "vitest";
import { engineReady } from "../../server/src/features/check/io/check";
import { inPytestFunction, inTestCase, probe } from "./harness";

beforeAll(engineReady);

describe("missing-module-docstring", () => {
  const { marked } = probe("missing-module-docstring");

  test("marks the first line of code, below any licence", () => {
    expect(marked(`# Licence\n${inTestCase("pass")}`)).toEqual(["import numpy as np"]);
  });

  test("is silent with a docstring, or with no tests", () => {
    expect(marked(`\uFEFF# Licence\n"""Tests torch.cos."""\n${inTestCase("pass")}`)).toEqual([]);
    expect(marked("def check():\n    pass\n")).toEqual([]);
  });
});

describe("print-in-test", () => {
  const { marked, fixed } = probe("print-in-test");

  test("removes the call, and leaves its block valid", () => {
    expect(fixed(inPytestFunction("print(x)\nf(x)"))).toBe(inPytestFunction("f(x)"));
    expect(fixed(inTestCase("if a:\n    print(x, file=sys.stderr)"))).toBe(inTestCase("if a:\n    pass"));
  });

  test.each([
    "print(x, file=a)",
    "with contextlib.redirect_stdout(a):\n    print(x)",
    "def traced(y):\n    print(y)",
    "a.print()",
    '"print(x)"',
  ])("is silent on %s", (body) => {
    expect(marked(inTestCase(body))).toEqual([]);
  });
});

describe("bare-assert", () => {
  const { marked, fixed } = probe("bare-assert");

  test.each([
    ["assert a", "self.assertTrue(a)"],
    ["assert(a)", "self.assertTrue(a)"],
    ["assert ((a == b))", "self.assertTrue(((a == b)))"],
    ["assert (\n    a\n    == b\n)", "self.assertEqual(\n    a,\n    b\n)"],
    ["assert (a + 1) != (b + 1)", "self.assertNotEqual((a + 1), (b + 1))"],
    ["assert a not in b  # why", "self.assertNotIn(a, b)  # why"],
    ["assert 0 < a < 9", "self.assertTrue(0 < a < 9)"],
    ['assert a == b, "differ"', 'self.assertTrue(a == b, "differ")'],
    ['assert (a == b), ("differ")', 'self.assertTrue((a == b), ("differ"))'],
    ["assert a == \\\n    b", "self.assertTrue(a == \\\n    b)"],
    ["assert (a ==  # why\n    b)", "self.assertTrue(a ==  # why\n    b)"],
  ])("%s becomes %s", (body, result) => {
    expect(fixed(inTestCase(body))).toBe(inTestCase(result));
  });

  test("an asserted tuple has no fix", () => {
    expect(fixed(inTestCase('assert (a, "why")'))).toBeUndefined();
  });

  test("is silent with no TestCase, and in the code under test", () => {
    expect(marked(inPytestFunction("assert a"))).toEqual([]);
    expect(marked("class TestIt:\n    def test_it(self):\n        assert self\n")).toEqual([]);
    expect(marked(inTestCase("def scripted(y):\n    assert y"))).toEqual([]);
  });
});

describe("try-around-checks", () => {
  const { marked } = probe("try-around-checks");

  test.each([
    ["try:\n    self.assertEqual(a, b)\nexcept Exception:\n    pass", ["try"]],
    ["try:\n    f(a)\nexcept Exception as error:\n    self.fail(error)", ["try"]],
    ["try:\n    assert a\nfinally:\n    f()", []],
    ["try:\n    import scipy\nexcept ImportError:\n    self.skipTest('no scipy')", []],
    ["try:\n    f()\nexcept OSError:\n    pass\nfinally:\n    assert a", []],
  ])("in %s it marks %j", (body, words) => {
    expect(marked(inTestCase(body))).toEqual(words);
  });
});
