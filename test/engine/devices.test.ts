import { beforeAll, expect, test } from "vitest";
import { deviceAt, deviceHints } from "../../server/src/engine/devices";
import { defaultSettings } from "../../server/src/engine/settings";
import { loadParser } from "../../server/src/syntax/parser";

beforeAll(() => loadParser("dist"));

const text = `import torch


def test_moved(flag):
    model = torch.nn.Linear(2, 2)
    x = torch.ones(2).npu()  # \`\`\`
    y = x * 2
    model.npu()
    z = y.cpu() if flag else y
    model(y), z


def test_plain():
    w = torch.ones(2)
    print(w)
`;

const hover = (before) => deviceAt({ text }, defaultSettings, text.indexOf(before) + before.length)?.markdown.en;

test("a hover gives the device, and quotes the line that chose it as text", () => {
  expect(hover("    model(")).toBe(
    "On the NPU, put there by line 6:\n\n````python\nx = torch.ones(2).npu()  # ```\n````",
  );
});

test("a module's device follows its moves", () => {
  expect(hover("x * 2\n    mo")).toMatch(/^On the CPU, put there by line 5/);
  expect(hover("else y\n    mo")).toMatch(/^On the NPU, put there by line 8/);
});

test("a function with no word of devices still has hovers, and an unknown device has none", () => {
  expect(hover("print(")).toMatch(/^On the CPU, put there by line 14/);
  expect(hover("model(y), ")).toBeUndefined();
});

test("hints stand after each assigned name whose device is known", () => {
  const hints = deviceHints({ text }, defaultSettings);
  expect(hints.map(({ offset, label }) => `${/\w+$/.exec(text.slice(0, offset))} ${label}`)).toEqual([
    "model cpu",
    "x npu",
    "y npu",
    "w cpu",
  ]);
});
