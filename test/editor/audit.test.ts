import { expect, test } from "vitest";
import { python } from "../support/standin";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

const files = {
  "npukit.toml": `python = "${python}"\n`,
  "test_a.py": `"""Tests torch.add."""
import unittest
import torch


class TestAdd(unittest.TestCase):
    def test_alpha(self):
        for size in (1, 2):
            x = torch.ones(size).npu()
            actual = torch.add(x, 0, alpha=3)
            self.assertIsNot(actual, x)
            self.assertEqual((actual.device, actual.dtype, actual.tolist()), (x.device, x.dtype, x.tolist()))


unittest.main()
`,
};

let editor: Editor;
useEditor({ files }, (opened) => {
  editor = opened;
});

test("a survivor is a warning on its call, until that line is edited", async () => {
  await editor.open("test_a.py");
  await editor.command("npukit: Audit This Test File");
  const problem = editor.page.locator(".markers-panel .monaco-list-row", { hasText: "if `alpha` is ignored" });
  await expect.poll(() => problem.innerText(), eventually).toContain("Ln 10");
  await editor.open("test_a.py");
  await editor.goTo("test_a.py", "alpha=3");
  await editor.page.keyboard.type("x");
  await expect.poll(() => problem.count(), eventually).toBe(0);
});
