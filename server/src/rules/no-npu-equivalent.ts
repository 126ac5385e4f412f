import type { AnalyzedFile } from "../analysis/file";
import type { ReferenceMention } from "../analysis/flow";
import { isMocked, wouldFail } from "../analysis/flow";
import { analogueOf, isNpuPath, missingNpuName, nearNpuName } from "../facts/cuda-names";
import { npuLabelOf } from "../fixes/cuda/rewrite";
import { retarget } from "../fixes/cuda/spelling";
import { cudaFaults } from "../fixes/cuda/uses";
import type { Fix } from "../fixes/fix";
import { pathImported } from "../syntax/imports";
import { type Localized, say, sentences } from "../text/localized";
import type { Problem, Rule } from "./rule";

function adviceFor(path: string): Localized {
  const analogue = missingNpuName(path)?.meant ?? analogueOf(path) ?? nearNpuName(path);
  return analogue
    ? say(`The nearest thing is ${analogue}.`, `最接近的是 ${analogue}。`)
    : say("Remove it or skip this part.", "请删除它或跳过这部分。");
}

function isMissing({ value }: ReferenceMention): boolean {
  return isNpuPath(value.path) && missingNpuName(value.path) !== undefined;
}

function missingNames({ module, flow }: AnalyzedFile): Problem[] {
  return flow.where("references", isMissing).flatMap(({ node, value, context }) => {
    const missing = missingNpuName(value.path);
    if (missing?.head !== value.path || value.node !== node) return [];
    const { path } = value;
    if (!wouldFail(context, "AttributeError", "ImportError") || isMocked(context, path)) return [];
    const meant = missing.meant && path.replace(/\w+$/, missing.meant);
    const outcome = say(
      `${path} does not exist, so this raises AttributeError.`,
      `${path} 不存在，这里会抛出 AttributeError。`,
    );
    const fixes: Fix[] =
      meant && node.kind === "attribute"
        ? [
            {
              title: say(`Use ${meant}`, `改用 ${meant}`),
              safe: true,
              changes: () => retarget(module, value, meant) ?? [],
            },
          ]
        : [];
    const advice = meant ? say(`Use ${meant}.`, `请改用 ${meant}。`) : adviceFor(path);
    return [{ start: node.start, end: node.end, message: sentences(outcome, advice), fixes }];
  });
}

/** An import at the top level fails whether or not its name is used. */
function missingImports({ module }: AnalyzedFile): Problem[] {
  return module.body.flatMap((statement) =>
    (statement.kind === "import" ? statement.aliases : []).flatMap((alias) => {
      const path = statement.kind === "import" && alias.name !== "*" ? pathImported(statement, alias) : "";
      if (missingNpuName(path)?.head !== path) return [];
      const outcome = say(
        `${path} does not exist, so this raises ImportError.`,
        `${path} 不存在，这里会抛出 ImportError。`,
      );
      return [{ start: alias.start, end: alias.end, message: sentences(outcome, adviceFor(path)) }];
    }),
  );
}

function namesWithoutTwin(file: AnalyzedFile): Problem[] {
  return cudaFaults(file)
    .filter((use) => use.kind === "api" && use.context.transfer && !use.isRedirected && !npuLabelOf(use))
    .map(({ start, end, label }) => {
      const outcome = say(
        `${label} has no NPU twin, so transfer_to_npu leaves it on CUDA.`,
        `${label} 在 NPU 上没有对应接口，transfer_to_npu 不会重定向它。`,
      );
      return { start, end, severity: "warning", message: sentences(outcome, adviceFor(label)) };
    });
}

export const noNpuEquivalent: Rule = {
  name: "no-npu-equivalent",
  severity: "error",
  summary: say("A name that torch.npu does not have.", "torch.npu 中不存在的名字。"),
  check: (file): Problem[] => [...missingImports(file), ...missingNames(file), ...namesWithoutTwin(file)],
};
