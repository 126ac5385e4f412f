import { readdirSync, readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../../server/src/engine/check";
import { defaultSettings } from "../../server/src/engine/settings";
import { loadParser, parseRaw } from "../../server/src/syntax/parser";
import { expansions, snippetFiles } from "../support/snippets";

const rulesIn = (text: string, settings = defaultSettings) =>
  check({ text }, settings).findings.map(({ rule }) => rule);

beforeAll(() => loadParser("dist"));

test("a body is expanded with every combination of its choices", () => {
  expect(expansions(["${1|a,b|} ${2:x}", "\t${1} $2 ${3|c,d|}$0"])).toEqual([
    "a x\n    a x c",
    "a x\n    a x d",
    "b x\n    b x c",
    "b x\n    b x d",
  ]);
});

describe.each(snippetFiles)("$prefix", ({ prefix, files }) => {
  test("is valid Python with no finding, even in review", () => {
    for (const text of files) {
      expect(parseRaw(text).hasError, text).toBe(false);
      expect(rulesIn(text, { ...defaultSettings, extendSelect: ["review"] }), text).toEqual([]);
    }
  });

  test("is in the docs", () => {
    expect(readFileSync("docs/editor.md", "utf8")).toContain(`\`${prefix}\``);
  });
});

test("each example has the faults that it is there to show", () => {
  const found = readdirSync("examples").map((name) => [name, rulesIn(readFileSync(`examples/${name}`, "utf8"))]);
  expect(Object.fromEntries(found)).toEqual({
    "test_cuda_left_over.py": ["cuda-without-transfer", "cuda-without-transfer"],
    "test_packed_sequence.py": ["batch-sizes-on-npu"],
    "test_passes_silently.py": ["dead-cuda-guard", "cuda-without-transfer", "discarded-comparison"],
  });
});
