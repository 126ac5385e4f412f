import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { defaultSettings } from "../../../server/src/engine/settings";
import { migrate } from "../../../server/src/features/migrate/migrate";
import { loadParser } from "../../../server/src/syntax/parser";
import { among } from "../../support/project";

beforeAll(() => loadParser(path.resolve(__dirname, "../../../dist")));

function only(id: string, text: string, settings = {}) {
  const options = { strategy: "explicit", moveTensors: false, only: [id] } as const;
  return migrate(among(text, {}), { ...defaultSettings, ...settings }, options);
}

test("a test takes along all that ran for it, and nothing else", () => {
  const text = `import pytest, torch

WHERE = "cuda"
OTHER = "cuda"

@pytest.fixture(autouse=True)
def seeded():
    torch.cuda.synchronize()

def unused():
    return torch.ones(1, device=OTHER)

class Base:
    place = "cuda"

    @classmethod
    def setup_class(cls):
        cls.x = torch.ones(1).cuda()

    def teardown_method(self):
        torch.cuda.empty_cache()

class TestIt(Base):
    def test_a(self):
        OTHER = 1
        assert torch.ones(OTHER, device=WHERE) + self.x.to(self.place)

    def test_b(self):
        assert torch.ones(1).cuda()

class TestOther:
    def setup_method(self):
        self.y = torch.ones(2).cuda()

    def test_a(self):
        assert self.y
`;
  const { text: migrated, leftovers } = only("TestIt.test_a", text);
  expect(migrated.split("\n").filter((line) => line.includes("cuda"))).toEqual([
    'OTHER = "cuda"',
    "        assert torch.ones(1).cuda()",
    "        self.y = torch.ones(2).cuda()",
  ]);
  expect(leftovers).toEqual([]);
});

test("what cannot be rewritten in a set-up is listed", () => {
  const text = `import torch

class TestIt:
    def setup_class(cls):
        torch.cuda.nvtx.range_push("a")

    def test_a(self):
        assert torch.ones(1).cuda()
`;
  expect(only("TestIt.test_a", text).leftovers.map(({ start }) => text.slice(start, start + 15))).toEqual([
    "torch.cuda.nvtx",
  ]);
});

const tests = (mark: string, indent = "", self = "") =>
  ["a", "b"].map((name) => `${mark}${indent}def test_${name}(${self}):\n${indent}    assert torch.ones(1).cuda()\n`);

test.each([
  {
    shared: "a class's skip",
    before: `import unittest, torch\n@unittest.skipIf(\n    not torch.cuda.is_available(), "")\nclass T(unittest.TestCase):\n${tests("", "    ", "self").join("")}`,
    id: "T.test_a",
    after: `import unittest, torch
class T(unittest.TestCase):
    @unittest.skipIf(
        not torch.npu.is_available(), "")
    def test_a(self):
        assert torch.ones(1).npu()
    @unittest.skipIf(
        not torch.cuda.is_available(), "")
    def test_b(self):
        assert torch.ones(1).cuda()
`,
  },
  {
    shared: "a file's mark",
    before: `import pytest, torch\npytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="")\n${tests("").join("")}`,
    id: "test_a",
    after: `import pytest, torch
@pytest.mark.skipif(not torch.npu.is_available(), reason="")
def test_a():
    assert torch.ones(1).npu()
@pytest.mark.skipif(not torch.cuda.is_available(), reason="")
def test_b():
    assert torch.ones(1).cuda()
`,
  },
  {
    shared: "a decorator made of a flag",
    before: `import unittest, torch\nHAS = torch.cuda.is_available()\nneeds = unittest.skipUnless(HAS, "")\n${tests("@needs\n").join("")}`,
    id: "test_a",
    after: `import unittest, torch
HAS = torch.cuda.is_available()
needs = unittest.skipUnless(HAS, "")
@unittest.skipUnless(torch.npu.is_available(), "")
def test_a():
    assert torch.ones(1).npu()
@needs
def test_b():
    assert torch.ones(1).cuda()
`,
  },
  {
    shared: "a choice of device",
    before: `import torch
device = "cuda" if torch.cuda.is_available() else "cpu"
def test_a():
    """Doc."""
    assert torch.ones(1, device=device) + torch.ones(1, device=device)
def test_b():
    assert torch.ones(1, device=device)
`,
    id: "test_a",
    after: `import torch
device = "cuda" if torch.cuda.is_available() else "cpu"
def test_a():
    """Doc."""
    device = "npu" if torch.npu.is_available() else "cpu"
    assert torch.ones(1, device=device) + torch.ones(1, device=device)
def test_b():
    assert torch.ones(1, device=device)
`,
  },
])("other tests stay behind $shared", ({ before, id, after }) => {
  expect(only(id, before)).toEqual({ text: after, leftovers: [], reason: undefined });
  expect(only(id, before.replaceAll("\n", "\r\n")).text).toBe(after.replaceAll("\n", "\r\n"));
});

const skip = '@unittest.skipUnless(torch.cuda.is_available(), "")\n';
const methods = tests("", "    ", "self").join("");

test.each([
  [
    "a set-up's skip",
    `class T(unittest.TestCase):\n    def setUp(self):\n        if not torch.cuda.is_available():\n            self.skipTest("")\n${methods}`,
    1,
  ],
  [
    "a skip that a subclass inherits",
    `${skip}class T(unittest.TestCase):\n${methods}class U(T):\n    def test_c(self):\n        assert torch.ones(1).cuda()\n`,
    2,
  ],
  [
    "a skip over tests that other code adds",
    `${skip}class T(unittest.TestCase):\n${methods}setattr(T, "test_c", lambda self: 1)\n`,
    1,
  ],
])("nothing is written where %s would open for others", (_, code, count) => {
  const text = `import unittest, torch\n${code}`;
  const result = only("T.test_a", text);
  expect(result.text).toBe(text);
  expect(result.reason?.en).toContain(`${count} other test`);
});

test("a helper that a guarded test shares changes, unless the project has CUDA as a back end too", () => {
  const text = `import unittest, torch\ndef make():\n    return torch.ones(1).cuda()\n${skip}def test_a():\n    assert make()\n${skip}def test_b():\n    assert make()\n`;
  expect(only("test_a", text).text).toBe(text.replace(".cuda()", ".npu()").replace("torch.cuda", "torch.npu"));
  expect(only("test_a", text, { backends: "several" })).toMatchObject({
    text,
    reason: { en: expect.stringContaining("1 other test") },
  });
});

test("with no run, each test that is not moved is still listed with its reason", () => {
  const body = "        self.assertEqual(torch.ones(1).sum(), 1)\n";
  const text = `import unittest, torch

class TestCpu(unittest.TestCase):
    def test_twin(self):
${body}
class TestSum(unittest.TestCase):
    @unittest.skip("slow")
    def test_skipped(self):
${body}
    def test_shared(self):
        self.assertTrue(torch.ones(1).share_memory_().is_shared())

    def test_excused(self):  # npukit: ignore[test-stays-on-cpu]
        self.assertFalse(torch.ones(1).is_shared())

    def test_from_cpu(self):
${body.replace("(1)", "(1).npu()")}
    def test_moved(self):
${body}`;
  const { leftovers } = migrate(among(text, {}), defaultSettings, { strategy: "explicit", moveTensors: true });
  expect(leftovers.map(({ reason }) => reason.en)).toEqual([
    "test_twin is left on the CPU: its name, its class or its docstring says that it is for the CPU.",
    "test_skipped is left on the CPU: it is skipped on an NPU host.",
    "test_shared is left on the CPU: it calls an API that needs the CPU.",
  ]);
});
