import { beforeAll, expect, test } from "vitest";
import { engineReady } from "../../server/src/features/check/io/check";
import { inTestCase, probe } from "./harness";

beforeAll(engineReady);

const { marked, fixed } = probe("assert-true-two-values");

test.each([
  "self.assertTrue(x.dtype, torch.int8)",
  "self.assertTrue(len(a), 3)",
  "self.assertTrue(a, b)",
  "self.assertTrue(f(a, [1, (2, 3)]).shape, (10,))",
  "self.assertTrue(f(f(f(f(f(f(a)))))), b)",
  'self.assertTrue(a[")"], 2)',
  "self.assertTrue(\n    a.size(),  # (rows\n    b.size(),\n)",
  "self.assertTrue(120, a)",
  "self.assertTrue(torch.float32, a)",
  'self.assertTrue("npu", a.device.type)',
  'self.assertTrue(a.device.type, "npu")',
  "self.assertTrue(str(a.shape), str(b.shape))",
  'kind = "npu"\nself.assertTrue(a.device.type, kind)',
  "self.assertTrue(a.name, b.name)",
  "self.assertTrue(a.grad.indices, indices)",
  "found = 0\nself.assertTrue(found, 1)",
  "actual = x < 0.5\nself.assertTrue(actual, torch.tensor(True))",
  "def check(case):\n    case.assertTrue(a.count, 2)",
])("%s becomes assertEqual", (body) => {
  expect(marked(inTestCase(body))).toEqual([expect.stringMatching(/^assertTrue\(.*\)$/s)]);
  expect(fixed(inTestCase(body))).toBe(inTestCase(body.replace("assertTrue", "assertEqual")));
});

test("an exception class is a kind to check for", () => {
  expect(fixed(inTestCase("self.assertTrue(a, DeprecationWarning)"))).toBe(
    inTestCase("self.assertIsInstance(a, DeprecationWarning)"),
  );
});

test("a constant with a real message cannot fail, and has nothing to be compared with", () => {
  const text = inTestCase('self.assertTrue(True, "it got here")');
  expect(marked(text)).toHaveLength(1);
  expect(fixed(text)).toBeUndefined();
});

test.each([
  "self.assertTrue(a)",
  "self.assertTrue(f(a, b))",
  "self.assertTrue(a, msg=b)",
  'self.assertTrue(a, "failed")',
  'self.assertTrue(a.name, "must have a name")',
  'self.assertTrue(a, "结果为空")',
  'self.assertTrue(a, f"{b}")',
  'self.assertTrue(a, "got {}".format(b))',
  'self.assertTrue(a, "got %s" % b)',
  'self.assertTrue(a, b + " is missing")',
  "self.assertTrue(a, str(b))",
  'words = f"bad {b}"\nself.assertTrue(a, words)',
  "self.assertTrue(a, self.ERR_MSG)",
  "self.assertTrue(a.output, b.stderr)",
  "self.assertTrue(0 < a < 9, a)",
  "self.assertTrue(not a, b)",
  "self.assertTrue(a or b, x)",
  "self.assertTrue(any(each for each in a), b)",
  "self.assertTrue(torch.allclose(a, x), b)",
  "self.assertTrue(a.is_contiguous(), b)",
  "self.assertTrue(a.requires_grad, b)",
  "self.assertTrue(supports(a), a)",
  "fits = a == 2\nself.assertTrue(fits, b)",
  "self.assertTrue(False, b)",
  "self.assertTrue(*a, b)",
  "# self.assertTrue(a, b)",
  "self.assertTrue(a, ",
])("it is silent on %s", (body) => {
  expect(marked(inTestCase(body))).toEqual([]);
});
