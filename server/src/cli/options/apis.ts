import { type Declaring, formatOption } from "./common";

export function declareApis({ program, terminal, t, exit }: Declaring): void {
  program
    .command("api")
    .description(t("look an API up in the support tables, and find its tests", "查询 API 的支持情况，并查找它的测试"))
    .argument("<name>", t("a dotted name, such as torch.nn.Linear", "带点的名称，如 torch.nn.Linear"))
    .option("--tests <dir>", t("search this folder for tests that use it", "在该文件夹中查找用到它的测试"))
    .addOption(formatOption(t))
    .action(async (name, options) => {
      exit(await (await import("../commands/api")).api(name, options, terminal));
    });

  program
    .command("new")
    .description(t("write a new test file for some APIs", "为若干 API 生成新的测试文件"))
    .argument("<name...>", t("dotted names", "带点的名称"))
    .option("--out <file>", t("the file to create", "要创建的文件"))
    .action(async (names, options) => {
      exit(await (await import("../commands/new")).newTest(names, options, terminal));
    });
}
