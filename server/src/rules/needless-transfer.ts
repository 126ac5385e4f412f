import { removeStatement } from "../syntax/edits";
import { descendants, docstringOf, lastName } from "../syntax/walk";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

export const needlessTransfer: Rule = {
  name: "needless-transfer",
  severity: "hint",
  summary: say(
    "transfer_to_npu is imported and nothing in the file uses CUDA.",
    "导入了 transfer_to_npu，但文件中没有用到 CUDA。",
  ),
  check({ module, flow, neighbours }): Problem[] {
    const source = flow.process.transfer;
    const statement = source?.kind === "import" ? source.node : undefined;
    if (statement?.kind !== "import" || statement.parent !== module || !module.isWhole) return [];
    const docstring = docstringOf(module.body);
    const nodes = descendants(module, (node) => node !== docstring && node !== statement);
    const mayUseIt = nodes.some((node) => {
      const word =
        node.kind === "text"
          ? node.text
          : node.kind === "alias"
            ? node.name
            : node.kind === "name" || node.kind === "attribute"
              ? lastName(node)
              : "";
      // It also patches the profiler, the compiler and process groups.
      return /cuda|nccl|gpu|^_host_|transfer_to_npu|profiler|inductor|^compile$|distributed/i.test(word ?? "");
    });
    // A conftest or a helper imports it for other files, and a module of the project may need it.
    const computes =
      flow.tests.length > 0 || flow.calls.some(({ result, context }) => result.kind === "tensor" && !context.root);
    const hasLocalImport = nodes.some(
      (node) =>
        node.kind === "import" && (neighbours?.imported(node.from ?? node.aliases[0]?.name ?? "").length ?? 0) > 0,
    );
    if (mayUseIt || !computes || hasLocalImport) return [];
    const removal =
      statement.aliases.length === 1 && !statement.aliases[0]?.as
        ? removeStatement(module, statement, true)
        : undefined;
    const message = say(
      "Nothing in this file uses CUDA, yet transfer_to_npu patches the whole process. Remove the import.",
      "此文件没有用到 CUDA，但 transfer_to_npu 会修改整个进程。请删除该导入。",
    );
    const fixes = removal
      ? [{ title: say("Remove the import", "删除该导入"), safe: false, changes: () => [removal] }]
      : [];
    return [{ start: statement.start, end: statement.end, message, fixes }];
  },
};
