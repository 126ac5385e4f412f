import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cleanEnv } from "../support/cli";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

const path = "test_cuda.py";
const chinese = /\p{Script=Han}/u;
let editor: Editor;
useEditor({ locale: "zh-cn", files: { [path]: readFileSync("examples/test_cuda_left_over.py", "utf8") } }, (opened) => {
  editor = opened;
});

test("in Chinese: the fixes, the status, a command, the message and its page", async () => {
  await editor.open(path);
  await editor.goTo(path, "cuda()");
  for (const title of await (await editor.quickFixes()).allInnerTexts()) expect(title).toMatch(chinese);
  await editor.status("transfer_to_npu 未生效");
  await editor.command("npukit: 检查工作区");
  await editor.notification("npukit 检查了 1 个文件，发现 2 个问题。").waitFor();
  const problem = editor.problem("cuda-without-transfer").first();
  expect(await problem.innerText()).toMatch(chinese);
  await problem.locator("a.code-link, a.monaco-link").first().click();
  await editor.preview().getByText(chinese).first().waitFor();
});

test("in Chinese: the walkthrough", async () => {
  await editor.command("Welcome: Open Walkthrough");
  await editor.pick("npukit 入门");
  await editor.page.getByText("检查、模拟运行和审查").first().waitFor();
  await editor.preview().getByText("没有 NPU 也能试运行").waitFor();
});

test("in Chinese: a snippet is described in Chinese alone", async () => {
  await editor.open(path);
  await editor.page.keyboard.press("Control+End");
  await editor.page.keyboard.type("npu-device-t");
  const rows = editor.page.locator(".suggest-widget .monaco-list-row", { hasText: "npu-device-type" });
  await expect.poll(() => rows.allInnerTexts(), eventually).toEqual([expect.stringContaining("device_type 变量")]);
});

test("in Chinese: a port", async () => {
  editor.write("npukit.toml", 'checkout = "."\n');
  const steps = ["init -b topic", "commit --allow-empty -m Start", "update-ref refs/remotes/origin/v2.7.1 HEAD"];
  for (const step of [...steps, "update-ref refs/remotes/origin/master HEAD", "add --all", "commit -m [master]"]) {
    execFileSync("git", step.split(" "), { cwd: editor.folder, env: cleanEnv, stdio: "pipe" });
  }
  await editor.command("npukit: 移植到其他版本分支");
  await editor.pick("v2.7.1");
  await editor.page.locator(".quick-input-action .monaco-button:visible").first().click();
  await editor.notification("1 个分支中有 1 个已移植").waitFor();
  await editor.preview().getByRole("row", { name: "topic-v2.7.1 origin/v2.7.1 已移植 2 个新问题" }).waitFor();
});
