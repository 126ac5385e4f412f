import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import stringWidth from "string-width";
import { check } from "../server/src/engine/check";
import { defaultSettings } from "../server/src/engine/settings";
import { engineReady } from "../server/src/features/check/io/check";
import { rules, selectors } from "../server/src/rules/registry";
import type { Rule } from "../server/src/rules/rule";
import type { Language } from "../server/src/text/localized";
import { rulePagePath } from "../server/src/workspace/rule-pages";

// Writes the tables of rules in docs/rules, and the rules' names into the editor's settings. With --check it only
// says which files are out of date.

const words = {
  en: { head: ["Rule", "Severity", "Default", "Fix", "Finds"], on: "on", off: "off", quick: "quick fix", none: "none" },
  zh: { head: ["规则", "级别", "默认", "修复", "检查内容"], on: "开启", off: "关闭", quick: "快速修复", none: "无" },
};

/** What the faulty example on the rule's page is offered. */
function kindOfFix({ name }: Rule, language: Language): string {
  const [, syntax, text = ""] =
    /^## Example.*?```(\w+)\r?\n(.*?)```/ms.exec(readFileSync(rulePagePath(name, "en"), "utf8")) ?? [];
  if (syntax !== "python") return words[language].quick;
  const fix = check({ text }, { ...defaultSettings, extendSelect: [name] }).findings[0]?.fixes.find(
    ({ preferred }) => preferred,
  );
  return fix ? (fix.safe ? "`--fix`" : words[language].quick) : words[language].none;
}

function tableIn(language: Language): string {
  const { head, on, off } = words[language];
  const rows = rules.map((rule) => [
    `[${rule.name}](${rule.name}.md)`,
    rule.severity,
    rule.group ? `\`${rule.group}\`` : rule.optIn ? off : on,
    kindOfFix(rule, language),
    rule.summary[language].replaceAll("*", "\\*"),
  ]);
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => stringWidth(row[column] ?? ""))));
  const line = (row: readonly string[]): string =>
    `| ${row.map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - stringWidth(cell))).join(" | ")} |\n`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("");
}

function withRuleNames(text: string): string {
  const manifest = JSON.parse(text);
  const settings = manifest.contributes.configuration.properties;
  for (const key of ["select", "extendSelect", "ignore"]) settings[`npukit.${key}`].items.enum = selectors;
  settings["npukit.severity"].propertyNames = { enum: rules.map(({ name }) => name) };
  return `${JSON.stringify(manifest, undefined, 2)}\n`;
}

function update(file: string, change: (text: string) => string): void {
  const text = readFileSync(file, "utf8");
  const changed = change(text);
  if (changed === text) return;
  if (process.argv.includes("--check")) {
    console.error(`${file} is out of date. Run npm run generate.`);
    process.exitCode = 1;
  } else writeFileSync(file, changed);
}

void engineReady().then(() => {
  for (const language of ["en", "zh"] as const)
    update(rulePagePath("README", language), (text) => text.replace(/^(\|.*\r?\n)+/m, () => tableIn(language)));
  update(path.resolve(__dirname, "../package.json"), withRuleNames);
});
