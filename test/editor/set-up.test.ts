import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { python } from "../support/standin";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

// In order, from a fresh profile with nothing set. The Python on PATH has no PyTorch.

const path = "test_add.py";
const text = `import unittest

import torch


class TestAdd(unittest.TestCase):
    def test_add(self):
        total = torch.ones(2).npu() + 1
        self.assertEqual(total.sum().item(), 4)

    def test_sub(self):
        self.assertEqual((torch.ones(2).npu() - 1).sum().item(), 0)


if __name__ == "__main__":
    unittest.main()
`;

const padTest = `"""Tests torch.nn.utils.rnn.pad_sequence."""
${text.replace("torch.ones(2).npu() + 1", "torch.nn.utils.rnn.pad_sequence([torch.ones(4).npu()])")}`;

let editor: Editor;
useEditor(
  {
    files: { [path]: text, "test_pad.py": padTest, "test_wrong.py": text.replace(", 4)", ", 5)") },
    env: { CONDA_PREFIX: dirname(dirname(python)) },
  },
  (opened) => {
    editor = opened;
  },
);

const glyph = (index: number) => editor.page.locator(".testing-run-glyph").nth(index);

test("with no PyTorch, play offers Choose Python once, and then makes a dry run", async () => {
  const { page } = editor;
  await editor.open(path);
  await glyph(0).click();
  await editor.notification("PyTorch 2.7.1 or later is needed").waitFor();
  await editor.picture("set-up no python");
  expect(await page.locator(".notification-list-item").allInnerTexts()).toEqual([
    expect.not.stringContaining("--python"),
  ]);
  expect(await page.locator(".testing-run-glyph.codicon-testing-error-icon").count()).toBe(0);
  await editor.press("PyTorch 2.7.1 or later is needed", "Choose Python");
  await editor.row("No PyTorch").first().waitFor();
  await editor.picture("set-up choose");
  await editor
    .row(python)
    .filter({ hasText: /PyTorch 2\./ })
    .click();
  await editor.notification("Saved as npukit.python").waitFor();
  expect(JSON.parse(editor.read(".vscode/settings.json"))).toEqual({ "npukit.python": python });
  await glyph(0).click();
  await expect.poll(() => page.locator(".testing-run-glyph.codicon-testing-passed-icon").count(), eventually).toBe(3);
});

test("a dry run takes torch_npu from the workspace's checkout, which no setting names", async () => {
  editor.write("npu/test_upstream/readme.md", "");
  editor.write("npu/torch_npu/testing/__init__.py", "");
  editor.write("npu/torch_npu/testing/sizes.py", "FOUR = 4\n");
  editor.write("test_kit.py", `from torch_npu.testing.sizes import FOUR\n${text.replace(", 4)", ", FOUR)")}`);
  await editor.open("test_kit.py");
  await glyph(0).click();
  await expect
    .poll(() => editor.page.locator(".testing-run-glyph.codicon-testing-passed-icon").count(), eventually)
    .toBe(3);
});

test("the terminal has npukit, with the chosen Python", async () => {
  await editor.command("Terminal: Create New Terminal");
  await editor.page.locator(".terminal-wrapper.active .xterm.focus").waitFor();
  await editor.page.keyboard.type("npukit doctor > out.txt; echo $? > code.tmp; mv code.tmp code.txt; exit\n");
  await expect.poll(() => existsSync(join(editor.folder, "code.txt")), eventually).toBe(true);
  expect([editor.read("code.txt"), editor.read("out.txt")]).toEqual(["0\n", expect.stringContaining(python)]);
});

const hasDebugpy = spawnSync(python, ["-c", "import debugpy"]).status === 0;

test.skipIf(!hasDebugpy)("a breakpoint in a test is hit, with its tensor on the stand-in", async () => {
  const { page } = editor;
  await editor.open("test_wrong.py");
  await editor.goTo("test_wrong.py", "self.assertEqual(total");
  await glyph(1).waitFor();
  await page.keyboard.press("F9");
  await editor.command("Test: Debug Test at Cursor");
  await page.locator(".debug-variables .monaco-list-row", { hasText: /total.*npu:0/ }).waitFor();
  await editor.picture("set-up breakpoint");
  await page.keyboard.press("F5");
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  await glyph(1).and(page.locator(".codicon-testing-failed-icon")).waitFor();
});

test("Coverage shows the audit's lines in the API's own source", async () => {
  const { page } = editor;
  await editor.open("test_pad.py");
  await glyph(1).waitFor();
  await editor.command("Test: Run Tests with Coverage in Current File");
  await editor.notification("mutants killed").waitFor();
  await editor.command("Focus on Test Coverage View");
  await page.locator(".test-coverage-list-item", { hasText: "rnn.py" }).first().click();
  await editor.tab("rnn.py").waitFor();
  await editor.command("Test: Go to Next Uncovered Line");
  await page.locator(".coverage-deco-miss").first().waitFor({ state: "attached" });
  await page.locator(".coverage-deco-hit").first().waitFor({ state: "attached" });
});

test("a verified migration lists each test, and Apply is its button", async () => {
  editor.write("test_cuda.py", text.replaceAll(".npu()", ".cuda()"));
  await editor.open("test_cuda.py");
  await editor.page.locator(".editor-group-container .view-line").first().click({ button: "right" });
  await editor.menu("npukit");
  await editor.picture("set-up menu");
  await editor.menu("Migrate File to the NPU...");
  await editor.pick("verify by a dry run");
  for (const name of ["test_add", "test_sub"]) await editor.problem(`TestAdd.${name} is proved`).waitFor();
  await editor.picture("set-up verdicts");
  await editor.press("Apply this migration?", "Apply");
  await editor.page.locator(".tab", { hasText: "(migration)" }).waitFor({ state: "detached" });
  expect(await editor.saved("test_cuda.py")).toBe(text);
});

test("Check Set-up's report is still there after a reload", async () => {
  await editor.command("npukit: Check Set-up");
  await editor.preview().getByText("A dry run can work").waitFor();
  await Promise.all([editor.page.waitForEvent("load"), editor.command("Developer: Reload Window")]);
  await editor.preview().getByText("A dry run can work").waitFor();
});
