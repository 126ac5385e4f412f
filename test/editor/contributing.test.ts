import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cleanEnv } from "../support/cli";
import { section } from "../support/tables";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

const plainTest = `import os
import unittest


class TestNumbers(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(1 + 1, 2)

    def test_release(self):
        release = os.environ["RELEASE"]
        self.assertEqual(release, "new")

    @unittest.skip("needs two NPUs")
    def test_pair(self):
        self.assertEqual(2, 2)


if __name__ == "__main__":
    unittest.main()
`;

const upstreamTest = `import torch
from torch.autograd.profiler_util import Kernel
from torch.testing._internal.common_utils import TestCase, run_tests


class TestKernel(TestCase):
    def test_index(self):
        kernel = Kernel("add", 0, 10)
        self.assertEqual(kernel.index("add"), 0)

    def test_ones(self):
        self.assertEqual(torch.ones(2).cuda().sum().item(), 2)


if __name__ == "__main__":
    run_tests()
`;

const upstreamFile = "pytorch/test/test_kernel.py";
const patchFile = "torch_npu/test_upstream/test/test_kernel.py.patch";

const files = {
  "npukit.toml": `checkout = "torch_npu"
upstream = "pytorch"
environments.old = { python = "python3", release = "2.7.1", env = { RELEASE = "old" } }
environments.new = { python = "python3", release = "2.12", env = { RELEASE = "new" } }
`,
  [upstreamFile]: upstreamTest,
  "torch_npu/test/test_numbers.py": plainTest,
  "torch_npu/.gitcode/PULL_REQUEST_TEMPLATE.md": "# 【合入来源】\n\n# 【修改方案】\n\n# 【功能验证】\n",
};

let editor: Editor;
const git = (folder: string, ...args: string[]) =>
  execFileSync("git", args, { cwd: join(editor.folder, folder), env: cleanEnv });

useEditor({ files }, (opened) => {
  editor = opened;
  for (const folder of ["pytorch", "torch_npu"]) {
    git(folder, "init", "--quiet");
    git(folder, "add", "--all");
    git(folder, "commit", "--quiet", "--message", "Start");
  }
});

test("Find Tests starts from the API at the cursor, and shows the evidence", async () => {
  await editor.open(upstreamFile);
  await editor.goTo(upstreamFile, 'index("add")');
  await editor.command("npukit: Find Tests of This API");
  await editor.pick("profiler_util.Kernel.index");
  await editor.pick("PyTorch");
  await editor.row("test_index").filter({ hasText: "direct, asserted" }).waitFor();
  await editor.pick("test_index");
});

test("New Test writes a file with tab stops, and another API is added to it", async () => {
  const path = "torch_npu/test/test_new.py";
  await editor.command("npukit: New Test for API");
  await editor.answer("New Test for API", "torch.compiled_with_cxx11_abi");
  await editor.answer("Where to write", join(editor.folder, path));
  await editor.tab("test_new.py").waitFor();
  await editor.selection().waitFor();
  await editor.page.keyboard.type("first_blank ");
  const written = await editor.saved(path);
  expect(written).toContain("torch.compiled_with_cxx11_abi");
  expect(written).toMatch(/^ {8}expected = first_blank $/m);

  await editor.command("npukit: Add Test for API to This File");
  await editor.answer("Add Test for API", "torch.get_num_interop_threads");
  await editor.selection().waitFor();
  await editor.page.keyboard.type("second_blank ");
  expect(await editor.saved(path)).toMatch(
    /\n {4}def test_get_num_interop_threads.*\n {8}expected = second_blank \n.*run_tests\(\)\n$/s,
  );
});

