import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

const cuda = readFileSync("examples/test_cuda_left_over.py", "utf8");
const packed = readFileSync("examples/test_packed_sequence.py", "utf8");
const silent = readFileSync("examples/test_passes_silently.py", "utf8");
const onCpu = cuda.replace(".cuda()", "").replace(', device="cuda"', "");

let editor: Editor;
// The folders are there from the start, since VS Code can miss what happens in one that is new.
useEditor(
  { files: { "test/test_unopened.py": cuda, "test/inner/conftest.py": "", ".vscode/settings.json": "{}" } },
  (opened) => {
    editor = opened;
  },
);

let count = 0;
/** Opens a new test file, with the cursor at `text`. */
async function openNew(content: string, text: string, folder = "test") {
  const path = `${folder}/test_${++count}.py`;
  editor.write(path, content);
  await editor.open(path);
  await editor.goTo(path, text);
  return path;
}

const squigglesAre = (number: number) => expect.poll(() => editor.squiggles().count(), eventually).toBe(number);

test("a CUDA use is underlined, and its fix is one undo step", async () => {
  const path = await openNew(cuda, "cuda()");
  await squigglesAre(2);
  await editor.quickFix(1);
  await squigglesAre(0);
  expect(await editor.saved(path)).toBe(cuda.replace(".cuda()", ".npu()").replace('"cuda"', '"npu"'));
  await editor.page.keyboard.press("Control+z");
  await squigglesAre(2);
  expect(await editor.saved(path)).toBe(cuda);
});

test.each([
  ["rewrite", 0, 1, ".npu()"],
  ["import", 2, 0, "from torch_npu.contrib import transfer_to_npu  # noqa: F401"],
  ["ignore here", 3, 1, "# npukit: ignore[cuda-without-transfer]"],
  ["ignore in the file", 4, 0, "# npukit: ignore-file[cuda-without-transfer]"],
])("the quick fix %s", async (_, row, left, written) => {
  const path = await openNew(cuda, "cuda()");
  await squigglesAre(2);
  await editor.quickFix(row);
  await squigglesAre(left);
  expect(await editor.saved(path)).toContain(written);
});

test("batch_sizes on the NPU is an error with a page and a fix", async () => {
  const path = await openNew(packed, "npu()\n        packed");
  await editor.squiggles("error").waitFor({ state: "attached" });
  await editor.quickFix(0);
  await squigglesAre(0);
  expect(await editor.saved(path)).toBe(packed.replace("[3, 2]).npu()", "[3, 2])"));

  await editor.page.keyboard.press("Control+z");
  await squigglesAre(1);
  await editor.saved(path);
  await editor.goTo(path, "npu()\n        packed");
  await (await editor.hover("batch-sizes-on-npu")).locator("a.code-link").click();
  await editor.preview().locator("h1", { hasText: "batch-sizes-on-npu" }).waitFor();
});

test("an untitled buffer is checked as it is typed", async () => {
  await editor.command("File: New Untitled Text File");
  await editor.tab("Untitled-1").waitFor();
  await editor.command("Change Language Mode");
  await editor.answer("", "python");
  await editor.page.locator("#status\\.editor\\.mode", { hasText: "Python" }).waitFor();
  await editor.page.keyboard.type("import torch; x = torch.ones(2).cuda() + ");
  await squigglesAre(1);
});

test("a snippet expands, with its tab stops", async () => {
  const path = await openNew("", "");
  await editor.complete("npu-test-file");
  await expect.poll(editor.shown, eventually).toContain("run_tests()");
  await editor.page.keyboard.type("sign");
  await expect.poll(editor.shown, eventually).toContain("actual = torch.sign(x.to(device_type))");
  expect(await editor.saved(path)).toContain("        self.assertEqual(actual.cpu(), torch.sign(x))\n");
});

