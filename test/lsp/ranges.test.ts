import fc from "fast-check";
import { expect, test } from "vitest";
import { TextDocument } from "vscode-languageserver-textdocument";
import { editsBetween, offsetOf, textEditsOf } from "../../server/src/lsp/ranges";
import { Lines } from "../../server/src/text/lines";

const text = fc
  .array(fc.constantFrom("cuda", "npu", " ", ".", "\n", "\r\n", "\r", "🙂", "🙃", "张"))
  .map((pieces) => pieces.join(""));

test("the edits between two texts turn one into the other in an LSP client", () => {
  fc.assert(
    fc.property(text, text, (before, after) => {
      const edits = textEditsOf(new Lines(before), editsBetween(before, after));
      expect(TextDocument.applyEdits(TextDocument.create("", "python", 1, before), edits)).toBe(after);
      expect(edits.every(({ newText }) => newText.isWellFormed())).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("an edit covers the changed word and no more", () => {
  expect(editsBetween("a = 1\nx.cuda()\n", "a = 1\nx.npu()\n")).toEqual([{ start: 8, end: 12, text: "npu" }]);
});

test("a column past the end of a line means that end", () => {
  expect(offsetOf(new Lines("ab\r\ncd"), { line: 0, character: 99 })).toBe(2);
});
