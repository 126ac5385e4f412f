import type { Argument, Command, Option } from "commander";
import { say } from "../text/localized";
import type { Terminal } from "./terminal";

type Translations = readonly (readonly [RegExp, string])[];

// Commander has no translations, so its own phrases are replaced on their way out.
const chineseErrors: Translations = [
  [/unknown option '(.*)'/, "未知的选项“$1”"],
  [/unknown command '(.*)'/, "未知的命令“$1”"],
  [/missing required argument '(.*)'/, "缺少参数“$1”"],
  [/required option '(.*)' not specified/, "缺少必需的选项“$1”"],
  [/option '(.*)' argument missing/, "选项“$1”缺少取值"],
  [/option '(.*)' argument '(.*)' is invalid\. /, "选项“$1”的取值“$2”无效。"],
  [/Allowed choices are (.*)\./, "可选值：$1。"],
  [/option '(.*)' cannot be used with option '(.*)'/, "选项“$1”不能与“$2”同时使用"],
  [/too many arguments.*Expected (\d+) arguments? but got (\d+)\./, "参数过多：需要 $1 个，实际为 $2 个。"],
  [/\s\(Did you mean (?:one of )?(.*)\?\)/, "（是否想写 $1？）"],
];

const chineseHelp: Translations = [
  [/^Usage: ?/, "用法："],
  [/^Arguments:/, "参数："],
  [/^Options:/, "选项："],
  [/^Commands:/, "命令："],
  [/\(choices: (.*), default: (.*)\)/, "(可选：$1；默认：$2)"],
  [/\(choices: (.*)\)/, "(可选：$1)"],
];

/** Makes a command, and those added to it later, speak through the terminal and throw instead of exiting. */
export function localize(command: Command, terminal: Terminal): Command {
  const translate = (text: string, translations: Translations): string =>
    terminal.language === "zh" ? translations.reduce((result, [from, to]) => result.replace(from, to), text) : text;
  const help = say("show help", "显示帮助")[terminal.language];
  const plain = command.createHelp();
  return command
    .exitOverride()
    .helpOption("-h, --help", help)
    .helpCommand("help [command]", help)
    .configureHelp({
      styleTitle: (title: string): string => translate(title, chineseHelp),
      optionDescription: (option: Option): string => translate(plain.optionDescription(option), chineseHelp),
      subcommandTerm: (each: Command): string => [each.name(), ...each.registeredArguments.map(termOf)].join(" "),
    })
    .configureOutput({
      writeOut: terminal.out,
      writeErr: terminal.err,
      outputError(text: string): void {
        const line = translate(text.trim().replace(/^error: /, ""), chineseErrors).replaceAll("\n", " ");
        terminal.err(`npukit: ${line}\n`);
      },
    });
}

function termOf(argument: Argument): string {
  const name = argument.name() + (argument.variadic ? "..." : "");
  return argument.required ? `<${name}>` : `[${name}]`;
}
