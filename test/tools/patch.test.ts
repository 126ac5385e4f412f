import fc from "fast-check";
import { expect, test } from "vitest";
import { applyHunks } from "../../server/src/features/patch/apply";
import { faultsOf } from "../../server/src/features/patch/faults";
import { exportPatch } from "../../server/src/features/patch/io/export";
import { parsePatch } from "../../server/src/features/patch/parse";
import { Folder } from "../support/cli";
import { damage, patchOf, place, target, versions } from "../support/patches";

const ours = (base: string, text: string) =>
  applyHunks(
    base,
    parsePatch(text).files.flatMap((file) => file.hunks),
  );

function gnuPatch(folder: Folder, base: string, input: string) {
  const { code, stdout } = folder
    .write({ [target]: base })
    .run("patch", ["-p1", "--no-backup-if-mismatch", "-f"], { input });
  return { applies: code === 0, fuzzy: stdout.includes("fuzz"), text: folder.read(target) };
}

test("on a file that has drifted, hunks land where GNU patch puts them", () => {
  const folder = new Folder();
  const property = fc.property(versions, ({ original, edited, drifted }) => {
    const text = patchOf(original, edited);
    const [theirs, result] = [gnuPatch(folder, drifted, text), ours(drifted, text)];
    expect(result.rejected.length === 0).toBe(theirs.applies);
    if (theirs.applies)
      expect([result.text, result.placed.some(({ fuzz }) => fuzz > 0)]).toEqual([theirs.text, theirs.fuzzy]);
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

test("a damaged patch with no fault is one that GNU patch reads as we do", () => {
  const folder = new Folder();
  const property = fc.property(versions, damage, ({ original, edited }, spoil) => {
    const text = spoil(patchOf(original, edited));
    const result = ours(original, text);
    fc.pre(faultsOf(parsePatch(text), text, place).length === 0 && result.rejected.length === 0);
    expect(gnuPatch(folder, original, text)).toMatchObject({ applies: true, text: result.text });
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test.each(["test/test_a.py", "test/a b/test_测试.py"])("the export of %s is proved with GNU patch", async (name) => {
  const upstream = new Folder({ [name]: "a = 1\n" }).commit().write({ [name]: "a = 2\n" });
  const { message } = await exportPatch(upstream.path(name), new Folder().commit().root, false);
  expect(message.en).toContain("it applies with patch -p1");
});
