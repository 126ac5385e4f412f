import { Option } from "commander";
import { commaList, type Declaring, formatOption, seconds } from "./common";

export function declareRuns({ program, terminal, t, exit }: Declaring): void {
  program
    .command("run")
    .description(t("run test files in the configured environments", "在配置的环境中运行测试文件"))
    .argument("<paths...>", t("test files, and folders to search for them", "测试文件，或要搜索测试文件的文件夹"))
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
    .option(
      "--timeout <seconds>",
      t("end the run of a file after this long", "单个文件运行超过该秒数即结束"),
      seconds(t),
    )
    .addOption(formatOption(t))
    .action(async (paths, options) => {
      exit(await (await import("../commands/run")).run(paths, options, terminal));
    });

  program
    .command("audit")
    .description(t("measure how well a test file tests its APIs", "衡量测试文件对其 API 的测试是否充分"))
    .argument("<file>", t("a test file, which is dry-run", "测试文件，将被模拟运行"))
    .option(
      "--api <name>",
      t("an API to audit, in place of those that the file names", "要审查的 API，取代文件中写明的 API"),
      commaList,
    )
    .option("--python <path>", t("the Python with PyTorch for a dry run", "用于模拟运行的、装有 PyTorch 的 Python"))
    .option("--timeout <seconds>", t("end the audit after this long", "审查超过该秒数即结束"), seconds(t))
    .addOption(formatOption(t))
    .action(async (file, options) => {
      exit(await (await import("../commands/audit")).audit(file, options, terminal));
    });
}
