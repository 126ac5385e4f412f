import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../../server/src/engine/check";
import { defaultSettings } from "../../server/src/engine/settings";
import { unsupportedApis } from "../../server/src/features/api/io/tables";
import { engineReady } from "../../server/src/features/check/io/check";
import { rules } from "../../server/src/rules/registry";
import { applyEdits } from "../../server/src/text/edits";
import { pageFolders, pageOf } from "../support/rule-pages";

beforeAll(engineReady);

const languages = ["en", "zh"] as const;
const words = {
  en: { headings: ["Example", "Fix", "When it is silent"], on: "on", off: "off", quick: "quick fix", none: "none" },
  zh: { headings: ["示例", "修复", "何时不报告"], on: "开启", off: "关闭", quick: "快速修复", none: "无" },
};

function findingsIn(text: string, rule: string) {
  const report = check(
    { text },
    { ...defaultSettings, extendSelect: [rule], unsupported: unsupportedApis("2.12", "A2") },
  );
  expect(report.failures).toEqual([]);
  return report.findings;
}

const preferredFix = (rule: string) => findingsIn(pageOf(rule).faulty, rule)[0].fixes.find((fix) => fix.preferred);

describe.each(rules.map(({ name }) => name))("the page of %s", (rule) => {
  test.each(languages)("has the usual sections, and links that lead somewhere, in %s", (language) => {
    const { headings, text } = pageOf(rule, language);
    expect(headings).toEqual([`# ${rule}`, ...words[language].headings.map((heading) => `## ${heading}`)]);
    const links = [...text.matchAll(/\]\(([\w./-]+\.md)\)/g)].map(([, link]) => link);
    expect(links.filter((link) => !existsSync(path.join(pageFolders[language], link)))).toEqual([]);
  });

  test("has the same code in both languages", () => {
    const { faulty, fixed } = pageOf(rule);
    expect(pageOf(rule, "zh")).toMatchObject({ faulty, fixed, outcome: expect.stringMatching(/\p{Script=Han}/u) });
  });

  // test/authoring/patch checks the example that is a patch.
  if (pageOf(rule).syntax !== "python") return;

  test("has a faulty example that gets this rule alone, and a fixed one that is clean", () => {
    const { faulty, fixed } = pageOf(rule);
    expect(findingsIn(faulty, rule).map((finding) => finding.rule)).toEqual([rule]);
    expect(findingsIn(fixed, rule)).toEqual([]);
  });

  test("shows what the quick fix does, or says that there is none", () => {
    const { faulty, fixed, text } = pageOf(rule);
    const fix = preferredFix(rule);
    expect(text.includes("There is no quick fix.")).toBe(fix === undefined);
    if (fix) expect(applyEdits(faulty, fix.edits())).toBe(fixed);
  });
});

describe.each(languages)("in %s", (language) => {
  test("every page is a rule's", () => {
    const pages = readdirSync(pageFolders[language]).filter((name) => name.endsWith(".md"));
    expect(pages.sort()).toEqual(["README.md", ...rules.map(({ name }) => `${name}.md`)].sort());
  });

  test("the table has every rule, with its defaults and its kind of fix", () => {
    const { on, off, quick, none } = words[language];
    const kindOfFix = (rule: string) => {
      if (pageOf(rule).syntax !== "python") return quick;
      const fix = preferredFix(rule);
      return fix ? (fix.safe ? "`--fix`" : quick) : none;
    };
    const rows = readFileSync(path.join(pageFolders[language], "README.md"), "utf8").match(/^\| \[.*(?=\|)/gm);
    expect(
      rows?.map((row) =>
        row
          .split("|")
          .slice(1)
          .map((cell) => cell.trim()),
      ),
    ).toEqual(
      rules.map(({ name, severity, optIn, group, summary }) => [
        `[${name}](${name}.md)`,
        severity,
        group ? `\`${group}\`` : optIn ? off : on,
        kindOfFix(name),
        summary[language].replaceAll("*", "\\*"),
      ]),
    );
  });
});
