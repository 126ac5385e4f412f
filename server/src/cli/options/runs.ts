import { Option } from "commander";
import { commaList, type Declaring, formatOption, seconds } from "./common";

export function declareRuns({ program, terminal, t, exit }: Declaring): void {
  program
    .command("run")
    .description(t("run a test file in the configured environments", "在配置的环境中运行测试文件"))
    .argument("<file>", t("the test file", "测试文件"))
    .option(
      "--env <name>",
      t("only in these environments, separated by commas", "只在这些环境中运行，以逗号分隔"),
      commaList,
    )
    .addOption(
      new Option(
        "--dry-run",
        t("run here on a stand-in device, with no NPU", "在本机的替身设备上模拟运行，无需 NPU"),
      ).conflicts("env"),
    )
    .option("--python <path>", t("the Python with PyTorch for a dry run", "用于模拟运行的、装有 PyTorch 的 Python"))
    .option("-k, --test <pattern>", t("only the tests that match", "只运行匹配的测试"))
    .option("--timeout <seconds>", t("end a run after this long", "超过该秒数即结束运行"), seconds(t))
    .addOption(formatOption(t))
    .action(async (file, options) => {
      exit(await (await import("../commands/run")).run(file, options, terminal));
    });
}
