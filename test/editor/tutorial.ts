import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { cleanEnv } from "../support/cli";
import { cardRunner, python } from "../support/standin";
import { section } from "../support/tables";
import type { Editor, EditorOptions } from "./editor";

// docs/tutorial.md from first step to last, with the mouse, from a profile with nothing set. The keyboard only answers
// what a prompt asks. The two checkouts are in miniature, and the stand-in plays the NPU host too.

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
            moved = packed.to("cuda")
            self.assertEqual(moved.data.device.type, "cuda")
            self.assertEqual(moved.batch_sizes.device.type, "cpu")


if __name__ == "__main__":
    run_tests()
`;

/** Most of PyTorch's test files have a patch already. */
export const patchFile = "test_upstream/test/nn/test_packed_sequence.py.patch";
const earlierPatch = `--- a/test/nn/test_packed_sequence.py
+++ b/test/nn/test_packed_sequence.py
@@ -7,3 +7,3 @@
     def test_pad(self):
-        padded = rnn_utils.pad_sequence([torch.ones(3), torch.ones(2)])
+        padded = rnn_utils.pad_sequence([torch.ones(3).npu(), torch.ones(2).npu()])
         self.assertEqual(padded.shape, (3, 2))
`;

export const table = "docs/zh/api/native_api/pytorch_2-12-0/torch-Storage.md";

export function tutorialOptions(language: "en" | "zh"): EditorOptions {
  return {
    locale: language === "zh" ? "zh-cn" : "en",
    folderName: "work",
    viewport: { width: 1200, height: 760 },
    settings: { "workbench.colorTheme": language === "zh" ? "Default Dark Modern" : "Default Light Modern" },
    env: { ...cleanEnv, CONDA_PREFIX: dirname(dirname(python)) },
    files: {
      host: `#!/bin/sh\nexec '${python}' '${cardRunner}' "$@"\n`,
      [upstreamFile]: upstreamTest,
      "pytorch/torch/testing/_internal/readme.md": "",
      "torch_npu/.gitcode/PULL_REQUEST_TEMPLATE.md": "# 【修改方案】\n\n# 【功能验证】\n",
      [`torch_npu/${patchFile}`]: earlierPatch,
      [`torch_npu/${table}`]: `# torch.Storage\n\n${section("### torch.ByteStorage")}`,
    },
  };
}

