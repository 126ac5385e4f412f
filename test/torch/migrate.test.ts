import { expect, test } from "vitest";
import { Folder } from "../support/cli";
import { python } from "../support/standin";

function npukit(folder: Folder, ...words: string[]) {
  return JSON.parse(folder.npukit([...words, "test_a.py", "--python", python, "--format", "json"]).stdout)[0];
}

test("--verify keeps what passes on the NPU, and puts back what fails", () => {
  const text = `import operator
import unittest
import torch

class T(unittest.TestCase):
    def make(self):
        return torch.ones(2)

    def test_helper(self):
        self.assertEqual(self.make().sum().item(), 2)

    def test_numpy(self):
        self.assertEqual(operator.methodcaller("numpy")(torch.ones(2)).sum(), 2)

    @unittest.skipUnless(torch.cuda.is_available(), "")
    def test_right(self):
        self.assertEqual(torch.ones(3).cuda().sum().item(), 3)

    @unittest.skipUnless(torch.cuda.is_available(), "")
    def test_wrong(self):
        self.assertEqual(torch.ones(4).cuda().sum().item(), 5)

unittest.main()
`;
  const folder = new Folder({ "test_a.py": text });
  const { tests, leftovers, runs } = npukit(folder, "migrate", "--move-tensors", "--verify");
  expect(Object.fromEntries(tests.map(({ name, verdict }) => [name, verdict]))).toEqual({
    "T.test_helper": "proved",
    "T.test_numpy": "put-back",
    "T.test_right": "proved",
    "T.test_wrong": "put-back",
  });
  expect(runs).toBeLessThanOrEqual(6);
  expect(leftovers.map(({ message }) => message)).toContainEqual(expect.stringMatching(/test_wrong .*4.0 != 5/));
  expect(folder.read("test_a.py")).toBe(
    text
      .replace("self.make()", "self.make().npu()")
      .replace("torch.cuda.is", "torch.npu.is")
      .replace(".cuda()", ".npu()"),
  );
}, 300_000);

test("the test framework's rewritten idioms make the tests that they made for CUDA", () => {
  const folder = new Folder({
    "test_a.py": `import unittest
import torch
from torch.testing._internal.common_device_type import dtypes, dtypesIfCUDA, instantiate_device_type_tests, onlyCUDA
from torch.testing._internal.common_utils import TEST_CUDA, TEST_CUDA_GRAPH, TestCase, run_tests

class T(TestCase):
    @dtypes(torch.float)
    @dtypesIfCUDA(torch.half)
    def test_a(self, device, dtype):
        pass

    @onlyCUDA
    @unittest.skipUnless(TEST_CUDA and TEST_CUDA_GRAPH, "")
    @dtypes(torch.float)
    @dtypesIfCUDA(torch.int)
    def test_b(self, device, dtype):
        pass

instantiate_device_type_tests(T, globals(), only_for="cuda")

if __name__ == "__main__":
    run_tests()
`,
  });
  folder.npukit(["migrate", "test_a.py"]);
  const { tests } = npukit(folder, "run", "--dry-run");
  expect(tests.map(({ name, status }) => `${name} ${status}`)).toEqual([
    "test_a_npu_float16 passed",
    "test_b_npu_int32 passed",
  ]);
}, 300_000);

test("tests behind an architecture guard or another file's skip then run on the NPU, with their own kernels", () => {
  const folder = new Folder({
    "skips.py": 'import torch, unittest\nneeds_cuda = unittest.skipUnless(torch.cuda.is_available(), "")\n',
    "test_a.py": `import unittest
import torch
from torch.testing._internal.common_cuda import SM80OrLater
from skips import needs_cuda

class T(unittest.TestCase):
    @unittest.skipUnless(SM80OrLater, "")
    def test_bfloat16(self):
        self.assertEqual(torch.ones(2, dtype=torch.bfloat16).cuda().sum().item(), 2)

    @needs_cuda
    def test_dispatch_keys(self):
        with torch.library._scoped_library("keys", "FRAGMENT") as lib:
            lib.define("twice(Tensor x) -> Tensor")
            lib.impl("twice", lambda x: x * 2, "CUDA")
            torch.ops.keys.twice.default.py_impl(torch._C.DispatchKey.AutocastCUDA)(lambda x: x)
            self.assertEqual(torch.ops.keys.twice(torch.ones(1).cuda()).item(), 2)

    @needs_cuda
    def test_device_types(self):
        @torch.library.custom_op("types::twice", mutates_args=(), device_types="cuda")
        def twice(x: torch.Tensor) -> torch.Tensor:
            return x * 2
        self.assertEqual(twice(torch.ones(1).cuda()).item(), 2)

unittest.main()
`,
  });
  const { tests, leftovers } = npukit(folder, "migrate", "--verify");
  expect(tests.map(({ verdict }) => verdict)).toEqual(["proved", "proved", "proved"]);
  expect(leftovers).toEqual([]);
}, 300_000);

