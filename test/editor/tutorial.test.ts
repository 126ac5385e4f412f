import { describe, expect, test } from "vitest";
import { useEditor } from "./suite";
import { table, tutorialIn, tutorialOptions } from "./tutorial";

describe.each(["en", "zh"] as const)("the tutorial in %s", (language) => {
  let tutorial: ReturnType<typeof tutorialIn>;
  useEditor(tutorialOptions(language), (editor) => {
    tutorial = tutorialIn(editor, language, (name) => editor.picture(`tutorial ${language} ${name}`));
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
    const patch = "test_upstream/test/nn/test_packed_sequence.py.patch";
    expect(ported("test-to")).toEqual([expect.stringMatching(/^\[v2.7.1\] test: adapt .*PackedSequence.to/), patch]);
    expect(tutorial.git("torch_npu", "show", `test-to-v2.7.1:${patch}`)).toMatch(/^\+.*npu/m);
  });
});
