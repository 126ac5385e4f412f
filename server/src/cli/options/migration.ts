import { Option } from "commander";
import { type Declaring, formatOption } from "./common";

export function declareMigration({ program, terminal, t, exit }: Declaring): void {
  program
    .command("migrate")
    .description(t("rewrite CUDA tests for the NPU", "将 CUDA 测试改写为 NPU 测试"))
    .argument("<path...>", t("files and folders", "文件和文件夹"))
    .option(
      "--api <name>",
      t("the smallest patch that puts this API's own test on the NPU", "用最小的改动让此 API 自己的测试在 NPU 上运行"),
    )
    .addOption(
      new Option(
        "--strategy <name>",
        t(
          "rewrite each use (explicit, the default), or import transfer_to_npu",
          "逐处改写（默认），或导入 transfer_to_npu",
        ),
      ).choices(["explicit", "transfer"]),
    )
    .option("--move-tensors", t("also move the tensors of CPU tests to the NPU", "同时把 CPU 测试的张量移到 NPU"))
    .option(
      "-k, --test <name>",
      t("only this test or class, with the helpers that it needs", "只迁移此测试或类，以及它需要的辅助代码"),
    )
    .option(
      "--verify",
      t("run on the stand-in, and keep only the changes that hold", "在替身设备上运行，只保留经得起验证的改动"),
    )
    .option("--python <path>", t("the Python with PyTorch for --verify", "用于 --verify 的、装有 PyTorch 的 Python"))
    .addOption(formatOption(t))
    .option("--diff", t("print the changes as a diff; write nothing", "以 diff 显示改动，不写入文件"))
    .action(async (paths, options) => {
      exit(await (await import("../commands/migrate")).migrate(paths, options, terminal));
    });
}
