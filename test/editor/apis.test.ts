import { join } from "node:path";
import { expect, test } from "vitest";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

let editor: Editor;
useEditor({ files: { "test/test_a.py": "import torch\n" } }, async (opened) => {
  editor = opened;
  await editor.open("test/test_a.py");
});

test("Look Up API shows support from a name alone", async () => {
  await editor.command("npukit: Look Up API");
  await editor.answer("Look Up API", "F.silu");
  await editor.preview().getByText("The NPU has a kernel for").waitFor();
});

test("brackets that are typed over a blank leave no stray one", async () => {
  const path = "test/test_new.py";
  await editor.command("npukit: New Test for API");
  await editor.answer("New Test for API", "torch_npu.npu_rms_norm");
  await editor.answer("Where to write", join(editor.folder, path));
  await editor.tab("test_new.py").waitFor();
  await editor.selection().waitFor();
  await editor.page.keyboard.type("[[1], (2, 3)]", { delay: 30 });
  await expect.poll(() => editor.shown(), eventually).toMatch(/x = \[\[1\], \(2, 3\)\]\s/);
  await editor.page.keyboard.press("Tab");
  await editor.page.keyboard.type("(4, 5)");
  await expect.poll(() => editor.shown(), eventually).toMatch(/gamma = \(4, 5\)\s/);
  expect(await editor.saved(path)).toContain("x = [[1], (2, 3)]\n        gamma = (4, 5)\n");
});
