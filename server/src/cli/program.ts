import { Command, CommanderError, Option } from "commander";
import { version } from "../../../package.json";
import { say, UserError } from "../text/localized";
import { internalError } from "../workspace/files/errors";
import { declareApis } from "./options/apis";
import { declareChecks } from "./options/checks";
import { declareContributions } from "./options/contributions";
import { declareMigration } from "./options/migration";
import { declareRuns } from "./options/runs";
import { declareSetUp } from "./options/set-up";
import { processTerminal, type Terminal } from "./terminal";
import { localize } from "./usage";

/** Returns the exit code. Each command's code is loaded only when it runs. */
export async function runCli(args: readonly string[], startServer: () => Promise<void>): Promise<number> {
  const terminal = processTerminal();
  try {
    const given = process.platform === "win32" ? await (await import("./wildcards")).withWildcardsExpanded(args) : args;
    return await dispatch(given, terminal, startServer);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    const text = error instanceof UserError ? error.text : internalError(error);
    terminal.err(`npukit: ${text[terminal.language]}\n`);
    return 2;
  }
}

async function dispatch(
  args: readonly string[],
  terminal: Terminal,
  startServer: () => Promise<void>,
): Promise<number> {
  const t = (en: string, zh: string): string => say(en, zh)[terminal.language];
  let code = 0;

  const program = localize(new Command("npukit"), terminal)
    .description(t("Find and fix faults in torch_npu test cases.", "查找并修复 torch_npu 测试用例中的问题。"))
    .version(version, "-V, --version", t("print the version", "显示版本号"))
    .hook("preAction", (_, command) => refuseEmptyArguments(command));

  const exit = (status: number): void => {
    code = status;
  };
  for (const declare of [declareChecks, declareMigration, declareApis, declareRuns, declareContributions]) {
    declare({ program, terminal, t, exit });
  }
  declareSetUp({ program, terminal, t, exit });

  // The language server library reads these options from process.argv itself.
  program
    .command("lsp")
    .description(t("start the language server", "启动语言服务器"))
    .option("--stdio", t("talk over standard input and output", "通过标准输入输出通信"))
    .addOption(new Option("--node-ipc").hideHelp())
    .addOption(new Option("--clientProcessId <id>").hideHelp())
    .action(async (options) => {
      if (!options.stdio && !options.nodeIpc) process.argv.push("--stdio");
      await startServer();
    });

  await program.parseAsync(args, { from: "user" });
  return code;
}

/** An unset variable in a script must not stand for the current folder, which `--fix` would then rewrite. */
function refuseEmptyArguments(command: Command): void {
  const option = command.options.find((each) => command.getOptionValue(each.attributeName()) === "");
  if (option) throw new UserError(say(`the value of ${option.long} is empty`, `${option.long} 的取值为空`));
  if (command.args.includes("")) throw new UserError(say("an argument is empty", "有一个参数为空"));
}
