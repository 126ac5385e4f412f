import { beforeAll, describe, expect, test } from "vitest";
import { defaultSettings } from "../../../server/src/engine/settings";
import { engineReady } from "../../../server/src/features/check/io/check";
import { findTests } from "../../../server/src/features/usage/io/find-tests";
import { UseFinder } from "../../../server/src/features/usage/uses";
import { Folder } from "../../support/cli";
import { catalog } from "../../support/scaffolds";

beforeAll(engineReady);

const fileWith = (body: string) => `import unittest
import torch
import torch_npu.npu as npu
from torch import cos as cosine, nn
from torch.autograd import profiler_util as util

class TestIt(unittest.TestCase):
    def compute(self, x):
        result = torch.sinh(x)
        return result.cpu()

    def verify(self, value):
        self.assertTrue(value)

    def test_it(self):
        ${body.replaceAll("; ", "\n        ")}
`;

const usesOf = (name: string, text: string) =>
  new UseFinder(catalog, catalog.lookUp(name)).usesIn({ text }, defaultSettings).uses;
const directUses = (name: string, body: string) => usesOf(name, fileWith(body)).filter(({ use }) => use === "direct");

describe("what counts as a use", () => {
  test.each([
    ["Kernel.index", 'k = util.Kernel("a", 0, 1); k.index("a")'],
    ["Kernel.index", 'self.k = util.Kernel("a", 0, 1); self.k.index("a")'],
    ["Kernel.name", 'util.Kernel("a", 0, 1).name'],
    ["torch.cos", "cosine(torch.ones(1))"],
    ["torch.cos", "run(torch.cos)"],
    ["torch.Tensor.cos", "(torch.ones(1) + 1).cos()"],
    ["torch.nn.Module.eval", "nn.Linear(1, 1).eval()"],
    ["torch.nn.Linear", "torch.nn.modules.linear.Linear(1, 1)"],
    ["torch.BoolStorage", "npu.BoolStorage(1)"],
    ["torch.BoolStorage.fill_", "s = torch.BoolStorage(1); s.fill_(True)"],
    ["torch.cuda.CUDAGraph", "torch.npu.NPUGraph()"],
    ["torch.cuda.synchronize", "npu.synchronize()"],
  ])("%s in %s", (name, body) => {
    expect(directUses(name, body)).toMatchObject([{ test: "TestIt.test_it" }]);
  });

  test.each([
    ["Kernel.index", 'k = util.Kernel("a", 0, 1); list(k).index("a"); ["a"].index("a")'],
    ["Kernel.index", 'k = util.Kernel("a", 0, 1); k = [0]; k.index(0)'],
    ["Kernel.index", 'util.Interval(0, 1).index(0); "Kernel.index"'],
    ["torch.cos", "torch.ones(1).cos(); import math; math.cos(0)"],
    ["torch.BoolStorage.fill_", "torch.IntStorage(1).fill_(1); torch.ones(1).fill_(1)"],
    ["torch.nn.Linear.eval", "nn.ReLU().eval()"],
  ])("no %s in %s", (name, body) => {
    expect(directUses(name, body)).toEqual([]);
  });

  test("an import with no use is a hit of its own kind, for a member of the class too", () => {
    const text = "from torch.autograd.profiler_util import Kernel\n\ndef test_it():\n    [1].index(1)\n";
    for (const name of ["Kernel", "Kernel.index"]) {
      expect(usesOf(name, text)).toMatchObject([{ use: "import", start: text.indexOf("Kernel"), test: undefined }]);
    }
  });
});

test.each([
  ["self.assertEqual(torch.tan(x), 1)", true],
  ["assert torch.tan(x).all()", true],
  ["y = torch.tan(x); z = [y + 1]; torch.testing.assert_close(z, 1)", true],
  ["out = []; out.append(torch.tan(x)); self.assertEqual(out, 1)", true],
  ["with self.assertRaises(TypeError): torch.tan(None)", true],
  ["y = torch.empty(1); torch.tan(x, out=y); self.assertEqual(y, 1)", true],
  ["self.verify(torch.tan(x))", true],
  ["torch.tan(x); self.assertEqual(torch.ones(1), 1)", false],
  ["y = torch.tan(x); self.assertEqual(x, 1)", false],
  ["y = torch.tan(x); y = 1; self.assertEqual(y, 1)", false],
  ["y = 1; self.assertEqual(y, 1); y = torch.tan(x)", false],
])("in %s, asserted is %s", (body, asserted) => {
  expect(directUses("torch.tan", `x = torch.ones(1); ${body}`)).toMatchObject([{ asserted }]);
});

