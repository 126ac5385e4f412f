import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../../server/src/engine/check";
import { loadParser, parseRaw } from "../../server/src/syntax/parser";
import { repository } from "../support/cli";
import { allRules, everyFix, rewriters, seeds } from "../support/seeds";

beforeAll(() => loadParser(`${repository}/dist`));

const withLf = (text: string) => text.replace(/\r\n?/g, "\n");
const note = "# 中文 😀\n";

/** Ways to save a file, each with its inverse. */
const savings: Record<string, [(text: string) => string, (text: string) => string]> = {
  CRLF: [(text) => text.replaceAll("\n", "\r\n"), (text) => text.replace(/\r?\n/g, (end) => (end[1] ? "\n" : "<LF>"))],
  "lone CR": [(text) => text.replaceAll("\n", "\r"), (text) => text.replaceAll("\n", "<LF>").replaceAll("\r", "\n")],
  "mixed line ends": [(text) => text.replaceAll(")\n", ")\r\n"), withLf],
  BOM: [(text) => `\uFEFF${text}`, (text) => (text[0] === "\uFEFF" ? text.slice(1) : `<no BOM>${text}`)],
  tabs: [
    (text) => text.replace(/^(?: {4})+/gm, (indent) => "\t".repeat(indent.length / 4)),
    (text) => text.replace(/^\t+/gm, (indent) => "    ".repeat(indent.length)),
  ],
  "form feeds": [(text) => text.replaceAll("\n\n\n", "\n\f\n\n"), (text) => text.replaceAll("\f", "")],
  "no final newline": [(text) => text.trimEnd(), (text) => text],
  "Chinese and emoji": [(text) => text.replaceAll("\n\n\n", `\n\n${note}\n`), (text) => text.replaceAll(note, "")],
};

const findingsOf = (text: string, restore = (same: string) => same) =>
  check({ text }, allRules).findings.map(({ rule, start }) => [rule, restore(text.slice(0, start)).length]);

describe.each(seeds)("$name", ({ text: saved }) => {
  const text = withLf(saved).replace(/^\uFEFF/, "");

  test("every fix parses", () => {
    const broken = everyFix(text).filter((fix) => fix.text !== text && parseRaw(fix.text).hasError);
    expect(broken.map(({ title }) => title)).toEqual([]);
  });

  test("a second run of a fix loop changes nothing", () => {
    for (const [name, rewrite] of Object.entries(rewriters)) {
      const once = rewrite(text);
      expect(rewrite(once), name).toBe(once);
    }
  });

  test("however it is saved, it has the same findings and fixes", () => {
    const [findings, fixes] = [findingsOf(text), everyFix(text)];
    for (const [name, [save, restore]] of Object.entries(savings)) {
      expect(findingsOf(save(text), restore), name).toEqual(findings);
      const restored = everyFix(save(text)).map((fix) => restore(fix.text).trimEnd());
      expect(restored, name).toHaveLength(fixes.length);
      for (const [index, fix] of fixes.entries())
        expect(restored[index], `${name}, ${fix.title}`).toBe(fix.text.trimEnd());
    }
  });
});
