import { expect, test } from "vitest";
import { Folder } from "../../support/cli";

const head = `import unittest
import torch
from torch.testing._internal.common_device_type import dtypes, instantiate_device_type_tests, onlyCPU
from torch.testing._internal.common_utils import TestCase

class T(TestCase):
`;
const generic = "instantiate_device_type_tests(T, globals())\n";

function adapted(api: string, files: Record<string, string>, ...words: string[]) {
  const folder = new Folder(files);
  const { stdout, code } = folder.npukit(["migrate", ".", "--api", api, "--format", "json", ...words]);
  expect(code).toBe(0);
  const [record] = JSON.parse(stdout);
  const changed = Object.keys(files).filter((name) => folder.read(name) !== files[name]);
  expect(changed).toEqual(record.changed ? [record.file] : []);
  return { ...record, text: record.changed ? folder.read(record.file) : undefined };
}

test("only the operands move, in the test that asserts on the API, though it has float64 elsewhere", () => {
  const text = `${head}    def test_other(self):
        torch.ones(2).cdouble()

    def test_casts(self):
        x = torch.ones(2)
        self.assertEqual(x.double().dtype, torch.float64)
        self.assertEqual(x.cdouble().real, x.double())
`;
  const files = { "test/test_a.py": text, "test/test_b.py": `${head}    def test_b(self):\n        pass\n` };
  expect(adapted("Tensor.cdouble", files)).toMatchObject({
    file: "test/test_a.py",
    test: "T.test_casts",
    way: "operands",
    text: text.replace("x.cdouble()", "x.npu().cdouble().cpu()"),
  });
});

test("a second run, whose search comes from the cache, gives the same patch", () => {
  const text = `${head}    def test_a(self):\n        self.assertEqual(torch.ones(2).cos().sum(), 1)\n`;
  const folder = new Folder({ "test_a.py": text });
  const diff = () => folder.npukit(["migrate", ".", "--api", "Tensor.cos", "--diff"]);
  const first = diff();
  expect(first.stdout).toContain(".npu()");
  expect(diff()).toEqual(first);
});

test("an API that writes to its operand gets a test whose tensors all move, and -k chooses the test", () => {
  const body = "        x = torch.ones(2)\n        x.add_(1)\n        self.assertEqual(x.sum().item(), 4)\n";
  const text = `${head}    def test_add_(self):\n${body}    def test_b(self):\n${body}`;
  expect(adapted("Tensor.add_", { "test_a.py": text }, "-k", "test_b").text).toBe(
    `${head}    def test_add_(self):\n${body}    def test_b(self):\n${body.replace("ones(2)", "ones(2).npu()")}`,
  );
});

test("a hook is given no tensor, yet its test moves", () => {
  const text = `${head}    def test_hook(self):
        seen = []
        with torch.autograd.graph.saved_tensors_hooks(seen.append, lambda x: x):
            torch.ones(2, requires_grad=True).sin()
        self.assertEqual(len(seen), 1)
`;
  expect(adapted("torch.autograd.graph.saved_tensors_hooks", { "test_a.py": text })).toMatchObject({
    way: "test",
    text: text.replace("True)", 'True, device="npu")'),
  });
});

test("a CUDA test is rewritten by itself", () => {
  const one = (device: string, name: string) => `    @unittest.skipUnless(torch.${device}.is_available(), "")
    def test_${name}(self):
        self.assertEqual(torch.${name}(torch.ones(1, device="${device}")), 1)
`;
  const text = head + one("cuda", "abs") + one("cuda", "sign");
  expect(adapted("torch.abs", { "test_a.py": text })).toMatchObject({
    way: "cuda",
    text: head + one("npu", "abs") + one("cuda", "sign"),
  });
});

test("a device-generic test gets dtypes that the NPU has, and loses onlyCPU", () => {
  const body =
    "    def test_a(self, device, dtype):\n        self.assertEqual(torch.abs(torch.ones(1, device=device, dtype=dtype)), 1)\n";
  const { text } = adapted("torch.abs", {
    "test_a.py": `${head}    @onlyCPU\n    @dtypes(torch.double)\n${body}${generic}`,
  });
  expect(text).toBe(
    `${head.replace("dtypes,", "dtypes, dtypesIfPRIVATEUSE1,")}    @dtypes(torch.double)
    @dtypesIfPRIVATEUSE1(torch.float)
    @dtypes(torch.float, device_type="privateuse1")
${body}${generic}`,
  );
});

test.each([
  [
    "torch.abs",
    `    def test_a(self, device):\n        self.assertEqual(torch.abs(torch.ones(1, device=device)), 1)\n${generic}`,
    "runs torch.abs on the NPU already",
  ],
  [
    "torch.get_default_dtype",
    "    def test_a(self):\n        self.assertEqual(torch.get_default_dtype(), torch.float32)\n",
    "needs no device",
  ],
  ["torch.abs", "    def test_a(self):\n        self.assertEqual(abs(1), 1)\n", "Write a new test"],
])("when nothing changes for %s, it says why", (api, code, reason) => {
  expect(adapted(api, { "test_a.py": head + code })).toMatchObject({
    changed: false,
    reason: expect.stringContaining(reason),
  });
});

test.each([
  [["-k", "test_none"], 'is named "test_none"'],
  [["--move-tensors"], "chooses the way itself"],
  [["other.py"], "one file or one checkout"],
])("--api with %j is refused", (words, message) => {
  const folder = new Folder({ "test_a.py": `${head}    def test_a(self):\n        assert torch.abs(torch.ones(1))\n` });
  expect(folder.npukit(["migrate", "test_a.py", "--api", "torch.abs", ...words])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
