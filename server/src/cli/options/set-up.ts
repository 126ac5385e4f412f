import { type Declaring, formatOption } from "./common";

export function declareSetUp({ program, terminal, t, exit }: Declaring): void {
  program
    .command("doctor")
    .description(t("check the Python, the checkouts and the environments", "检查 Python、源码目录和运行环境"))
    .option("--python <path>", t("the Python to check", "要检查的 Python"))
    .addOption(formatOption(t))
    .action(async (options) => {
      exit(await (await import("../commands/doctor")).doctor(options, terminal));
    });
}