test("the palette inserts a snippet, fixes the file and adds the import", async () => {
  const path = await openNew(`\n${cuda}`, "");
  await editor.command("npukit: Add the transfer_to_npu Import");
  await expect.poll(editor.shown, eventually).toContain("import transfer_to_npu");
  await editor.page.keyboard.press("Control+z");
  await squigglesAre(2);
  await editor.command("npukit: Fix All Safe Problems in File");
  await squigglesAre(0);
  await editor.page.keyboard.press("Control+End");
  await editor.command("npukit: Insert Snippet");
  await editor.pick("npu-device-type");
  await expect.poll(editor.shown, eventually).toContain("device_type = ");
  expect(await editor.saved(path)).toMatch(/device="npu"\).*\ndevice_type = torch\.accelerator/s);
});

test("hovers show the device of a name and the support of an API", async () => {
  const path = await openNew(packed, "data, batch_sizes)");
  expect(await (await editor.hover(/NPU/)).innerText()).toMatch(/\b10\b/);
  await editor.goTo(path, "randn");
  expect(await (await editor.hover("2.7.1")).innerText()).toContain("torch.randn");
});

test("the status item and the findings follow a conftest.py", async () => {
  await openNew(cuda, "cuda()", "test/inner");
  await squigglesAre(2);
  await editor.status("transfer_to_npu is not in force");
  editor.write("test/inner/conftest.py", "from torch_npu.contrib import transfer_to_npu\n");
  await squigglesAre(0);
  expect(await (await editor.status("transfer_to_npu is in force")).innerText()).toContain("conftest.py");
});

test("migration shows its diff and what is left before it changes the file", async () => {
  const original = silent.replace(
    "    def test_matches_cpu(self):\n",
    "$&        torch.backends.cudnn.benchmark = False\n",
  );
  const path = await openNew(original, "import");
  await editor.command("npukit: Migrate File to the NPU");
  await editor.pick("Rewrite CUDA as NPU");
  await editor.page.locator(".monaco-diff-editor .line-insert").first().waitFor({ state: "attached" });
  await editor.problem("not migrated").filter({ hasText: "benchmark" }).waitFor();
  expect(await editor.page.locator(".tab.dirty").count()).toBe(0);
  await editor.notification("1 place left").waitFor();
  await editor.picture("migration-preview");
  await editor.page.getByRole("button", { name: "Apply Migration" }).click();
  await editor.page.locator(".tab", { hasText: "(migration)" }).waitFor({ state: "detached" });
  expect(await editor.saved(path)).toContain("not torch.npu.is_available()");
});

test("what a migration leaves stays listed until that code is gone", async () => {
  const { keyboard } = editor.page;
  const original = silent.replace(
    "    def test_matches_cpu(self):\n",
    "$&        torch.backends.cudnn.deterministic = True\n",
  );
  const path = await openNew(original, "import");
  const left = editor.problem("not migrated").filter({ hasText: "deterministic" });
  const isOnLine = (line: number) => left.filter({ hasText: `Ln ${line},` }).waitFor();
  await editor.command("npukit: Migrate File to the NPU");
  await editor.pick("Rewrite CUDA as NPU");
  await editor.press("Apply this migration?", "Apply");
  await editor.page.locator(".tab", { hasText: "(migration)" }).waitFor({ state: "detached" });
  const line = (await editor.saved(path)).split("\n").findIndex((each) => each.includes("deterministic")) + 1;
  await isOnLine(line);

  await editor.goTo(path, "deterministic");
  await keyboard.press("End");
  await keyboard.type("  # later\n");
  await keyboard.press("Control+Home");
  await keyboard.press("Enter");
  await isOnLine(line + 1);
  await keyboard.press("Control+z");
  await isOnLine(line);
  await editor.saved(path);
  await editor.tidy();
  await editor.open(path);
  await editor.goTo(path, "deterministic");
  await isOnLine(line);
  await keyboard.press("Control+Shift+k");
  await left.waitFor({ state: "detached" });
  await keyboard.press("Control+z");
  await isOnLine(line);
});

