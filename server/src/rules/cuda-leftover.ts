import { pathOf } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import { commonDeviceType, dtypesIfCuda, dtypesIfNpu } from "../facts/test-framework";
import { byPlace, npuLabelOf, rewriteFix } from "../fixes/cuda/rewrite";
import { respell } from "../fixes/cuda/spelling";
import { cudaFaults, cudaUses, expectsFailure } from "../fixes/cuda/uses";
import type { Change } from "../syntax/changes";
import { enclosing, lastName } from "../syntax/walk";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

function cudaDtypes({ module, flow }: AnalyzedFile): Problem[] {
  return flow.references.flatMap(({ node, value, context }): Problem[] => {
    if (value.path !== dtypesIfCuda || context.reach === "unreachable") return [];
    const decorators = enclosing(node, "function")?.decorators.map(lastName) ?? [];
    if (decorators.includes(dtypesIfNpu.text) || decorators.includes("onlyCPU")) return [];
    const message = say(
      `dtypesIfCUDA does not apply to an NPU, which gets the default dtypes. Use ${dtypesIfNpu.text}.`,
      `dtypesIfCUDA 对 NPU 不生效，NPU 会使用默认的数据类型。请改用 ${dtypesIfNpu.text}。`,
    );
    const title = say(`Use ${dtypesIfNpu.text}`, `改用 ${dtypesIfNpu.text}`);
    const changes = (): Change[] => respell(module, node, value, dtypesIfNpu) ?? [];
    return [{ start: node.start, end: node.end, message, fixes: [{ title, safe: false, role: "rewrite", changes }] }];
  });
}

/** Whether the NPU has the same defect is for the author to say, so migration only lists these. */
function cudaSkips({ flow }: AnalyzedFile): Problem[] {
  const message = say(
    "skipCUDAIf does not apply to an NPU. If its reason holds there too, use skipPRIVATEUSE1If.",
    "skipCUDAIf 对 NPU 不生效。如果跳过的原因在 NPU 上同样成立，请改用 skipPRIVATEUSE1If。",
  );
  return flow.references.flatMap(({ node: { start, end }, value, context }) =>
    pathOf(value) === `${commonDeviceType}.skipCUDAIf` && context.reach !== "unreachable"
      ? [{ start, end, message }]
      : [],
  );
}

/** In a test written for CUDA, a failure that is expected is some other failure than the lack of CUDA. */
function usesInExpectedFailures(file: AnalyzedFile): Problem[] {
  const cudaTests = new Set(cudaFaults(file).flatMap(({ context }) => (context.transfer ? [] : (context.root ?? []))));
  const uses = cudaUses(file).filter(
    (use) =>
      use.isFault &&
      use.context.reach === "live" &&
      expectsFailure(use.context) &&
      use.context.root &&
      cudaTests.has(use.context.root) &&
      npuLabelOf(use),
  );
  return byPlace(uses).map((runs) => {
    const [{ start, end, label }] = runs;
    const message = say(
      `On an NPU host ${label} fails before the error that this CUDA test expects. Use ${npuLabelOf(runs[0])}.`,
      `在 NPU 主机上，${label} 会先于此 CUDA 测试预期的错误报错。请改用 ${npuLabelOf(runs[0])}。`,
    );
    return { start, end, message, fixes: rewriteFix(file, runs).map((fix) => ({ ...fix, safe: false })) };
  });
}

export const cudaLeftover: Rule = {
  name: "cuda-leftover",
  severity: "hint",
  summary: say(
    "CUDA wording that fails nothing, but that a migration should take along.",
    "不会导致失败、但迁移时应一并修改的 CUDA 写法。",
  ),
  optIn: true,
  check: (file): Problem[] => [...cudaDtypes(file), ...cudaSkips(file), ...usesInExpectedFailures(file)],
};
