import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../../server/src/engine/check";
import { defaultSettings } from "../../server/src/engine/settings";
import { unsupportedApis } from "../../server/src/features/api/io/tables";
import { engineReady } from "../../server/src/features/check/io/check";
import { rules } from "../../server/src/rules/registry";
import { applyEdits } from "../../server/src/text/edits";
import { repository } from "../support/cli";
import { pageFolders, pageOf } from "../support/rule-pages";

beforeAll(engineReady);

const languages = ["en", "zh"] as const;
const words = {
  en: { headings: ["Example", "Fix", "When it is silent"] },
  zh: { headings: ["示例", "修复", "何时不报告"] },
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
});

test("the generated tables are up to date", () => {
  const script = path.join(repository, "scripts/rule-tables.ts");
  const { status, stderr } = spawnSync(process.execPath, ["--import", "tsx", script, "--check"], { encoding: "utf8" });
  expect([status, stderr]).toEqual([0, ""]);
});