/** `look` is called at each screen that is worth a look. */
export function tutorialIn(editor: Editor, language: "en" | "zh", look: (name: string) => Promise<unknown>) {
  const { page } = editor;
  const t = (en: string, zh: string) => (language === "zh" ? zh : en);
  const git = (folder: string, ...args: string[]) =>
    execFileSync("git", args, { cwd: join(editor.folder, folder), env: cleanEnv, stdio: "pipe", encoding: "utf8" });

  chmodSync(join(editor.folder, "host"), 0o755);
  for (const folder of ["pytorch", "torch_npu"]) {
    for (const step of ["init -b v2.12.0", "add --all", "commit -m Start"]) git(folder, ...step.split(" "));
  }
  for (const release of ["v2.12.0", "v2.7.1"]) {
    git("pytorch", "tag", release);
    git("torch_npu", "update-ref", `refs/remotes/origin/${release}`, "HEAD");
  }

  const view = page.locator(".part.sidebar");
  const rows = view.locator(".monaco-list-row");
  const click = (title: string) => rows.filter({ has: page.locator(".codicon-play"), hasText: title }).click();
  const done = (step: string) =>
    view.locator(`.monaco-list-row[aria-label^="${step}, ${t("done", "已完成")},"]`).waitFor();
  const says = (step: string, text: string | RegExp) =>
    rows
      .filter({ hasText: new RegExp(`^\\s*${step}`) })
      .filter({ hasText: text })
      .waitFor();
  const ok = () => page.locator(".quick-input-action .monaco-button:visible").first().click();
  /** Takes what a prompt proposes. */
  async function agree(prompt: string) {
    await page.locator(".quick-input-widget", { hasText: prompt }).waitFor();
    await page.keyboard.press("Enter");
  }

  async function start(api: string) {
    await view
      .getByRole("button", { name: t("Start a Task", "开始任务") })
      .last()
      .click();
    await editor.answer(t("Start a Task", "开始任务"), api);
    await view.locator(".message", { hasText: api }).waitFor();
  }

  async function dryRunAndAudit(name: string) {
    await click(t("Dry Run", "模拟运行"));
    await done(t("Dry run", "模拟运行"));
    await click(t("Audit", "审查"));
    await says(t("Audit", "审查"), /mutant|变异体/);
    await look(`${name}-audit`);
  }

  async function runOnNpu(name: string) {
    await click(t("Run on the NPU", "在 NPU 上运行"));
    await done(t("NPU runs", "NPU 运行"));
    await look(`${name}-run`);
  }

  async function submit(name: string) {
    await click(t("Commit", "提交"));
    await agree(t("A name for your branch", "你的分支名称"));
    await agree(t("The message for", "的提交说明"));
    await done(t("Commit", "提交"));
    await click(t("Draft the Pull Request", "起草 PR"));
    await agree(t("The task's issue", "任务的 issue"));
    await editor.row(t("Audit the tests", "审查测试")).waitFor();
    await ok();
    await done(t("Pull request", "PR 描述"));
    await look(`${name}-draft`);
    await click(t("Port to Release Branches", "移植到其他版本分支"));
    await editor.pick("v2.7.1");
    await ok();
    await done(t("Ports", "移植"));
    await editor.preview().getByText("git push").waitFor();
    await look(`${name}-port`);
  }

  return {
    git,
    async newFile() {
      await page.locator(".activitybar").getByRole("tab", { name: "npukit" }).click();
      await view.getByText(t("Name a PyTorch API", "输入一个 PyTorch API")).waitFor();
      await look("new-welcome");
      await start("torch.BoolStorage");
      await click(t("Search PyTorch's Tests", "搜索 PyTorch 的测试"));
      await editor.pick("pytorch");
      await says(t("Existing tests", "已有测试"), t("none in PyTorch", "PyTorch 中没有"));
      await look("new-start");
      await click(t("Choose Python", "选择 Python"));
      await editor.pick(python);
      await says(t("Write or adapt", "编写或适配"), t("no test yet", "还没有测试"));
      await click(t("Write a New Test", "新建测试"));
      await agree(t("Where to write", "文件的保存位置"));
      await done(t("Write or adapt", "编写或适配"));
      await done(t("Check", "检查"));
      await dryRunAndAudit("new");

      await click(t("Add an Environment", "添加运行环境"));
      await editor.pick(t("On this machine", "本机"));
      await editor.answer(t("The Python there", "该环境中装有"), "./host");
      await agree("set_env.sh");
      await agree(t("A name for it", "环境名称"));
      await runOnNpu("new");

      await click(t("Add to the Tables", "添加到支持清单"));
      await editor.pick("A2");
      await ok();
      await done(t("Support table", "支持清单"));
      await look("new-table");
      await submit("new");
    },

    async patch() {
      git("torch_npu", "switch", "v2.12.0");
      // The other task's file is gone, and so is what its audit found.
      await page.locator("#status\\.problems [aria-label*='No Problems']").waitFor();
      await start("torch.nn.utils.rnn.PackedSequence.to");
      await says(t("Existing tests", "已有测试"), t("1 in PyTorch", "PyTorch 中有 1 个"));
      await click(t("Adapt PyTorch's Test", "适配 PyTorch 的测试"));
      await editor.pick(t("Verify by a dry run", "通过模拟运行验证"));
      await editor.row(t("Apply its patch first", "先应用其补丁")).waitFor();
      await look("patch-earlier");
      await editor.pick(t("Apply its patch first", "先应用其补丁"));
      await page.locator(".monaco-diff-editor .line-insert").first().waitFor({ state: "attached" });
      await look("patch-adapt");
      await page.getByRole("button", { name: t("Apply Migration", "应用迁移") }).click();
      await done(t("Write or adapt", "编写或适配"));
      await dryRunAndAudit("patch");
      await runOnNpu("patch");
      await click(t("Export the Patch", "导出补丁"));
      await done(t("Patch", "补丁"));
      await submit("patch");
    },
  };
}