test("the Test Explorer runs a file, and the failure lands on its line", async () => {
  const { page } = editor;
  const item = (label: string) => page.locator(".test-explorer .monaco-list-row", { hasText: label });
  await editor.open("torch_npu/test/test_numbers.py");
  await expect.poll(() => page.locator(".testing-run-glyph").count(), eventually).toBe(4);
  await page.locator(".testing-run-glyph").nth(1).click({ button: "right" });
  await editor.menu("Reveal in Test Explorer");
  await item("test_numbers.py").hover();
  await item("test_numbers.py").getByRole("button", { name: "Run Test", exact: true }).click();

  await item("test_release").locator(".codicon-testing-failed-icon").waitFor();
  await item("test_sum").locator(".codicon-testing-passed-icon").waitFor();
  await item("skipped: needs two NPUs").locator(".codicon-testing-skipped-icon").waitFor();
  const message = await page.locator(".test-error-content-widget", { hasText: "'old' != 'new'" }).boundingBox();
  const line = await page
    .locator(".view-line", { hasText: /assertEqual\(release/ })
    .first()
    .boundingBox();
  expect(Math.abs(message.y - line.y)).toBeLessThan(line.height / 2);
});

test("a run in all environments ends with the table of release by result", async () => {
  await editor.open("torch_npu/test/test_numbers.py");
  await editor.command("npukit: Run File in All Environments");
  await editor.preview().locator("table").waitFor();
  expect(await editor.preview().locator("tbody tr").allInnerTexts()).toEqual([
    "2.7.1\told\tfailed\t1 passed, 1 failed, 1 skipped",
    "2.12\tnew\tpassed\t2 passed, 1 skipped",
  ]);
});

test("an edited upstream test is exported as a patch, which is checked and applies again", async () => {
  await editor.open(upstreamFile);
  await editor.goTo(upstreamFile, "cuda()");
  await editor.quickFix(0);
  await editor.squiggles().waitFor({ state: "detached" });
  await editor.command("npukit: Export This File's Patch");
  await editor.notification("Wrote").getByRole("button", { name: "Open Patch" }).click();
  await editor.tab("test_kernel.py.patch").waitFor();
  const patch = editor.read(patchFile);
  expect(patch).toContain("\n+        self.assertEqual(torch.ones(2).npu().sum().item(), 2)\n");

  await editor.goTo(patchFile, "npu()");
  await editor.page.keyboard.press("End");
  await editor.page.keyboard.type("; torch.cuda.synchronize() ");
  await editor.squiggles().waitFor({ state: "attached" });
  await editor.command("File: Revert File");
  await editor.squiggles().waitFor({ state: "detached" });

  await editor.open(upstreamFile);
  await editor.page.keyboard.press("Control+End");
  await editor.page.keyboard.type("# unfinished work ");
  await editor.command("npukit: Apply This File's Patch");
  await editor.page
    .locator(".monaco-dialog-box", { hasText: "uncommitted" })
    .getByRole("button", { name: "Overwrite" })
    .click();
  await editor.notification("Applied").waitFor();
  expect(editor.read(upstreamFile)).toBe(upstreamTest.replace("cuda", "npu"));

  expect(await editor.shown()).not.toContain("unfinished");

  await editor.command("npukit: Show Patch Status");
  await editor.preview().getByText("1 of 1 patches apply").waitFor();
});

test("the pull request is drafted from the changes", async () => {
  editor.write("torch_npu/test/test_drafted.py", upstreamTest.replace("cuda", "npu"));
  await editor.command("npukit: Draft Pull Request");
  await editor.answer("APIs of the task", "torch.ones");
  await editor.answer("issue", "29");
  await editor.pick("Audit the tests");
  await editor.page.getByRole("button", { name: "OK" }).click();
  await editor.notification("Drafted from the changes").waitFor();
  await expect.poll(editor.shown, eventually).toMatch(/for.torch\.ones.*issues\/29/s);

  // The answers are remembered.
  await editor.command("npukit: Draft Pull Request");
  await editor.tab("Untitled-2").waitFor();
  await expect.poll(editor.shown, eventually).toContain("issues/29");
});

test("an API is added to the support tables", async () => {
  const page = "torch_npu/docs/zh/api/native_api/pytorch_2-12-0/torch.md";
  editor.write(page, section("### torch.abs"));
  await editor.command("npukit: Add to the Support Tables");
  await editor.answer("Add to the Support Tables", "torch.exp");
  await editor.pick("A3");
  await editor.page.getByRole("button", { name: "OK" }).click();
  await editor.preview().getByRole("cell", { name: "added" }).waitFor();
  expect(editor.read(page)).toMatch(/### torch.exp.*A2.*✘.*A3.*✔/s);
});
