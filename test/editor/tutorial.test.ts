import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cleanEnv, repository } from "../support/cli";
import { cardRunner, python } from "../support/standin";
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
const settings = /```toml\n([^`]*)/.exec(tutorial)[1];

const files = {
  // The stand-in plays the NPU host too.
  "npukit.toml": settings
    .replace("/path/to/python", () => python)
    .replace(/^ssh = .*\npaths = .*/m, 'python = "./host"'),
  host: `#!/bin/sh\nexec '${python}' '${cardRunner}' "$@"\n`,
  [upstreamFile]: upstreamTest,
  "torch_npu/.gitcode/PULL_REQUEST_TEMPLATE.md": "# 【修改方案】\n\n# 【功能验证】\n",
  "torch_npu/test_upstream/readme.md": "",
};

let editor: Editor;

const git = (folder: string, ...args: string[]) =>
  execFileSync("git", args, { cwd: join(editor.folder, folder), env: cleanEnv, stdio: "pipe", encoding: "utf8" });

function commit(folder: string, title: string) {
  git(folder, "add", "--all");
  git(folder, "commit", "--message", title);
}

useEditor({ files }, (opened) => {
  editor = opened;
  chmodSync(join(editor.folder, "host"), 0o755);
  for (const folder of ["pytorch", "torch_npu"]) {
    git(folder, "init", "--initial-branch=my-task");
    commit(folder, "Start");
  }
  for (const release of ["v2.12.0", "v2.7.1"]) {
    git("pytorch", "tag", release);
    git("torch_npu", "update-ref", `refs/remotes/origin/${release}`, "HEAD");
  }
  git("torch_npu", "config", "branch.my-task.merge", "refs/heads/v2.12.0");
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

async function run(name: string) {
  await editor.command("npukit: Run File in All Environments");
  await editor.preview().getByRole("heading", { name }).waitFor();
  expect(await editor.preview().locator("tbody tr").allInnerTexts()).toEqual([
    expect.stringMatching(/^2.12.\d+\tnpu-212\tpassed\t/),
  ]);
  await editor.picture(`tutorial ${name}`);
}

async function dryRun(name: string) {
  const item = (text: string) => editor.page.locator(".test-explorer .monaco-list-row", { hasText: text }).first();
  await editor.command("Testing: Focus on Test Explorer View");
  await editor.page.locator(".testing-run-glyph").first().click({ button: "right" });
  await editor.menu("Reveal in Test Explorer");
  await item(name).click({ button: "right" });
  await editor.menu("Execute Using Profile...");
  await editor.pick("Dry run (no NPU)");
  await item(name).locator(".codicon-testing-passed-icon").waitFor();
  await editor.picture("tutorial dry run");
}

test("the tutorial leads from two names to a ported branch", async () => {
  const { page } = editor;
  await findTests("torch.BoolStorage");
  await press("torch.BoolStorage", "New Test for API");
  await create("test_bool_storage_api.py");
  await dryRun("test_bool_storage_api.py");
  await run("test_bool_storage_api.py");

  await findTests("PackedSequence.to");
  await editor.pick("direct, asserted, not run on an NPU host");
  await editor.squiggles("warning").first().waitFor({ state: "attached" });
  await editor.command("npukit: Migrate File to the NPU");
  await editor.pick("Rewrite CUDA, and move");
  await editor.press("Apply this migration?", "Apply");
  await page.locator(".tab", { hasText: "(migration)" }).waitFor({ state: "detached" });
  await run("test_packed_sequence.py");
  await editor.command("npukit: Export This File's Patch");
  await editor.notification("Wrote").waitFor();
  const patch = "test_upstream/test/nn/test_packed_sequence.py.patch";
  expect(editor.read(`torch_npu/${patch}`)).toContain("\n+        if torch.npu.is_available():\n");

  commit("torch_npu", "[v2.12.0] test: two APIs");
  await editor.command("npukit: Draft Pull Request");
  await editor.answer("APIs of the task", "");
  await editor.answer("issue", "");
  await editor.pick("Audit the tests");
  await page.getByRole("button", { name: "OK" }).click();
  await press("Drafted from the changes", "Find the Blanks");
  await expect.poll(() => page.locator(".find-widget .matchesCount").innerText(), eventually).toMatch(/of [1-9]/);
  // The results stay in view while another Markdown file is open.
  await editor.preview().getByRole("heading", { name: "test_packed_sequence.py" }).waitFor();
  await page.locator(".find-widget textarea").first().fill("| `npu-212` | 通过");
  await expect.poll(() => page.locator(".find-widget .matchesCount").innerText(), eventually).toMatch(/of 2$/);
  await editor.picture("tutorial draft");

  await editor.command("npukit: Port to Release Branches");
  await editor.pick("v2.7.1");
  await page.getByRole("button", { name: "OK" }).click();
  await editor.notification("Branches ported: 1 of 1.").waitFor();
  expect(git("torch_npu", "show", "--format=%s", "--name-only", "my-task-v2.7.1")).toBe(
    `[v2.7.1] test: two APIs\n\ntest/test_bool_storage_api.py\n${patch}\n`,
  );
});
