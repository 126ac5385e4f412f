import { describe, expect, test } from "vitest";
import type { Editor } from "./editor";
import { useEditor } from "./suite";
import { patchFile, table, tutorialIn, tutorialOptions } from "./tutorial";

/** `npm run screenshot` sets this, and so takes the pictures of the README and the tutorial. */
const pictures = process.env.NPUKIT_PICTURES;

async function look(editor: Editor, language: string, name: string) {
  await editor.picture(`tutorial ${language} ${name}`);
  if (!pictures || !["new-start", "new-audit", "new-port", "patch-adapt"].includes(name)) return;
  if (name === "new-port") await editor.command("View: Toggle Panel Visibility");
  await editor.page.mouse.move(200, 700);
  await editor.page.waitForTimeout(1000);
  const clip = { x: 0, y: 35, width: name === "new-start" ? 520 : 1200, height: name === "new-start" ? 380 : 703 };
  await editor.page.screenshot({ path: `${pictures}/${language}/${name}.png`, clip });
}

describe.each(["en", "zh"] as const)("the tutorial in %s", { timeout: 1_500_000 }, (language) => {
  let tutorial: ReturnType<typeof tutorialIn>;
  useEditor(tutorialOptions(language), (editor) => {
    tutorial = tutorialIn(editor, language, (name) => look(editor, language, name));
  });
  const ported = (branch: string) =>
    tutorial.git("torch_npu", "show", "--format=%s", "--name-only", `${branch}-v2.7.1`).split("\n").filter(Boolean);

  test("leads from a name to a ported new file", async () => {
    await tutorial.newFile();
    expect(ported("test-bool-storage")).toEqual([
      "[v2.7.1] test: add test cases for torch.BoolStorage",
      table,
      expect.stringMatching(/^test\/.*\.py$/),
    ]);
  });

  test("leads from a name to a ported patch", async () => {
    await tutorial.patch();
    const branch = "test-packed-sequence-to";
    expect(ported(branch)).toEqual([expect.stringMatching(/^\[v2.7.1\] test: adapt .*PackedSequence.to/), patchFile]);
    const patch = tutorial.git("torch_npu", "show", `${branch}-v2.7.1:${patchFile}`);
    expect(patch).toMatch(/^\+.*pad_sequence.*npu/m);
    expect(patch).toMatch(/^\+.*packed\.to\(.*npu/m);
  });
});