test.each([
  ["torch.tan", "torch.tan(torch.ones(1).npu())", "npu"],
  ["torch.tan", "torch.tan(torch.ones(1))", "cpu"],
  ["torch.tan", "torch.tan(torch.ones(1).cuda())", "cuda"],
  ["torch.tan", "torch.tan(load())", "unknown"],
  ["torch.tan", "if torch.cuda.is_available(): torch.tan(torch.ones(1).cuda())", "skipped"],
  ["torch.tan", "run(torch.tan)", "unknown"],
  ["torch.ones", 'torch.ones(1, device="npu")', "npu"],
  ["torch.nn.ReLU", "layer = nn.ReLU(); layer(torch.ones(1).npu())", "npu"],
  ["Kernel.index", 'util.Kernel("a", "npu", 1).index("npu")', "none"],
])("%s in %s is on %s", (name, body, device) => {
  expect(directUses(name, body)).toMatchObject([{ device }]);
});

test("a use in a helper belongs to the test that calls it", () => {
  const body = "x = torch.ones(1); self.assertEqual(self.compute(x), self.compute(x.npu()))";
  expect(directUses("torch.sinh", body)).toMatchObject([{ test: "TestIt.test_it", asserted: true, device: "npu" }]);
});

describe("a search", () => {
  const text = fileWith("torch.tan(torch.ones(1))");
  const files = {
    "test/test_a.py": text,
    "test/test_b.py": new Uint8Array([0xff]),
    "test/test_c.py": text,
    "torch/a.py": text,
  };

  test("covers the test files, reports progress, and names a file that it cannot read", async () => {
    const folder = new Folder(files);
    const progress: number[] = [];
    const { hits, refusals } = await findTests(catalog, catalog.lookUp("torch.tan"), folder.root, {
      onProgress: (done) => progress.push(done),
    });
    expect(hits.map(({ file }) => file)).toEqual([folder.path("test/test_a.py"), folder.path("test/test_c.py")]);
    expect(refusals).toMatchObject([{ en: expect.stringContaining("test_b.py") }]);
    expect(progress).toEqual([1, 2, 3]);
  });

  test("counts its files, and the members that it could not resolve", async () => {
    const folder = new Folder({ "test_a.py": fileWith("load().index(0); [0].index(0)"), "test_b.py": "" });
    expect(await findTests(catalog, catalog.lookUp("Kernel.index"), folder.root)).toMatchObject({
      hits: [],
      files: 2,
      unresolved: 1,
    });
  });

  test("stops when it is cancelled, and keeps what it has", async () => {
    const controller = new AbortController();
    const control = { signal: controller.signal, onProgress: () => controller.abort() };
    expect(await findTests(catalog, catalog.lookUp("torch.tan"), new Folder(files).root, control)).toMatchObject({
      files: 1,
      hits: [{}],
    });
  });
});

test("a method of a private class is found", () => {
  const body =
    "self.assertEqual(torch.distributed.checkpoint.utils._DistWrapper(None, False, 0).gather_object(1), [1])";
  expect(directUses("torch.distributed.checkpoint.utils._DistWrapper.gather_object", body)).toHaveLength(1);
});

test.each([
  ["optim.Optimizer.zero_grad", "m = nn.Linear(1, 1).npu(); o = torch.optim.SGD(m.parameters()); o.zero_grad()", "npu"],
  ["optim.Optimizer.zero_grad", "w = torch.ones(1).npu(); o = torch.optim.SGD([w]); o.zero_grad()", "npu"],
  ["optim.Optimizer.zero_grad", "o = torch.optim.SGD([torch.ones(1)]); o.zero_grad()", "cpu"],
  ["dist.barrier", 'torch.distributed.init_process_group("hccl"); torch.distributed.barrier()', "npu"],
  ["torch.set_warn_always", "torch.set_warn_always(True); x = torch.ones(1).npu()", "unknown"],
])("%s takes no tensor, and in %s is on %s", (name, body, device) => {
  expect(directUses(name, body)).toMatchObject([{ device }]);
});

test("an operator that only OpInfo tests is found by its entry", async () => {
  const folder = new Folder({
    "test/test_ops.py": "",
    "torch/testing/_internal/common_methods_invocations.py":
      "op_db = [\n  OpInfo(\n    'tanh'),\n  UnaryUfuncInfo('tan'),\n]\n",
  });
  expect(await findTests(catalog, catalog.lookUp("Tensor.tan"), folder.path("test"))).toMatchObject({
    opInfo: "tan",
    hits: [{ use: "opinfo", code: "UnaryUfuncInfo('tan')," }],
  });
});
