import { join } from "node:path";
import { expect, test } from "vitest";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

let editor: Editor;
const settings = { "npukit.environments": { "npu-1": { env: { TOKEN: "secret" } } } };
useEditor({ settings, files: { "test/test_a.py": "import torch\n" } }, async (opened) => {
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
  await editor.answer("New Test for API", "torch_npu.npu_rms_norm_quant_v2");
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

test("a name that differs from another only in case is looked up as it was typed", async () => {
  await editor.command("npukit: Look Up API");
  await editor.page.locator(".quick-input-widget", { hasText: "Look Up API" }).waitFor();
  await editor.page.keyboard.type("torch.tensor");
  await editor.row("torch.Tensor.eq").waitFor();
  await editor.page.waitForTimeout(500);
  await editor.page.keyboard.press("Enter");
  await editor.page.locator(".tab", { hasText: /torch\.tensor\.md/i }).waitFor();
  expect(await editor.page.locator(".tab").allInnerTexts()).toContainEqual(expect.stringContaining("torch.tensor.md"));
});

test("findings follow a file in folders that were made at once", async () => {
  await editor.command("npukit: Check Workspace");
  await editor.notification("npukit checked").waitFor();
  await editor.command("View: Focus Problems");
  const path = "test/a/b/c/d/test_deep.py";
  const problem = editor.problem("cuda-without-transfer");
  editor.write(path, "import torch\n\n\ndef test_a():\n    assert torch.ones(1).cuda()\n");
  await problem.waitFor();
  editor.write(path, "import torch\n");
  await problem.waitFor({ state: "detached" });
});

test("Add an Environment saves a container on a host, and copies nothing from the user's own settings", async () => {
  await editor.command("npukit: Add an Environment");
  await editor.pick("container on a host");
  await editor.answer("The host", "npu.invalid");
  await editor.answer("running container", "torch27");
  await editor.answer("The Python there", "python3");
  await editor.answer("set_env.sh", "");
  await editor.page.locator(".quick-input-widget", { hasText: "A name for it" }).waitFor();
  await editor.page.keyboard.press("Enter");
  await editor.notification("Saved in npukit.environments").waitFor();
  expect(JSON.parse(editor.read(".vscode/settings.json"))["npukit.environments"]).toEqual({
    "npu-2": { ssh: "npu.invalid", docker: "torch27", python: "python3" },
  });
});
