import { beforeAll, expect, test } from "vitest";
import { engineReady } from "../../server/src/features/check/io/check";
import { inPytestFunction, inTestCase, probe } from "./harness";

beforeAll(engineReady);

const { marked, fixed } = probe("discarded-comparison");

test.each([
  ["torch.allclose(a, b, atol=1e-3)", "self.assertTrue(torch.allclose(a, b, atol=1e-3))"],
  ["torch.equal(\n    a,\n    b,\n)  # same", "self.assertTrue(torch.equal(\n    a,\n    b,\n))  # same"],
  ["x.equal(b)", "self.assertTrue(x.equal(b))"],
  ["a.allclose(b)", "self.assertTrue(a.allclose(b))"],
  ["np.array_equal(a, b)", "self.assertTrue(np.array_equal(a, b))"],
  ["from torch import allclose\nallclose(a, b)", "from torch import allclose\nself.assertTrue(allclose(a, b))"],
  ["torch.isclose(a, b)", "self.assertTrue(torch.isclose(a, b).all())"],
  ["torch.eq(a, b).all().item()", "self.assertTrue(torch.eq(a, b).all().item())"],
  ["(a == b).all()", "self.assertTrue((a == b).all())"],
  ["torch.all(a == b)", "self.assertTrue(torch.all(a == b))"],
  ["a.shape == (2,)", "self.assertEqual(a.shape, (2,))"],
  ["x == b", "self.assertEqual(x, b)"],
  ["1 + 1 == 2", "self.assertEqual(1 + 1, 2)"],
  ["x > 0", "self.assertTrue((x > 0).all())"],
  ["a.grad is not None", "self.assertIsNot(a.grad, None)"],
  ['len(a) == 2, "two"', 'self.assertTrue(len(a) == 2, "two")'],
  ["def check():\n    torch.equal(a, b)", "def check():\n    self.assertTrue(torch.equal(a, b))"],
  ["with torch.no_grad():\n    a != b", "with torch.no_grad():\n    self.assertNotEqual(a, b)"],
])("in a TestCase, %s becomes %s", (body, result) => {
  expect(marked(inTestCase(body))).toHaveLength(1);
  expect(fixed(inTestCase(body))).toBe(inTestCase(result));
  expect(marked(inTestCase(result))).toEqual([]);
});

test.each([
  ["torch.allclose(a, b)", "assert torch.allclose(a, b)"],
  ["x == b", "assert (x == b).all()"],
  ['len(a) == 2, "two"', 'assert len(a) == 2, "two"'],
])("in a function, %s becomes %s", (body, result) => {
  expect(fixed(inPytestFunction(body))).toBe(inPytestFunction(result));
});

test.each([
  "ok = torch.allclose(a, b)",
  "self.assertTrue(\n    torch.allclose(a, b)\n)",
  "print(a == b)",
  "torch.testing.assert_close(a, b)",
  "a.equal(b)",
  "def allclose(p, q):\n    assert p == q\nallclose(a, b)",
  "torch.eq(a, b, out=x)",
  "torch.isclose(x, x, 1, 1)",
  "with self.assertRaises(RuntimeError):\n    torch.allclose(a, b)",
  "def compare():\n    torch.equal(a, b)\nself.assertRaises(RuntimeError, compare)",
  "try:\n    a == b\nexcept TypeError:\n    pass",
  "with self.assertWarns(UserWarning):\n    a == b",
  "with torch.profiler.profile():\n    with torch.no_grad():\n        torch.equal(a, b)",
  "def traced(y):\n    y >= 1\n    return y",
  "a == ",
])("it is silent on %s", (body) => {
  expect(marked(inTestCase(body))).toEqual([]);
});
