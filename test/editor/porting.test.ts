import { execFileSync } from "node:child_process";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cudaTest } from "../lsp/client";
import { cleanEnv } from "../support/cli";
import { template, testOf } from "../support/releases";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

let editor: Editor;
const git = (...args: string[]) =>
  execFileSync("git", args, { cwd: editor.folder, env: cleanEnv, encoding: "utf8", stdio: "pipe" });
const commit = (name: string, text: string, title: string) => {
  editor.write(name, text);
  git("add", "--all");
  git("commit", "--message", title);
};

useEditor(
  { files: { ...template, "npukit.toml": "", "test_upstream/readme.md": "", "test/old/test_a.py": cudaTest } },
  (opened) => {
    editor = opened;
    git("init", "--initial-branch=topic");
    commit("version.txt", "2.12.0\n", "Start");
    for (const name of ["v2.12.0", "v2.7.1", "v2.11.0"]) git("update-ref", `refs/remotes/origin/${name}`, "HEAD");
    commit("test/test_new.py", "theirs = 1\n", "Theirs");
    git("update-ref", "refs/remotes/origin/master", "HEAD");
    git("reset", "--hard", "HEAD~");
    commit("test/test_new.py", testOf("torch.accelerator.memory_reserved()"), "[v2.12.0] test: memory");
  },
);

test("a commit is ported to the branches that are picked", async () => {
  await editor.command("npukit: Port to Release Branches");
  await editor.pick("v2.7.1");
  await editor.pick("master");
  expect(await editor.row("v2.12.0").count()).toBe(0);
  await editor.picture("port targets");
  await editor.page.getByRole("button", { name: "OK" }).click();
  await editor.preview().getByText("PyTorch 2.7.1 has no torch.accelerator.memory_reserved").waitFor();
  expect(await editor.preview().locator("tbody tr").allInnerTexts()).toEqual([
    "topic-master\torigin/master\tconflict\ttest/test_new.py",
    "topic-v2.7.1\torigin/v2.7.1\tported\t1 new finding, not run",
  ]);
  expect(git("log", "-1", "--format=%s", "topic-v2.7.1")).toBe("[v2.7.1] test: memory\n");
  await editor.picture("port outcomes");
  await editor.notification("Branches ported").getByRole("button", { name: "Dry-Run the Ports" }).click();
  await editor.preview().getByText("no Python here has PyTorch 2.7.1").waitFor();
  await editor.preview().getByRole("link", { name: "Pull request draft" }).click();
  await editor.tab("topic-v2.7.1.md").waitFor();
});

test("the Problems panel follows a folder, a restart and a mistake in npukit.toml", async () => {
  const listed = () => editor.page.locator(".markers-panel .monaco-list-row[aria-level='1']").allInnerTexts();
  const shows = (...texts: string[]) =>
    expect.poll(listed, eventually).toEqual(texts.map((text) => expect.stringContaining(text)));
  await editor.command("npukit: Check Workspace");
  await shows("test/old");
  renameSync(join(editor.folder, "test/old"), join(editor.folder, "test/v2.7"));
  await shows("test/v2.7");

  await editor.command("npukit: Restart Server");
  editor.write("test/v2.7/test_b.py", cudaTest);
  await shows("test_a.py", "test_b.py");

  editor.write("npukit.toml", "# Ours\nrelease = 2.7.1\n");
  await shows("npukit.toml");
  expect(await editor.problem("quote it").innerText()).toContain("Ln 2");
  await editor.picture("mistake in the configuration");
  editor.write("npukit.toml", "");
  await shows("test_a.py", "test_b.py");
  rmSync(join(editor.folder, "test/v2.7"), { recursive: true });
  await shows();
});

test("the extension's page has no image or link that could break", async () => {
  await editor.command("Extensions: Show Installed Extensions");
  await editor.page.locator(".extension-list-item", { hasText: "npukit" }).first().click();
  await editor.preview().getByText("Start a Task").first().waitFor();
  expect(await editor.preview().locator("img, a:not([href^='#'])").count()).toBe(0);
});
