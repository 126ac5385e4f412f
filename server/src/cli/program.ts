import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { version } from "../../../package.json";
import { say, UserError } from "../text/localized";
import { internalError } from "../workspace/files/errors";
import { processTerminal, type Terminal } from "./terminal";
import { localize } from "./usage";

/** Returns the exit code. Each command's code is loaded only when it runs. */
export async function runCli(args: readonly string[], startServer: () => Promise<void>): Promise<number> {
  const terminal = processTerminal();
  try {
    return await dispatch(args, terminal, startServer);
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
  const format = (...more: string[]): Option =>
    new Option("--format <format>", t("how to print the results", "结果的输出格式"))
      .choices(["text", "json", ...more])
      .default("text");
  const seconds = (value: string): number => {
    if (Number(value) > 0) return Number(value);
    throw new InvalidArgumentError(t("It must be a number above 0.", "必须是正数。"));
  };
  let code = 0;

  const program = localize(new Command("npukit"), terminal)
    .description(t("Find and fix faults in torch_npu test cases.", "查找并修复 torch_npu 测试用例中的问题。"))
    .version(version, "-V, --version", t("print the version", "显示版本号"))
    .hook("preAction", (_, command) => refuseEmptyArguments(command));

  program
    .command("check")
    .description(t("report faults in test files and upstream patches", "检查测试文件和上游补丁"))
    .argument("[path...]", t("files and folders; this folder if there are none", "文件和文件夹；省略时为当前文件夹"))
    .addOption(format("github", "sarif"))
    .option("--select <rules>", t("run only these rules, separated by commas", "只运行这些规则，以逗号分隔"), commaList)
    .option("--extend-select <rules>", t("run these rules as well", "同时运行这些规则"), commaList)
    .option("--ignore <rules>", t("do not run these rules", "不运行这些规则"), commaList)
    .option("--fix", t("apply the safe fixes", "应用安全的修复"))
    .addOption(
      new Option(
        "--diff",
        t("print the safe fixes as a diff; write nothing", "以 diff 显示安全的修复，不写入文件"),
      ).conflicts("format"),
    )
    .addOption(
      new Option(
        "--changed <ref>",
        t("report only what is new since this git commit", "只报告自该 git 提交以来新增的问题"),
      ).conflicts(["fix", "diff", "stdinFilename"]),
    )
    .option("--stdin-filename <name>", t("check standard input as if it were this file", "将标准输入当作该文件来检查"))
    .option("--upstream <dir>", t("the PyTorch checkout that patches apply to", "补丁所针对的 PyTorch 代码目录"))
    .option(
      "--force-exclude",
      t("skip named files that a folder search would skip", "点名的文件若不在文件夹搜索范围内，也跳过"),
    )
    .action(async (paths, options) => {
      code = await (await import("./commands/check")).check(paths, options, terminal);
    });

  program
    .command("migrate")
    .description(t("rewrite CUDA tests for the NPU", "将 CUDA 测试改写为 NPU 测试"))
    .argument("<path...>", t("files and folders", "文件和文件夹"))
    .addOption(
      new Option(
        "--strategy <name>",
        t("rewrite each use, or import transfer_to_npu", "逐处改写，或导入 transfer_to_npu"),
      )
        .choices(["explicit", "transfer"])
        .default("explicit"),
    )
    .option("--move-tensors", t("also move the tensors of CPU tests to the NPU", "同时把 CPU 测试的张量移到 NPU"))
    .option("--diff", t("print the changes as a diff; write nothing", "以 diff 显示改动，不写入文件"))
    .action(async (paths, options) => {
      code = await (await import("./commands/migrate")).migrate(paths, options, terminal);
    });

  program
    .command("rule")
    .description(t("explain a rule, or list them all", "解释一条规则，或列出全部规则"))
    .argument("[name]", t("the rule's name", "规则名"))
    .action(async (name) => {
      code = (await import("./commands/rule")).rule(name, terminal);
    });

  program
    .command("api")
    .description(t("look an API up in the support tables, and find its tests", "查询 API 的支持情况，并查找它的测试"))
    .argument("<name>", t("a dotted name, such as torch.nn.Linear", "带点的名称，如 torch.nn.Linear"))
    .option("--tests <dir>", t("search this folder for tests that use it", "在该文件夹中查找用到它的测试"))
    .addOption(format())
    .action(async (name, options) => {
      code = await (await import("./commands/api")).api(name, options, terminal);
    });

  program
    .command("new")
    .description(t("write a new test file for some APIs", "为若干 API 生成新的测试文件"))
    .argument("<name...>", t("dotted names", "带点的名称"))
    .option("--out <file>", t("the file to create", "要创建的文件"))
    .action(async (names, options) => {
      code = await (await import("./commands/new")).newTest(names, options, terminal);
    });

  const patch = program.command("patch").description(t("work with test_upstream patches", "处理 test_upstream 补丁"));
  const upstreamFiles = t("files in a PyTorch checkout", "PyTorch 代码目录中的文件");
  const checkout = t("the torch_npu checkout", "torch_npu 代码目录");

  patch
    .command("export")
    .description(t("save edits to upstream files as patches", "将对上游文件的修改保存为补丁"))
    .argument("<file...>", upstreamFiles)
    .requiredOption("--to <checkout>", checkout)
    .option("--force", t("even if that drops hunks or uncommitted edits", "即使会丢弃已有的补丁块或未提交的修改"))
    .action(async (files, options) => {
      code = await (await import("./commands/patch")).exportPatches(files, { force: false, ...options }, terminal);
    });

  patch
    .command("apply")
    .description(t("put existing patches on upstream files", "将已有补丁应用到上游文件"))
    .argument("<file...>", upstreamFiles)
    .requiredOption("--from <checkout>", checkout)
    .option("--force", t("even if that overwrites uncommitted edits", "即使会覆盖未提交的修改"))
    .action(async (files, options) => {
      code = await (await import("./commands/patch")).applyPatches(files, { force: false, ...options }, terminal);
    });

  patch
    .command("status")
    .description(t("say whether each patch applies", "显示每个补丁能否应用"))
    .requiredOption("--upstream <dir>", t("the PyTorch checkout", "PyTorch 代码目录"))
    .option("--from <checkout>", checkout)
    .addOption(format())
    .action(async (options) => {
      code = await (await import("./commands/patch")).patchStatus(options, terminal);
    });

  program
    .command("run")
    .description(t("run a test file in the configured environments", "在配置的环境中运行测试文件"))
    .argument("<file>", t("the test file", "测试文件"))
    .option(
      "--env <name>",
      t("only in these environments, separated by commas", "只在这些环境中运行，以逗号分隔"),
      commaList,
    )
    .option("-k, --test <pattern>", t("only the tests that match", "只运行匹配的测试"))
    .option("--timeout <seconds>", t("end a run after this long", "超过该秒数即结束运行"), seconds)
    .addOption(format())
    .action(async (file, options) => {
      code = await (await import("./commands/run")).run(file, options, terminal);
    });

  program
    .command("pr")
    .description(t("draft the pull request for the changed files", "根据改动的文件起草 PR 描述"))
    .option("--base <ref>", t("the commit that the changes start from", "改动所基于的提交"))
    .option("--out <file>", t("write to this file instead of printing", "写入该文件而不是打印"))
    .action(async (options) => {
      code = await (await import("./commands/pr")).pr(options, terminal);
    });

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

/** For an option that takes a list, and may be given more than once. */
function commaList(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...value.split(/[,，]/).map((item) => item.trim())].filter((item) => item !== "");
}
