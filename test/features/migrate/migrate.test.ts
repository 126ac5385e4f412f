import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { defaultSettings } from "../../../server/src/engine/settings";
import { migrate } from "../../../server/src/features/migrate/migrate";
import { editsFor } from "../../../server/src/syntax/changes";
import { parseModule } from "../../../server/src/syntax/module";
import { loadParser } from "../../../server/src/syntax/parser";
import { insert } from "../../../server/src/text/edits";
import { readSource } from "../../../server/src/workspace/files/read";
import { replaceSource } from "../../../server/src/workspace/files/write";
import { Folder } from "../../support/cli";
import { among } from "../../support/project";

beforeAll(() => loadParser(path.resolve(__dirname, "../../../dist")));

test("each surviving use of CUDA is listed once, but for those beside the NPU's own", () => {
  const marked = `"""CUDA tests."""
import pytest, torch, unittest
from elsewhere import IS_CUDA_AVAILABLE, IS_NPU_AVAILABLE
from torch.testing._internal.common_cuda import SM80OrLater, TEST_CUDNN

known = [xfail("le", device_type="npu"), skip("ge", device_type="cuda")]  # left

@unittest.skip("broken on CUDA")
def test_skipped():
    torch.ones(1, device="cuda").cuda()  # left

@unittest.skipUnless(TEST_CUDNN, "needs cuDNN")  # left
@unittest.skipUnless(SM80OrLater, "")  # left
def test_cudnn_conv():  # left
    torch.cuda.synchronize()  # left

@pytest.mark.parametrize("device", [
    pytest.param("mlu"),
    pytest.param("npu", marks=pytest.mark.skipif(not IS_CUDA_AVAILABLE, reason="")),  # left
])
def test_npu_case(device):
    torch.ones(1).npu().double()  # left
    torch.ones(1, 1, 1, 1).npu().to(memory_format=torch.channels_last)  # left

def test_own_branch():
    if IS_CUDA_AVAILABLE:
        torch.ones(1).cuda()
    elif IS_NPU_AVAILABLE:
        torch.ones(1).npu()
`;
  const file = among(marked.replaceAll("  # left", ""), {});
  const { text, leftovers } = migrate(file, defaultSettings, { strategy: "explicit", moveTensors: false });
  expect(text).toBe(file.text);
  const lines = text.split("\n");
  for (const { start } of leftovers) lines[text.slice(0, start).split("\n").length - 1] += "  # left";
  expect(lines.join("\n")).toBe(marked);
});

test("a flag that a star import brought is listed, with what stands behind it", () => {
  const text = `import unittest, torch
from torch.testing._internal.common_cuda import *
@unittest.skipUnless(SM90OrLater, "")
def test_a():
    torch.ones(1).cuda()
`;
  const migrated = migrate(among(text, {}), defaultSettings, { strategy: "explicit", moveTensors: false });
  expect(migrated.text).toBe(text);
  expect(migrated.leftovers.map(({ start, end }) => text.slice(start, end))).toEqual(["SM90OrLater", "cuda"]);
});

test("-k migrates one test with its helper, and JSON lists what is left of it alone", () => {
  const text = `import torch
def make():
    return torch.ones(1).cuda()
def test_a():
    assert make() + torch.cuda.power_draw()
def test_ab():
    assert torch.zeros(1).cuda() + torch.cuda.power_draw()
`;
  const folder = new Folder({ "test_a.py": text });
  const { stdout } = folder.npukit(["migrate", "test_a.py", "-k", "test_a", "--format", "json"]);
  expect(folder.read("test_a.py")).toBe(text.replace(".cuda()", ".npu()"));
  expect(JSON.parse(stdout)).toMatchObject([{ file: "test_a.py", changed: true, leftovers: [{ line: 5 }] }]);
  const missing = folder.npukit(["migrate", "test_a.py", "-k", "test_z"]);
  expect([missing.code, missing.stderr]).toEqual([2, expect.stringContaining('no test is named "test_z"')]);
});

test("a helper's guard and the code behind it change in one pass, whatever their order, and a diff shows both", () => {
  const helper = "import torch\nHAS_CARD = torch.cuda.is_available()\n";
  const user = `import torch, unittest
from utils import HAS_CARD
@unittest.skipUnless(HAS_CARD, "")
def test_a():
    assert torch.ones(1, device="cuda")
`;
  const folder = new Folder({ "test_a.py": user, "utils.py": helper });
  expect(folder.npukit(["migrate", "test_a.py", "utils.py", "--diff"]).stdout).toContain('device="npu"');
  expect(JSON.parse(folder.npukit(["migrate", "test_a.py", "utils.py", "--format", "json"]).stdout)).toMatchObject([
    { changed: true, leftovers: [] },
    { changed: true, leftovers: [] },
  ]);
  expect([folder.read("test_a.py"), folder.read("utils.py")]).toEqual(
    [user, helper].map((text) => text.replace("cuda", "npu")),
  );
});

test.each(["(", " import", " = = 1"])("an edit that adds %j is dropped", (text) => {
  const module = parseModule("def f():\n    x = g(1)\n");
  expect(editsFor(module, [insert(21, text)])).toEqual([]);
  expect(editsFor(module, [insert(21, ".h()")])).toHaveLength(1);
});

test("of two writes made from one text, one is refused", async () => {
  const folder = new Folder({ "a.py": "old" });
  const file = readSource(folder.path("a.py"));
  const texts = ["one", "two"];
  const results = await Promise.allSettled(texts.map((text) => replaceSource(file, text)));
  expect(texts.filter((_, index) => results[index].status === "fulfilled")).toEqual([folder.read("a.py")]);
});
