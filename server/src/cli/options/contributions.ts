import { Option } from "commander";
import { commaList, type Declaring, formatOption } from "./common";

export function declareContributions({ program, terminal, t, exit }: Declaring): void {
  const patch = program.command("patch").description(t("work with test_upstream patches", "处理 test_upstream 补丁"));
  const upstreamFiles = t("files in a PyTorch checkout", "PyTorch 代码目录中的文件");
  const checkout = t("the torch_npu checkout", "torch_npu 代码目录");
  const python = t("ask the PyTorch of this Python", "查询此 Python 中的 PyTorch");
  const apis = t("an API that the task is about; may be repeated", "本任务的 API；可多次指定");
  const issue = t("the task's issue, by number or address", "任务的 issue 编号或链接");

  patch
    .command("export")
    .description(t("save edits to upstream files as patches", "将对上游文件的修改保存为补丁"))
    .argument("<file...>", upstreamFiles)
    .requiredOption("--to <checkout>", checkout)
    .option("--force", t("even if that drops hunks or uncommitted edits", "即使会丢弃已有的补丁块或未提交的修改"))
    .addOption(formatOption(t))
    .action(async (files, options) => {
      exit(await (await import("../commands/patch")).exportPatches(files, { force: false, ...options }, terminal));
    });

  patch
    .command("apply")
    .description(t("put existing patches on upstream files", "将已有补丁应用到上游文件"))
    .argument("<file...>", upstreamFiles)
    .requiredOption("--from <checkout>", checkout)
    .option("--force", t("even if that overwrites uncommitted edits", "即使会覆盖未提交的修改"))
    .addOption(formatOption(t))
    .action(async (files, options) => {
      exit(await (await import("../commands/patch")).applyPatches(files, { force: false, ...options }, terminal));
    });

  patch
    .command("status")
    .description(t("say whether each patch applies", "显示每个补丁能否应用"))
    .requiredOption("--upstream <dir>", t("the PyTorch checkout", "PyTorch 代码目录"))
    .option("--from <checkout>", checkout)
    .addOption(formatOption(t))
    .action(async (options) => {
      exit(await (await import("../commands/patch")).patchStatus(options, terminal));
    });

  program
    .command("support")
    .description(t("work with the support tables", "处理支持清单"))
    .command("add")
    .description(t("add APIs to each release's support table", "将 API 添加到各版本的支持清单"))
    .argument("<name...>", t("dotted names", "带点的名称"))
    .option("--hardware <names>", t("what you ran them on, such as A2,A3", "你验证过的硬件，如 A2,A3"), commaList)
    .option("--release <releases>", t("only these, such as 2.11,2.12", "只处理这些版本，如 2.11,2.12"), commaList)
    .option("--python <path>", python)
    .option("--diff", t("print the changes instead of writing them", "只显示改动，不写入文件"))
    .addOption(formatOption(t))
    .action(async (names, options) => {
      exit(await (await import("../commands/support")).addSupport(names, options, terminal));
    });

  program
    .command("pr")
    .description(t("draft the pull request for the changed files", "根据改动的文件起草 PR 描述"))
    .option("--base <ref>", t("the commit that the changes start from", "改动所基于的提交"))
    .option("--api <name>", apis, commaList)
    .option("--issue <number>", issue)
    .option("--python <path>", t("audit the tests in a dry run with this Python", "用此 Python 模拟运行并审查测试"))
    .option("--upstream <dir>", t("the PyTorch checkout", "PyTorch 代码目录"))
    .option("--out <file>", t("write to this file instead of printing", "写入该文件而不是打印"))
    .addOption(formatOption(t))
    .action(async (options) => {
      exit(await (await import("../commands/pr")).pr(options, terminal));
    });

  program
    .command("port")
    .description(t("put this branch's commits on other release branches", "将当前分支的提交移植到其他版本分支"))
    .requiredOption(
      "--to <branches>",
      t("the remote's branches, such as v2.7.1,master", "远程分支，如 v2.7.1,master"),
      commaList,
    )
    .option("--base <ref>", t("the commit that the changes start from", "改动所基于的提交"))
    .option(
      "--upstream <dir>",
      t("a PyTorch checkout with the releases' tags, for patches", "含有各版本标签的 PyTorch 代码目录，用于移植补丁"),
    )
    .option("--verify", t("dry-run the ported tests on each branch", "在每个分支上模拟运行移植后的测试"))
    .addOption(
      new Option(
        "--python <path>",
        t("a Python for --verify; one for each release", "--verify 所用的 Python，每个版本一个"),
      )
        .argParser((value, earlier: string[] = []) => [...earlier, value])
        .implies({ verify: true }),
    )
    .option("--api <name>", apis, commaList)
    .option("--issue <number>", issue)
    .addOption(formatOption(t))
    .action(async (options) => {
      exit(await (await import("../commands/port")).port(options, terminal));
    });

  program
    .command("skill")
    .description(t("write a SKILL.md for coding agents", "为编程智能体生成 SKILL.md"))
    .option("--out <dir>", t("the skill's folder", "技能所在的文件夹"))
    .action(async (options) => {
      exit(await (await import("../commands/skill")).skill(options, terminal));
    });
}
