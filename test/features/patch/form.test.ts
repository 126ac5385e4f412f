import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyHunks } from "../../../server/src/features/patch/apply";
import { faultsOf } from "../../../server/src/features/patch/faults";
import { parsePatch } from "../../../server/src/features/patch/parse";
import { applyEdits } from "../../../server/src/text/edits";
import { damage, numbered, patchOf, place, versions } from "../../support/patches";

const original = numbered(20);
const edited = original.replace("line_5 = 0", "line_5 = 1").replace("line_15 = 0\n", "$&added = 1\n");
const good = patchOf(original, edited);
const faultsIn = (text: string, at = place) => faultsOf(parsePatch(text), text, at);
const applied = (base: string, text: string) =>
  applyHunks(
    base,
    parsePatch(text).files.flatMap((file) => file.hunks),
  );

describe("a sound patch", () => {
  test.each([
    ["as git writes it", good],
    ["with CRLF", good.replaceAll("\n", "\r\n")],
    ["with a BOM", `\uFEFF${good}`],
    ["with empty lines at its end", `${good}\n\n`],
    ["with lines of spaces at its end", `${good}   \n \n`],
    ["as a mail", `Subject: adapt\n\n---\n x | 2 +-\n\n${good}-- \n2.39.5\n`],
    ["with time stamps", good.replace(/^(---|\+\+\+) .*/gm, "$&\t2026-01-01 00:00:00")],
  ])("%s has no fault, and applies", (_, text) => {
    expect(faultsIn(text)).toEqual([]);
    expect(applied(original, text).text).toBe(edited);
  });

  test("may be named as the .diff files are, and may quote its path", () => {
    expect(faultsIn(good, "test/nn/test_x.diff")).toEqual([]);
    const quoted = good.replace("+++ b/test/nn/test_x.py", '+++ "b/test/\\346\\265\\213 \\"x\\".py"');
    expect(faultsIn(quoted, 'test/测 "x".py.patch')).toEqual([]);
  });

  test("made of any edit gives that edit, with or without final newlines", () => {
    const property = fc.property(versions, fc.boolean(), fc.boolean(), (texts, cutOld, cutNew) => {
      const [before, after] = [
        cutOld ? texts.original.trimEnd() : texts.original,
        cutNew ? texts.edited.trimEnd() : texts.edited,
      ];
      fc.pre(before !== after);
      const text = patchOf(before, after);
      expect(faultsIn(text)).toEqual([]);
      expect(applied(before, text).text).toBe(after);
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});

test.each([
  ["a line added by hand", good.replace("+added = 1\n", "$&+more = 1\n"), "@@ -13,6 +13,7 @@", true],
  ["a line removed by hand", good.replace("+line_5 = 1\n", ""), "@@ -2,7 +2,7 @@", true],
  ["context cut off its end", good.replace(" line_18 = 0\n", ""), "@@ -13,6 +13,7 @@", false],
  ["no final newline", good.trimEnd(), " line_18 = 0", false],
  ["no final newline after an added line", patchOf("a\n", "a\nb\n").trimEnd(), "+b", true],
  ["a gap between hunks", good.replace("@@ -13", "\n$&"), "\n", true],
  ["a hunk before the header", `@@ -1 +1 @@\n-a\n+b\n${good}`, "@@ -1 +1 @@", true],
  ["hunks out of order", good.replace("@@ -2,7 +2,7", "@@ -92,7 +92,7"), "@@ -13,6 +13,7 @@", true],
  ["another file's path", good.replaceAll("test_x", "test_y"), "+++ b/test/nn/test_y.py", false],
  ["no a/ and b/", good.replace(/ [ab]\//g, " "), "+++ test/nn/test_x.py", false],
  ["a damaged hunk header", good.replace("+13,7 @@", "+13,7"), "@@ -13,6 +13,7", true],
  ["trimmed context and CRLF", patchOf("a\n\nb\n", "c\n\nb\n").replace(/ ?\n/g, "\r\n"), "\r\n", false],
  ["no diff at all", "TODO\n", "TODO", true],
])("%s is one fault", (_, text, marked, fatal) => {
  expect(faultsIn(text).map((fault) => [text.slice(fault.start, fault.end), fault.fatal])).toEqual([[marked, fatal]]);
});

test.each([
  ["colour codes", good.replace(/^(@@|---|\+\+\+).*/gm, "\x1b[36m$&\x1b[m")],
  ["no-break spaces", good.replaceAll(" ", "\u00A0")],
  ["no-break spaces", good.replace("@@ -13,6 ", "@@ -13,6\u00A0")],
  ["CR alone", good.replaceAll("\n", "\r")],
])("a patch with %s has one fault, which names them", (cause, text) => {
  expect(faultsIn(text)).toMatchObject([{ fatal: true, message: { en: expect.stringContaining(cause) } }]);
});

test("spaces after the last hunk cost no fuzz, and blank context within a miscounted one is kept", () => {
  expect(applied(original, `${good}   \n`).placed.map(({ fuzz }) => fuzz)).toEqual([0, 0]);
  const miscounted = patchOf("a\n\n", "b\n\n").replace("+b\n", "+b\n+c\n+d\n");
  expect(faultsIn(miscounted).map(({ repair }) => repair.edit.text)).toEqual(["@@ -1,2 +1,4"]);
});

test.each([good.replace("+added = 1\n", "$&+more = 1\n"), good.trimEnd(), good.replaceAll("\n", "\r\n").trimEnd()])(
  "a repair leaves no fault",
  (text) => {
    const edits = faultsIn(text).flatMap(({ repair }) => repair?.edit ?? []);
    expect(edits).toHaveLength(1);
    expect(faultsIn(applyEdits(text, edits))).toEqual([]);
  },
);

test("hunks are found at an offset and with fuzz, and are rejected where a changed line differs", () => {
  const moved = applied(`import os\n${original.replace("line_13", "other")}`, good);
  expect(moved.text).toBe(`import os\n${edited.replace("line_13", "other")}`);
  expect(moved.placed.map(({ fuzz }) => fuzz)).toEqual([0, 1]);
  expect(applied(original.replace("line_5", "other"), good).rejected.map(({ old }) => old.first)).toEqual([2]);
});

test("a damaged patch is read without a crash, and its faults lie within it", () => {
  const property = fc.property(versions, damage, (texts, spoil) => {
    const text = spoil(patchOf(texts.original, texts.edited));
    applied(texts.drifted, text);
    for (const { start, end } of faultsIn(text)) expect(0 <= start && start <= end && end <= text.length).toBe(true);
  });
  fc.assert(property, { seed: 5, numRuns: 1000 });
});
