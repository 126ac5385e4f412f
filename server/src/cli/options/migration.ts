import { Option } from "commander";
import type { Declaring } from "./common";

export function declareMigration({ program, terminal, t, exit }: Declaring): void {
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
      exit(await (await import("../commands/migrate")).migrate(paths, options, terminal));
    });
}