test("a migration made for an older text is not applied", async () => {
  const path = await openNew(cuda, "import");
  await editor.command("npukit: Migrate File to the NPU");
  await editor.pick("Rewrite CUDA as NPU");
  await editor.tab("(migration)").waitFor();
  await editor.open(path);
  await editor.page.keyboard.press("Control+Home");
  await editor.page.keyboard.type("#\n");
  await editor.press("Apply this migration?", "Apply");
  await editor.notification("nothing was applied").waitFor();
  await editor.open(path);
  expect(await editor.saved(path)).toBe(`#\n${cuda}`);
});

test("review finds a test that stays on the CPU, and its tensors move", async () => {
  const path = await openNew(onCpu, "test_cumsum");
  await editor.command("npukit: Review File");
  await editor.problem("test-stays-on-cpu").waitFor();
  await editor.open(path);
  await editor.command("npukit: Move This Test's Tensors");
  await editor.problem("test-stays-on-cpu").waitFor({ state: "detached" });
  expect((await editor.saved(path)).match(/npu/g)).toHaveLength(2);
});

test("Refactor offers the tensor move with the review rules off", async () => {
  const path = await openNew(onCpu, "test_cumsum");
  await editor.command("Refactor...");
  await editor.page.locator(".action-widget .monaco-list-row.focused", { hasText: "NPU" }).waitFor();
  await editor.page.keyboard.press("Enter");
  await expect.poll(editor.shown, eventually).toContain("npu");
  expect((await editor.saved(path)).match(/npu/g)).toHaveLength(2);
});

test("a workspace check lists the files that are not open", async () => {
  await editor.command("npukit: Check Workspace");
  await editor.notification("npukit checked").waitFor();
  await editor.page.getByPlaceholder("Filter").first().fill("test_unopened");
  await expect.poll(() => editor.problem("cuda-without-transfer").count(), eventually).toBe(2);
  await editor.page.getByPlaceholder("Filter").first().fill("");
});

test("a killed server is replaced, and Restart Server starts another", async () => {
  await openNew(cuda, "cuda()");
  await squigglesAre(2);
  const { languageServers } = editor.server;
  const replacing = (old: number) =>
    expect.poll(() => languageServers().map((pid) => pid !== old), eventually).toEqual([true]);

  const [first] = languageServers();
  process.kill(first, "SIGKILL");
  await replacing(first);
  await editor.page.keyboard.press("End");
  await editor.page.keyboard.type("; torch.cuda.synchronize() ");
  await squigglesAre(3);

  const [second] = languageServers();
  await editor.command("npukit: Restart Server");
  await replacing(second);
  await editor.page.keyboard.type("; torch.cuda.empty_cache() ");
  await squigglesAre(4);
});

test("settings apply at once: inlay hints, and fixing on save", async () => {
  const path = await openNew(cuda, "cuda()");
  const settings = { "npukit.inlayHints": true, "editor.codeActionsOnSave": { "source.fixAll.npukit": "explicit" } };
  editor.write(".vscode/settings.json", JSON.stringify(settings));
  await editor.page.keyboard.press("End");
  await editor.page.keyboard.type("; y = torch.ones(1).npu() ");
  await expect.poll(editor.shown, eventually).toMatch(/y: npu = torch/);
  await editor.saved(path);
  await expect.poll(() => editor.read(path), eventually).not.toContain('"cuda"');
});

test("the last quick fix turns npukit off, and the status item turns it on", async () => {
  await openNew(cuda, "cuda()");
  await squigglesAre(2);
  await editor.quickFix(5);
  await squigglesAre(0);
  expect(JSON.parse(editor.read(".vscode/settings.json"))).toMatchObject({ "npukit.enable": false });
  await (await editor.status("npukit: off")).getByText("Turn On").click();
  await squigglesAre(2);
});
