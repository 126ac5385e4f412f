import { readFileSync } from "node:fs";
import path from "node:path";
import { repository } from "./cli";

export const pageFolders = { en: path.join(repository, "docs/rules"), zh: path.join(repository, "docs/rules/zh-CN") };

/** A rule's page. Its example is a line that says what the faulty code does, that code, and the fixed code. */
export function pageOf(rule: string, language: keyof typeof pageFolders = "en") {
  const text = readFileSync(path.join(pageFolders[language], `${rule}.md`), "utf8").replaceAll("\r\n", "\n");
  const [, outcome, syntax, faulty, fixed] =
    /^## (?:Example|示例)\n\n([^\n]+)\n\n```(\w+)\n(.*?)```\n\n[^\n]+\n\n```\2\n(.*?)```/ms.exec(text) ?? [];
  if (!fixed) throw new Error(`The ${language} page of ${rule} has no example in the usual form`);
  return { text, headings: text.replace(/```.*?```/gs, "").match(/^#.*/gm), outcome, syntax, faulty, fixed };
}
