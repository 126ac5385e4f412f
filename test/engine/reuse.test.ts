import { beforeAll, expect, test } from "vitest";
import { analyze, carryOver } from "../../server/src/engine/analysis";
import { defaultSettings } from "../../server/src/engine/settings";
import { engineReady } from "../../server/src/features/check/io/check";
import { outerFunctions } from "../../server/src/syntax/walk";
import { applyEdits } from "../../server/src/text/edits";
import { findingsIn } from "../rules/harness";

beforeAll(engineReady);

const original = `import torch

def helper():
    return torch.ones(1)

def test_edited():
    pass

def test_user():
    helper().numpy()

def test_idle():
    torch.zeros(1)

def test_faulty():
    torch.ones(1).cuda()
`;

const marks = (file) => findingsIn(file).map(({ start, end }) => file.text.slice(start, end));

/** What is marked after an edit, and which functions had to be parsed for that. */
function edited(from, to, text = original) {
  const [file, next] = [{ text }, { text: text.replace(from, to) }];
  marks(file);
  carryOver(file, next);
  const marked = marks(next);
  expect(marked).toEqual(marks({ text: next.text }));
  const functions = outerFunctions(analyze(next, defaultSettings).module.body);
  return { marked, parsed: functions.filter(({ parsed }) => parsed).map(({ name }) => name.id) };
}

const all = ["helper", "test_edited", "test_user", "test_idle", "test_faulty"];

test.each([
  ["a test", "pass", "torch.ones(1).npu().numpy()", ["test_edited", "test_faulty"], 2],
  ["a helper", "ones(1)\n", "ones(1) * 2\n", ["helper", "test_user", "test_faulty"], 1],
  ["a comment between functions", "\ndef test_idle", "\n# idle\ndef test_idle", ["test_faulty"], 1],
  ["a helper's device", "ones(1)\n", "ones(1).npu()\n", ["helper", "test_user", "test_faulty"], 2],
  ["a signature", "test_edited()", "test_edited(a)", all, 1],
  ["the globals", "pass", "global y", all, 1],
  ["the process", "pass", "from torch_npu.contrib import transfer_to_npu", all, 0],
])("after a change to %s, only what read it or has a fault runs again", (_, from, to, parsed, count) => {
  const result = edited(from, to);
  expect(result.parsed).toEqual(parsed);
  expect(result.marked).toHaveLength(count);
});

test.each([
  [
    "a test that another one calls",
    "def test_a(x=None):\n pass\ndef test_b():\n test_a(torch.ones(1).npu())\n",
    ["pass", "x.numpy()"],
    ["x.numpy()"],
  ],
  [
    "a helper that loses its only caller",
    'def make(d="cuda"):\n torch.ones(1).to(d)\ndef test_a():\n make("npu")\n',
    ['make("npu")', "pass"],
    ['"cuda"'],
  ],
  [
    "a helper that comes to be expected to fail",
    "def bad():\n torch.ones(1).cuda()\ndef test_a(self):\n run(bad)\n",
    ["run(bad)", "self.assertRaises(Error, bad)"],
    [],
  ],
  [
    "a set-up that moves what the tests use",
    "class TestA:\n def setUp(self):\n  self.x = torch.ones(1)\n def test_a(self):\n  self.x.numpy()\n",
    ["ones(1)", "ones(1).to(0)"],
    ["self.x.numpy()"],
  ],
  [
    "a stored probe that a test comes to use",
    "FOUND = torch.cuda.is_available()\ndef test_a():\n pass\n",
    ["pass", "if not FOUND: return"],
    ["not FOUND"],
  ],
  [
    "a branch at the top level that the test makes the NPU's",
    "if torch.cuda.is_available():\n def test_a(): torch.ones(1).cuda()\nelse:\n def test_b():\n  torch.ones(1).to(d)\n",
    ["to(d)", "npu()"],
    [],
  ],
])("an edit is judged as a fresh file is, with %s", (_, text, [from, to], marked) => {
  expect(edited(from, to, `import torch\n${text}`).marked).toEqual(marked);
});

test("an earlier version's findings and fixes outlive the next version", () => {
  const [file, next] = [{ text: original }, { text: original.replace("pass", "longer = 1") }];
  const [before] = findingsIn(file);
  carryOver(file, next);
  const [after] = findingsIn(next);
  expect(applyEdits(next.text, after.fixes[0].edits())).toBe(next.text.replace(".cuda()", ".npu()"));
  expect(applyEdits(original, before.fixes[0].edits())).toBe(original.replace(".cuda()", ".npu()"));
});
