import { beforeAll, expect, test } from "vitest";
import { analyze, carryOver } from "../../server/src/engine/analysis";
import { check } from "../../server/src/engine/check";
import { defaultSettings } from "../../server/src/engine/settings";
import { loadParser } from "../../server/src/syntax/parser";
import { applyEdits } from "../../server/src/text/edits";

beforeAll(() => loadParser("dist"));

const original = `import torch

def helper(device="cuda"):
    return torch.ones(1).to(device)

def test_first():
    x = helper("npu")
    pass

def test_last():
    torch.ones(1).cuda()
`;

/** The file after an edit, with what was known of it before. */
function edited(from, to, text = original) {
  const [file, next] = [{ text }, { text: text.replace(from, to) }];
  const before = { ...analyze(file, defaultSettings), ...check(file, defaultSettings) };
  carryOver(file, next);
  const { module, flow } = analyze(next, defaultSettings);
  const { findings } = check(next, defaultSettings);
  return {
    before,
    next,
    findings,
    keptTree: module === before.module,
    keptRuns: flow.calls.some((call) => before.flow.calls.includes(call)),
    marked: findings.map(({ start, end }) => next.text.slice(start, end)),
  };
}

test.each([
  ["a line in a test", "pass", "x.numpy()", true, true, ["x.numpy()", "cuda()"]],
  ["a line after a test's last", "pass\n", "pass\n    x.numpy()\n", true, true, ["x.numpy()", "cuda()"]],
  ["the only call of a helper", 'helper("npu")', "1", true, true, ['"cuda"', "cuda()"]],
  ["a helper", "to(device)", "cuda()", true, false, ["cuda()", "cuda()"]],
  ["an import of transfer_to_npu", "pass", "from torch_npu.contrib import transfer_to_npu", true, false, []],
  ["a global", "pass", "global y", true, false, ["cuda()"]],
  ["a signature", "test_first()", "test_first(a)", false, false, ["cuda()"]],
  ["an open string", "pass", "'''", false, false, []],
  ["a line that leaves the test", "    pass", "y = 1", false, false, ["cuda()"]],
])("after a change to %s, only what depends on it is done again", (_, from, to, keptTree, keptRuns, marked) => {
  expect(edited(from, to)).toMatchObject({ keptTree, keptRuns, marked });
});

test("a test that another one calls is not run again alone", () => {
  const text = `import torch\ndef test_a(x=None):\n    pass\ndef test_b():\n    test_a(torch.ones(1).npu())\n`;
  expect(edited("pass", "x.numpy()", text).marked).toEqual(["x.numpy()"]);
});

test.each([
  [
    "a closure that another test leaves uncalled",
    "def make():\n return lambda x: x.cuda()\ndef test_a():\n make()(torch.ones(1))\ndef test_b():\n make()\n",
    ["make()(torch.ones(1))", "pass"],
    ["cuda()"],
  ],
  [
    "an attribute that a later test sets",
    "class TestA:\n dev = 'cuda'\n @deco\n def prep(self): pass\n def test_a(self):\n  self.prep()\n  torch.ones(1).to(self.dev)\n  x = 1\n def test_b(self):\n  self.dev = 'npu'\n",
    ["x = 1", "x = 12"],
    ["'cuda'"],
  ],
  [
    "a branch at the top level that the test makes the NPU's",
    "if torch.cuda.is_available():\n def test_a(): torch.ones(1).cuda()\nelse:\n def test_b():\n  torch.ones(1).to(d)\n",
    ["to(d)", "npu()"],
    [],
  ],
])("an edit is judged as a fresh file is, with %s", (_, text, [from, to], marked) => {
  const result = edited(from, to, `import torch\n${text}`);
  const fresh = check({ text: result.next.text }, defaultSettings).findings;
  expect(result.marked).toEqual(marked);
  expect(fresh.map(({ start, end }) => result.next.text.slice(start, end))).toEqual(marked);
});

test("a fix below an edit moves with its code, and one for the old text is refused", () => {
  const { before, next, findings } = edited("pass", "longer = 1");
  expect(applyEdits(next.text, findings[0].fixes[0].edits())).toBe(next.text.replace(".cuda()", ".npu()"));
  expect(() => before.findings[0].fixes[0].edits()).toThrow(/has changed since this fix was offered/);
});
