import { type Command, InvalidArgumentError, Option } from "commander";
import type { Terminal } from "../terminal";

type Translate = (en: string, zh: string) => string;

/** What a group of commands is declared with. */
export interface Declaring {
  readonly program: Command;
  readonly terminal: Terminal;
  readonly t: Translate;
  /** Sets the exit code. */
  exit(code: number): void;
}

export function formatOption(t: Translate, ...more: string[]): Option {
  return new Option("--format <format>", t("how to print the results", "结果的输出格式"))
    .choices(["text", "json", ...more])
    .default("text");
}

export function seconds(t: Translate): (value: string) => number {
  return (value) => {
    if (Number(value) > 0) return Number(value);
    throw new InvalidArgumentError(t("It must be a number above 0.", "必须是正数。"));
  };
}

/** For an option that takes a list, and may be given more than once. */
export function commaList(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...value.split(/[,，]/).map((item) => item.trim())].filter((item) => item !== "");
}
