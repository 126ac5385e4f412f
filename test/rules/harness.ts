import { expect } from "vitest";
import { check } from "../../server/src/engine/check";
import { defaultSettings, type Settings } from "../../server/src/engine/settings";
import type { SourceFile } from "../../server/src/semantic/project";
import { applyEdits } from "../../server/src/text/edits";

/** How every test of a rule checks a file. No rule may throw. */
export function findingsIn(file: SourceFile, settings: Partial<Settings> = {}) {
  const { findings, failures } = check(file, { ...defaultSettings, ...settings });
  expect(failures).toEqual([]);
  return findings;
}

/** Asks one rule that is about tests, not devices, what it marks and how it fixes that. */
export function probe(rule: string) {
  const run = (file: SourceFile) => findingsIn(file, { select: [rule] });
  const marked = (source: string | SourceFile) => {
    const file = typeof source === "string" ? { text: source } : source;
    return run(file).map(({ start, end }) => file.text.slice(start, end));
  };
  const fixOnce = (text: string) => {
    const fix = run({ text })[0].fixes.find(({ preferred }) => preferred);
    expect(fix?.safe).not.toBe(true);
    return fix && applyEdits(text, fix.edits());
  };
  /** The text after the first finding's fix, which must keep CRLF too. Undefined if it has none. */
  const fixed = (text: string) => {
    const result = fixOnce(text);
    expect(fixOnce(text.replaceAll("\n", "\r\n"))).toBe(result?.replaceAll("\n", "\r\n"));
    return result;
  };
  return { marked, fixed };
}

const indented = (text: string, depth: number) => text.replace(/^(?=.)/gm, "    ".repeat(depth));

const imports = "import numpy as np\nimport torch\nfrom torch.testing._internal.common_utils import TestCase\n\n\n";

export const inTestCase = (body: string) =>
  `${imports}class TestIt(TestCase):\n    def test_it(self, a, b):\n        x = torch.ones(2)\n${indented(body, 2)}\n`;

export const inPytestFunction = (body: string) =>
  `${imports}def test_it(a, b):\n    x = torch.ones(2)\n${indented(body, 1)}\n`;
