import type { AnalyzedFile } from "../analysis/file";
import type { ReferenceMention } from "../analysis/flow";
import { isMocked, wouldFail } from "../analysis/flow";
import { analogueOf, isCudaPath, isNpuPath, isRedirected, missingNpuName, nearNpuName } from "../facts/cuda-names";
import { isLackedByAnyRelease } from "../facts/releases";
import { npuLabelOf } from "../fixes/cuda/rewrite";
import { retarget } from "../fixes/cuda/spelling";
import { cudaFaults } from "../fixes/cuda/uses";
import type { Fix } from "../fixes/fix";
import type { Alias, Module } from "../syntax/ast";
import { pathImported } from "../syntax/imports";
import type { Span } from "../text/edits";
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
    return [{ start: node.start, end: node.end, message: sentences(outcome, advice), fixes, contexts: [context] }];
  });
}

/** An import at the top level fails whether or not its name is used. */
function topLevelImports(module: Module): { readonly alias: Alias; readonly path: string }[] {
  return module.body.flatMap((statement) =>
    statement.kind === "import"
      ? statement.aliases
          .filter(({ name }) => name !== "*")
          .map((alias) => ({ alias, path: pathImported(statement, alias) }))
      : [],
  );
}

function missingImports({ module }: AnalyzedFile): Problem[] {
  return topLevelImports(module).flatMap(({ alias, path }) => {
    if (missingNpuName(path)?.head !== path) return [];
    const outcome = say(
      `${path} does not exist, so this raises ImportError.`,
      `${path} 不存在，这里会抛出 ImportError。`,
    );
    return [{ start: alias.start, end: alias.end, message: sentences(outcome, adviceFor(path)) }];
  });
}

function namesWithoutTwin(file: AnalyzedFile): Problem[] {
  return cudaFaults(file)
    .filter((use) => use.kind === "api" && use.context.transfer && !use.isRedirected && !npuLabelOf(use))
    .map(({ start, end, label, context }) => {
      const outcome = say(
        `${label} has no NPU counterpart, so transfer_to_npu leaves it on CUDA.`,
        `${label} 在 NPU 上没有对应接口，transfer_to_npu 不会重定向它。`,
      );
      return { start, end, severity: "warning", message: sentences(outcome, adviceFor(label)), contexts: [context] };
    });
}

function npuSpelling(path: string): string {
  return path.replace(/^torch(_npu)?\.(npu|cuda)\./, "torch.npu.");
}

function mayBeLacked({ value, context }: ReferenceMention): boolean {
  const { path } = value;
  return (isNpuPath(path) || (context.transfer && isCudaPath(path))) && isLackedByAnyRelease(npuSpelling(path));
}

/** Names that the branch has gained since the configured release. */
function laterNames({ module, flow, release }: AnalyzedFile): Problem[] {
  if (!release) return [];
  const problemAt = ({ start, end }: Span, path: string): Problem[] => {
    const name = npuSpelling(path);
    // The name in a string is `hasattr` asking for it.
    if (!release.lacks.has(name) || new RegExp(`["']${name.split(".").at(-1)}["']`).test(module.text)) return [];
    const message = say(
      `torch_npu ${release.name} has no ${name}. Use a release that has it, or skip this part.`,
      `torch_npu ${release.name} 中没有 ${name}。请改用提供它的版本，或跳过这部分。`,
    );
    return [{ start, end, message, severity: isNpuPath(path) ? "error" : "warning" }];
  };
  const reads = flow
    .where("references", mayBeLacked)
    .filter(({ node, value }) => node.kind === "attribute" && (isNpuPath(value.path) || isRedirected(value.path)))
    .filter(({ value, context }) => wouldFail(context, "AttributeError") && !isMocked(context, value.path));
  return [
    ...topLevelImports(module).flatMap(({ alias, path }) => (isNpuPath(path) ? problemAt(alias, path) : [])),
    ...reads.flatMap(({ node, value }) => problemAt(node, value.path)),
  ];
}

export const noNpuEquivalent: Rule = {
  name: "no-npu-equivalent",
  severity: "error",
  summary: say("A name that torch.npu does not have.", "torch.npu 中不存在的名字。"),
  check: (file): Problem[] => [
    ...missingImports(file),
    ...missingNames(file),
    ...namesWithoutTwin(file),
    ...laterNames(file),
  ],
};
