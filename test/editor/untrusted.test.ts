import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

const path = "test_cuda.py";
let editor: Editor;
useEditor({ trusted: false, files: { [path]: readFileSync("examples/test_cuda_left_over.py", "utf8") } }, (opened) => {
  editor = opened;
});

test("Restricted Mode has findings and fixes, and tests can be run only once it is left", async () => {
  const { page } = editor;
  await page.locator(".statusbar", { hasText: "Restricted Mode" }).waitFor();
  await editor.open(path);
  await editor.goTo(path, "cuda()");
  await editor.quickFix(0);
  await expect.poll(() => editor.squiggles().count(), eventually).toBe(1);

  await page.keyboard.press("F1");
  await page.keyboard.type("npukit: R");
  await editor.row("Restart Server").waitFor();
  expect(await editor.row("Run File in All Environments").count()).toBe(0);
  await page.keyboard.press("Escape");

  await editor.command("Workspaces: Manage Workspace Trust");
  await page
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await page.locator(".statusbar", { hasText: "Restricted Mode" }).waitFor({ state: "detached" });
  await editor.open(path);
  await editor.command("npukit: Run File in All Environments");
  await editor.preview().locator("td", { hasText: "local" }).waitFor();
});
