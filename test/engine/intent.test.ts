import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../../server/src/engine/check";
import { fixSafely } from "../../server/src/engine/fix";
import { defaultSettings } from "../../server/src/engine/settings";
import { engineReady } from "../../server/src/features/check/io/check";
import { migrate } from "../../server/src/features/migrate/migrate";
import { findingsIn } from "../rules/harness";
import { among } from "../support/project";

beforeAll(engineReady);

const several = {
  "lib/device.py": "import torch\nCUDA = torch.cuda.is_available()\nXPU = torch.xpu.is_available()\n",
};
const guarded = `import pytest
import torch

@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_sum():
    assert torch.ones(2).cuda().sum() == 2
`;
const severities = (file, settings = {}) => [...new Set(findingsIn(file, settings).map(({ severity }) => severity))];

describe("a test that skips without CUDA", () => {
  test.each([
    ["a lone file", {}, "auto", "warning"],
    ["a project with several back ends", several, "auto", "hint"],
    ["a checkout of torch_npu", { ...several, "torch_npu/csrc/a.cpp": "" }, "auto", "warning"],
    [
      "a project whose comments name CUDA",
      { "lib/a.py": "import torch_npu  # torch.cuda.is_available()" },
      "auto",
      "warning",
    ],
    ["a project that says it is for the NPU", several, "npu", "warning"],
    ["a project that says it has several", {}, "several", "hint"],
  ])("in %s", (_, files, backends, severity) => {
    const file = among(guarded, files);
    const settings = { ...defaultSettings, backends };
    expect(severities(file, settings)).toEqual([severity]);
    expect(check(file, settings).backends().en).toMatch(severity === "hint" ? /^Several/ : /^NPU only/);
    if (severity === "hint") expect(fixSafely(file, settings).text).toBe(guarded);
  });

  test("is a warning again once it names the NPU", () => {
    expect(severities(among(guarded.replace("== 2", "== torch.ones(2).npu().sum()"), several))).toContain("warning");
  });

  test("is converted by a migration", () => {
    const { text } = migrate(among(guarded, several), defaultSettings, { strategy: "explicit", moveTensors: false });
    expect(text).toContain("torch.npu.is_available()");
    expect(text).not.toContain("cuda");
  });
});

test("CUDA that nothing guards is a warning in any project", () => {
  expect(severities(among(guarded.replace(/@.*\n/, ""), several))).toEqual(["warning"]);
});

test.each([
  ["on every path", "    x.numpy()", ["error"]],
  ["under a condition that cannot be decided", "    if unknown():\n        x.numpy()", ["warning"]],
  [
    "after a try that may return",
    "    try:\n        return f()\n    except E:\n        pass\n    x.numpy()",
    ["warning"],
  ],
  ["after a loop that may return", "    for a in f():\n        if a:\n            return\n    x.numpy()", ["warning"]],
  ["on the right of an `or`", "    f() or x.numpy()", ["warning"]],
  ["behind a filter", "    [x.numpy() for a in (1, 2) if f(a)]", ["warning"]],
])("a fault %s", (_, body, expected) => {
  expect(severities({ text: `import torch\ndef test_a():\n    x = torch.ones(2).npu()\n${body}\n` })).toEqual(expected);
});

test("with several back ends, CUDA in a branch that cannot be decided is not reported", () => {
  const text = "import torch, kit\ndef test_a():\n    if kit.vendor() == 'other':\n        torch.cuda.synchronize()\n";
  expect([severities(among(text, several)), severities(among(text))]).toEqual([[], ["warning"]]);
});