const oneTest = `import unittest
import torch

made = []

class T(unittest.TestCase):
    def test_a(self):
        made.append(torch.ones(2))
        self.assertEqual(made[0].sum().item(), 2)
`;
const readsOnCpu = 'getattr(made[0], "num" + "py")()';

test.each([
  ["its tearDownClass fail", `${oneTest}\n    @classmethod\n    def tearDownClass(cls):\n        ${readsOnCpu}\n`],
  ["its tearDownModule fail", `${oneTest}\ndef tearDownModule():\n    ${readsOnCpu}\n`],
  [
    "it crash on import",
    `${oneTest.replace("torch.ones(2)", "torch.ones(2).cuda()")}\nif torch.cuda.is_available():\n    torch.ones(2).cuda().view(3)\n`,
  ],
])("--verify writes nothing that makes %s", (_, body) => {
  const text = `${body}\nunittest.main()\n`;
  const folder = new Folder({ "test_a.py": text });
  const { tests } = npukit(folder, "migrate", "--move-tensors", "--verify");
  expect([folder.read("test_a.py"), tests]).toEqual([text, [{ name: "T.test_a", verdict: "put-back" }]]);
});

test("--verify lists each test that stays on the CPU, with its reason", () => {
  const folder = new Folder({
    "test_a.py": `import unittest
import torch

class T(unittest.TestCase):
    def test_fails(self):
        self.assertEqual(torch.ones(2).sum().item(), 3)

    @unittest.skip("later")
    def test_skipped(self):
        torch.ones(2)

    def test_excused(self):  # npukit: ignore[test-stays-on-cpu]
        torch.ones(2)

class TestCpu(unittest.TestCase):
    def test_a(self):
        torch.ones(2)

unittest.main()
`,
  });
  expect(npukit(folder, "migrate", "--move-tensors", "--verify").leftovers.map(({ message }) => message)).toEqual([
    expect.stringMatching(/test_fails.*2.0 != 3/),
    expect.stringMatching(/test_skipped.*later/),
    expect.stringMatching(/TestCpu.test_a.*for the CPU/),
  ]);
});

test("--api --verify keeps the smallest way that holds, in the test that kills most mutants", () => {
  const text = `import unittest
import torch

class T(unittest.TestCase):
    def test_mul_(self):
        x = torch.ones(2)
        self.assertEqual(x.mul_(2).shape, (2,))

    def test_values(self):
        other = torch.ones(3)
        x = torch.tensor([1.0, 2.0])
        y = torch.tensor([3.0, 5.0])
        self.assertIs(x.mul_(y), x)
        self.assertEqual(x.tolist(), [3, 10])
        self.assertEqual(other.numpy().sum(), 3)

unittest.main()
`;
  const folder = new Folder({ "test_a.py": text });
  expect(npukit(folder, "migrate", "--api", "Tensor.mul_", "--verify")).toMatchObject({
    way: "values",
    tests: [{ name: "T.test_values", verdict: "proved" }],
  });
  expect(folder.read("test_a.py")).toBe(text.replaceAll(".0])", ".0]).npu()"));
});

test("--api --verify gets past a class whose tests the stand-in cannot judge, though they seem to be on the NPU", () => {
  const sparse = (index: number) => `    def test_cos_${index}(self):
        self.assertEqual(torch.cos(torch.zeros(1).npu()).to_sparse().sum(), 1)
`;
  const text = `import unittest
import torch

class Sparse(unittest.TestCase):
${[1, 2, 3, 4, 5, 6].map(sparse).join("")}
class Dense(unittest.TestCase):
    def test_a(self):
        self.assertEqual(torch.cos(torch.zeros(1)).item(), 1)

unittest.main()
`;
  const result = npukit(new Folder({ "test_a.py": text }), "migrate", "--api", "torch.cos", "--verify");
  expect(result.tests).toMatchObject([{ name: "Dense.test_a", verdict: "proved" }]);
});

test("--api --verify writes nothing that breaks another test, or that keeps the API on the CPU", () => {
  const text = `import operator
import unittest
import torch

class T(unittest.TestCase):
    def setUp(self):
        self.x = torch.ones(2)

    def test_mul_(self):
        self.x.mul_(2)
        self.assertEqual(self.x.tolist(), [2, 2])

    def test_other(self):
        self.assertEqual(operator.methodcaller("numpy")(self.x).sum(), 2)

unittest.main()
`;
  const folder = new Folder({ "test_a.py": text });
  expect(npukit(folder, "migrate", "--api", "Tensor.mul_", "--verify")).toMatchObject({
    changed: false,
    reason: expect.stringContaining("T.test_other no longer passes"),
  });
  expect(folder.read("test_a.py")).toBe(text);
});
