import { Option } from "commander";
import { commaList, type Declaring, formatOption } from "./common";

export function declareChecks({ program, terminal, t, exit }: Declaring): void {
  program
    .command("check")
    .description(t("report faults in test files and upstream patches", "检查测试文件和上游补丁"))
    .argument("[path...]", t("files and folders; this folder if there are none", "文件和文件夹；省略时为当前文件夹"))
    .addOption(formatOption(t, "github", "sarif"))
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
    .option("--no-cache", t("neither use nor keep the findings of other runs", "不使用也不保存其他运行的检查结果"))
    .action(async (paths, options) => {
      exit(await (await import("../commands/check")).check(paths, options, terminal));
    });

  program
    .command("rule")
    .description(t("explain a rule, or list them all", "解释一条规则，或列出全部规则"))
    .argument("[name]", t("the rule's name", "规则名"))
    .action(async (name) => {
      exit((await import("../commands/rule")).rule(name, terminal));
    });
}
