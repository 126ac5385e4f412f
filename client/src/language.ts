import { env } from "vscode";

const isChinese = /^zh(?![a-z])/i.test(env.language);

/** The text for VS Code's display language. Both stand side by side, so neither can be forgotten. */
export function say(en: string, zh: string): string {
  return isChinese ? zh : en;
}

/** "1 file", "2 files". Chinese has no plural. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
