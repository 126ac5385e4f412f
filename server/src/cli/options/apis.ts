import { Option } from "commander";
import { type Declaring, formatOption } from "./common";

export function declareApis({ program, terminal, t, exit }: Declaring): void {
  const python = t("ask the PyTorch of this Python", "查询此 Python 中的 PyTorch");
  program
    .command("api")
    .description(t("look an API up in the support tables, and find its tests", "查询 API 的支持情况，并查找它的测试"))
    .argument("<name>", t("a dotted name, such as torch.nn.Linear", "带点的名称，如 torch.nn.Linear"))
    .option("--tests <dir>", t("search this folder for tests that use it", "在该文件夹中查找用到它的测试"))
    .option("--python <path>", python)
    .addOption(formatOption(t))
    .action(async (name, options) => {
      exit(await (await import("../commands/api")).api(name, options, terminal));
    });

  program
    .command("new")
    .description(t("write a new test file for some APIs", "为若干 API 生成新的测试文件"))
    .argument("<name...>", t("dotted names", "带点的名称"))
    .option("--out <file>", t("the file to create", "要创建的文件"))
    .addOption(new Option("--append <file>", t("add the tests to this file", "将测试添加到此文件")).conflicts("out"))
    .option(
      "--python <path>",
      t(
        "record from the PyTorch of this Python; with more, keep what all agree on",
        "从此 Python 的 PyTorch 录制；指定多个时，只保留各版本一致的断言",
      ),
      (path: string, earlier: readonly string[] = []) => [...earlier, path],
    )
    .option(
      "--from-tests <file>",
      t("run this test file, and take arguments from its calls", "运行此测试文件，并从其中的调用获取参数"),
      (file: string, earlier: readonly string[] = []) => [...earlier, file],
    )
    .option("--force", t("accept a name that seems not to exist", "接受看起来不存在的名称"))
    .addOption(formatOption(t))
    .action(async (names, options) => {
      exit(await (await import("../commands/new")).newTest(names, options, terminal));
    });
}
