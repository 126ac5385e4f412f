import { pathOf, type Reference } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import { applies, idioms } from "../facts/idioms";
import { commonDeviceType, dtypesIfCuda, dtypesIfNpu } from "../facts/test-framework";
import { capabilityVariable } from "../facts/transfer";
import { openGuard } from "../fixes/cuda/graph";
import { byPlace, npuLabelOf, rewriteFix } from "../fixes/cuda/rewrite";
import { respell, rewriteLiteral } from "../fixes/cuda/spelling";
import { cudaFaults, cudaUses, expectsFailure } from "../fixes/cuda/uses";
import { isOpInfoDevice, stringsMatching, takerOf } from "../fixes/cuda/wording";
import { capabilityFix } from "../fixes/transfer-import";
import type { Module, Node } from "../syntax/ast";
import { type Change, isEdit } from "../syntax/changes";
import { indentationAt, lineEnd, newlineAt, textOf } from "../syntax/edits";
import { callOf, enclosing, lastName } from "../syntax/walk";
import { insert } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

/**
 * PyTorch looks up the dtypes of the first test that it makes under `privateuse1`, and those of the rest under `npu`.
 * Any test may be the first, so both names get the list.
 */
function dtypesForNpu(module: Module, node: Node, reference: Reference): Change[] {
  const call = callOf(node);
  const last = call?.args.at(-1);
  const renamed = respell(module, node, reference, dtypesIfNpu);
  if (!call || !last || !renamed) return [];
  const list = module.text.slice(node.end, last.end);
  const twin = `@dtypes${list}, device_type="privateuse1"${module.text.slice(last.end, call.end)}`;
  const needs = respell(module, node, reference, {
    text: "dtypes",
    needs: [{ module: commonDeviceType, name: "dtypes" }],
  });
  const line = newlineAt(module.text, call.end) + indentationAt(module.text, call.start) + twin;
  return [
    ...renamed,
    ...(needs ?? []).filter((each) => !isEdit(each)),
    insert(lineEnd(module.text, call.end).start, line),
  ];
}

/** Not rewritten: torch_npu's patches can say "npu" only because they patch the test kit too. */
const memoryMessage = say(
  'largeTensorTest cannot measure an NPU\'s memory, and with "npu" it skips the test. Check torch.npu.mem_get_info() instead.',
  'largeTensorTest 无法测量 NPU 的内存，写成 "npu" 会使测试被跳过。请改为检查 torch.npu.mem_get_info()。',
);

/** Decorators of PyTorch's test kit that name the device which they are for. */
function namedDevices(file: AnalyzedFile): Problem[] {
  const message = say(
    'This applies to CUDA alone, and not to an NPU. Use "npu".',
    '它只对 CUDA 生效，对 NPU 不生效。请改用 "npu"。',
  );
  const title = say('Use "npu"', '改用 "npu"');
  return stringsMatching(file, /(?<=["'])cuda(?=["'])/g).flatMap((literal): Problem[] => {
    const call = takerOf(literal);
    const { start, end } = literal;
    if (call && lastName(call) === "largeTensorTest") return [{ start, end, message: memoryMessage }];
    if (!isOpInfoDevice(file, literal) || hasNpuTwin(file, call)) return [];
    const changes = (): Change[] => rewriteLiteral(literal);
    return [{ start, end, message, fixes: [{ title, safe: false, role: "rewrite", changes }] }];
  });
}

/** The same decorator is there for the NPU already. */
function hasNpuTwin({ module }: AnalyzedFile, call: Node | undefined): boolean {
  return (
    call?.parent !== undefined && textOf(module, call.parent).includes(textOf(module, call).replace(/\bcuda\b/, "npu"))
  );
}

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
    const changes = (): Change[] => dtypesForNpu(module, node, value);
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

/** A check leaves these alone, since torch_npu's patch of the test kit may have given them values. */
function capabilityFlags(file: AnalyzedFile): Problem[] {
  const { module, flow, branch } = file;
  if (!flow.process.transfer || module.text.includes(capabilityVariable)) return [];
  const opening = flow.guards.filter((guard) => "changes" in openGuard(file, guard));
  const replaced = new Set<Node>(opening.flatMap(({ probes }) => probes.map(({ node }) => node)));
  return flow.references.flatMap(({ node, value, context }): Problem[] => {
    const isRead = context.transfer && !context.root && !replaced.has(node);
    if (!isRead || !applies(idioms.capabilityFlag, value.path, branch)) return [];
    const label = textOf(module, node);
    const message = say(
      `With transfer_to_npu, ${label} compares a capability that is None, and raises on import. Set ${capabilityVariable}.`,
      `有 transfer_to_npu 时，${label} 会比较值为 None 的设备能力，导入时即报错。请设置 ${capabilityVariable}。`,
    );
    return [{ start: node.start, end: node.end, message, fixes: capabilityFix(file) }];
  });
}

export const cudaLeftover: Rule = {
  name: "cuda-leftover",
  severity: "hint",
  summary: say(
    "A mention of CUDA that makes no test fail, but that a migration should change too.",
    "不会导致失败、但迁移时应一并修改的 CUDA 写法。",
  ),
  optIn: true,
  check: (file): Problem[] => [
    ...capabilityFlags(file),
    ...cudaDtypes(file),
    ...cudaSkips(file),
    ...namedDevices(file),
    ...usesInExpectedFailures(file),
  ],
};
