import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cleanEnv, repository } from "../support/cli";
import { python } from "../support/standin";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

// docs/tutorial.md from first step to last, with nothing closed in between, on two checkouts in miniature.

const upstreamFile = "pytorch/test/nn/test_packed_sequence.py";
const upstreamTest = `import torch
import torch.nn.utils.rnn as rnn_utils
from torch.testing._internal.common_utils import TestCase, run_tests


class PackedSequenceTest(TestCase):
    def test_pad(self):
        padded = rnn_utils.pad_sequence([torch.ones(3), torch.ones(2)])
        self.assertEqual(padded.shape, (3, 2))

    def test_to(self):
        packed = rnn_utils.pack_sequence([torch.ones(3), torch.ones(2)])
        if torch.cuda.is_available():
            self.assertEqual(packed.to("cuda").batch_sizes.device.type, "cpu")


if __name__ == "__main__":
    run_tests()
`;

const tutorial = readFileSync(join(repository, "docs/tutorial.md"), "utf8");
const block = (language: string, start: string) => new RegExp(`\`\`\`${language}\n(${start}[^\`]*)`).exec(tutorial)[1];

const files = {
  "npukit.toml": block("toml", "checkout"),
  standin: block("sh", "#!")
    // The miniature has no source of torch_npu.
    .replace(/^export TORCH_NPU_SOURCE.*\n/m, "")
    .replace("/path/to/python", () => `'${python}'`)
    .replace("/path/to/npukit", () => `'${repository}'`),
  [upstreamFile]: upstreamTest,
  "torch_npu/.gitcode/PULL_REQUEST_TEMPLATE.md": "# 【修改方案】\n\n# 【功能验证】\n",
};

let editor: Editor;

useEditor({ files }, (opened) => {
  editor = opened;
  chmodSync(join(editor.folder, "standin"), 0o755);
  for (const folder of ["pytorch", "torch_npu"]) {
    for (const args of [["init"], ["add", "--all"], ["commit", "--message", "Start"]]) {
      execFileSync("git", args, { cwd: join(editor.folder, folder), env: cleanEnv, stdio: "pipe" });
    }
  }
});

const press = (notification: string, name: string) =>
  editor.notification(notification).getByRole("button", { name }).click();

async function findTests(name: string) {
  await editor.command("npukit: Find Tests of This API");
  await editor.answer("Find Tests of an API", name);
  await editor.pick("PyTorch");
}

/** Takes the proposed path. */
async function create(name: string) {
  await editor.page.getByText("Where to write").first().waitFor();
  await editor.page.keyboard.press("Enter");
  await editor.tab(name).waitFor();
}

async function run(name: string, detail: string) {
  await editor.command("npukit: Run File in All Environments");
  await editor.preview().getByRole("heading", { name }).waitFor();
  expect(await editor.preview().locator("tbody tr").allInnerTexts()).toEqual([`2.12\tstand-in\tpassed\t${detail}`]);
  expect(await editor.page.locator(".editor-group-container").count()).toBe(2);
  await editor.picture(`tutorial ${name}`);
}

test("the tutorial leads from three names to a pull request", async () => {
  const { page } = editor;
  await findTests("Kernel.index");
  await editor.notification("Direct uses: 0").waitFor();
  await editor.picture("tutorial no uses");
  await press("Direct uses: 0", "New Test for API");
  await create("test_kernel_api.py");
  await editor.goTo("torch_npu/test/autograd/test_kernel_api.py", "index(");
  await editor.hover("Not verified");
  expect(await page.locator(".tab.dirty").count()).toBe(0);
  await run("test_kernel_api.py", "3 passed");

  await findTests("torch.BoolStorage");
  await press("torch.BoolStorage", "New Test for API");
  await create("test_bool_storage_api.py");
  await run("test_bool_storage_api.py", "6 passed");

  await findTests("PackedSequence.to");
  await editor.pick("direct, asserted, not run on an NPU host");
  await editor.squiggles("warning").first().waitFor({ state: "attached" });
  await editor.command("npukit: Migrate File to the NPU");
  await editor.pick("Rewrite CUDA, and move");
  await press("Apply this migration?", "Apply");
  await editor.tab("(migration)").waitFor({ state: "detached" });
  await run("test_packed_sequence.py", "2 passed");
  await editor.command("npukit: Export This File's Patch");
  await editor.notification("Wrote").waitFor();
  const patch = editor.read("torch_npu/test_upstream/test/nn/test_packed_sequence.py.patch");
  expect(patch).toContain("\n+        if torch.npu.is_available():\n");
  expect(patch).toContain("pad_sequence([torch.ones(3).npu(), torch.ones(2).npu()])");

  await editor.command("npukit: New Test for API");
  await editor.answer("New Test for API", /^npukit new (PackedSequence .*) --out/m.exec(tutorial)[1]);
  await create("test_packed_sequence_api.py");
  await run("test_packed_sequence_api.py", "6 passed");

  await editor.command("npukit: Show Patch Status");
  await editor.tab("Patch status").waitFor();
  await editor.command("npukit: Draft Pull Request");
  await editor.answer("starts from", "");
  await press("Drafted from the changes", "Find the Blanks");
  await expect.poll(() => page.locator(".find-widget .matchesCount").innerText(), eventually).toMatch(/of [1-9]/);
  // The results stay in view while another Markdown file is open.
  await editor.preview().getByRole("heading", { name: "test_packed_sequence_api.py" }).waitFor();
  await page.locator(".find-widget textarea").first().fill("| `stand-in` | 通过");
  await expect.poll(() => page.locator(".find-widget .matchesCount").innerText(), eventually).toMatch(/of 4$/);
});
