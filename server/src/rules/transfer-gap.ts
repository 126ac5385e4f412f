import { numberOf, pathOf, wholeText } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import type { CallEvent, Condition, ReferenceMention } from "../analysis/flow";
import { type ExecutionContext, isMocked, type Mention, mocksCuda, wouldFail } from "../analysis/flow";
import { settingsOfVariable } from "../analysis/queries/environment";
import { polarityOf } from "../analysis/queries/polarity";
import { capabilityVariable, cudaVariables, falseOnNpu, noneOnNpu, transferVariable } from "../facts/transfer";
import { byPlace, npuLabelOf, rewriteFix } from "../fixes/cuda/rewrite";
import { cudaFaults, expectsFailure, isDeviceComparison } from "../fixes/cuda/uses";
import type { Fix } from "../fixes/fix";
import { capabilityFix } from "../fixes/transfer-import";
import type { Node } from "../syntax/ast";
import { localNameOf } from "../syntax/changes";
import { quoteAt, textOf } from "../syntax/edits";
import { callOf, enclosing, lastName, literalText } from "../syntax/walk";
import { contains, insert, replace } from "../text/edits";
import { say, sentences } from "../text/localized";
import type { Problem, Rule } from "./rule";

function unredirectedUses(file: AnalyzedFile): Problem[] {
  const gaps = cudaFaults(file).filter(
    (use) => (use.context.transfer || isDeviceComparison(file, use)) && !use.isRedirected && npuLabelOf(use),
  );
  return byPlace(gaps).map((runs) => {
    const [use] = runs;
    const { label } = use;
    const outcome =
      use.kind === "test"
        ? say(
            `On an NPU host this never matches ${label}, with or without transfer_to_npu.`,
            `无论是否有 transfer_to_npu，在 NPU 主机上这里都不会等于 ${label}。`,
          )
        : say(
            `transfer_to_npu does not redirect ${label} here, so it still means CUDA.`,
            `transfer_to_npu 不会重定向此处的 ${label}，它仍然指向 CUDA。`,
          );
    const advice = say(`Use ${npuLabelOf(use)}.`, `请改用 ${npuLabelOf(use)}。`);
    const related = runs.flatMap((run) => run.related ?? []);
    return {
      start: use.start,
      end: use.end,
      message: sentences(outcome, advice),
      related,
      contexts: runs.map(({ context }) => context),
      fixes: rewriteFix(file, runs),
    };
  });
}

/** Whether None would raise, or make a check fail, where this expression stands. */
function needsValue(node: Node): boolean {
  const { parent } = node;
  switch (parent?.kind) {
    case "attribute":
    case "subscript":
    case "binary":
    case "starred":
      return true;
    case "comparison":
      return /^[<>]/.test(parent.operators[0] ?? "") || polarityOf(node) === "asserted";
    case "assignment":
      return parent.targets[0]?.kind === "collection";
    case "call":
      return (
        /^(int|float|tuple|assert(Greater|Less)\w*)$/.test(lastName(parent) ?? "") || polarityOf(node) === "asserted"
      );
    default:
      return polarityOf(node) === "asserted";
  }
}

function absentFeature(file: AnalyzedFile, { node, value, context }: Mention): Problem[] {
  const { module, flow, release } = file;
  const path = pathOf(value)?.replace(/^torch(_npu)?\.npu\.(?=get_device_capability)/, "torch.cuda.") ?? "";
  if (
    !(noneOnNpu.has(path) || falseOnNpu.has(path)) ||
    context.reach !== "live" ||
    context.isOffNpu ||
    expectsFailure(context) ||
    isMocked(context, path)
  )
    return [];
  const result = callOf(node) ?? node;
  const label = textOf(module, node);
  if (falseOnNpu.has(path)) {
    const message = say(
      `${label}() is False on an NPU host, even with transfer_to_npu. Drop this check.`,
      `即使有 transfer_to_npu，${label}() 在 NPU 主机上也是 False。请去掉此检查。`,
    );
    return polarityOf(result) === "asserted"
      ? [{ start: node.start, end: node.end, message, contexts: [context] }]
      : [];
  }
  const isCapability = path.endsWith("capability");
  const hasVariable = isCapability && !release?.lacks.has(capabilityVariable);
  if (hasVariable && module.text.includes(capabilityVariable)) return [];
  // Without transfer_to_npu the call itself raises, and that is cuda-without-transfer's.
  if (isCapability && pathOf(value) === path && !context.transfer) return [];
  const target = result.parent?.kind === "assignment" ? result.parent.targets[0] : undefined;
  const laterUses =
    target?.kind === "name"
      ? flow.mentions.filter(
          (each) =>
            each.node.kind === "name" &&
            each.node.id === target.id &&
            each.node.start > target.start &&
            each.context.root === context.root &&
            each.context.reach === "live",
        )
      : [];
  const isChecked = laterUses.some(
    (each) =>
      /^(arm|logical|unary|conditional)$/.test(each.node.parent?.kind ?? "") ||
      (each.node.parent?.kind === "comparison" && each.node.parent.operators[0]?.startsWith("is")),
  );
  if (!needsValue(result) && (isChecked || !laterUses.some((each) => needsValue(each.node)))) return [];
  const advice = hasVariable
    ? say(`Drop the check, or set ${capabilityVariable}.`, `请去掉此检查，或设置 ${capabilityVariable}。`)
    : say("Drop the check.", "请去掉此检查。");
  const outcome = say(
    `${label} gives None on an NPU host, even with transfer_to_npu.`,
    `即使有 transfer_to_npu，${label} 在 NPU 主机上也是 None。`,
  );
  const fixes = isCapability ? capabilityFix(file) : [];
  return [{ start: node.start, end: node.end, message: sentences(outcome, advice), contexts: [context], fixes }];
}

/** The test plays a CUDA host, or calls code of the project's that reads the variable. */
function isInput({ flow }: AnalyzedFile, name: string, context: ExecutionContext): boolean {
  const readsIt = ({ callee, context: { root } }: CallEvent): boolean => {
    const home =
      root === context.root &&
      (callee.kind === "function" || callee.kind === "class") &&
      enclosing(callee.node, "module");
    return home ? home.start > 0 && home.text.includes(name) : false;
  };
  return mocksCuda(context) || (context.root !== undefined && flow.calls.some(readsIt));
}

function cudaVariable(file: AnalyzedFile, name: string, twins: readonly [string, ...string[]]): Problem[] {
  const { module } = file;
  const [twin] = twins;
  if (twins.some((each) => module.text.includes(each))) return [];
  const message = say(
    `The NPU does not read ${name}, even with transfer_to_npu. Set ${twin}.`,
    `即使有 transfer_to_npu，NPU 也不会读取 ${name}。请设置 ${twin}。`,
  );
  // An empty list hides CUDA on purpose, and there is none to hide.
  return settingsOfVariable(file, name)
    .filter(
      ({ value, context }) =>
        !/^(-1)?$/.test(literalText(value) ?? "0") && !context.isOffNpu && !isInput(file, name, context),
    )
    .map(({ key, context }) => {
      const start = module.text.indexOf(name, key.start);
      const span = { start, end: start + name.length };
      const fix: Fix = {
        title: say(`Use ${twin}`, `改用 ${twin}`),
        safe: false,
        role: "rewrite",
        changes: () => [replace(span, twin)],
      };
      return { ...span, message, contexts: [context], fixes: start < 0 ? [] : [fix] };
    });
}

function asksAboutAutocast({ path }: CallEvent): boolean {
  return path === "torch.is_autocast_enabled";
}

function makesKernel({ path }: CallEvent): boolean {
  return path === "torch.autograd.profiler_util.Kernel";
}

function mayBeAbsent({ value }: ReferenceMention): boolean {
  return /cud(a|nn)|capability$/.test(value.path);
}

/** With no argument it asks about CUDA's autocast. */
function autocastChecks({ module, flow }: AnalyzedFile): Problem[] {
  return flow.where("calls", asksAboutAutocast).flatMap(({ node, context }): Problem[] => {
    const hasArguments = node.args.length + node.keywords.length > 0;
    if (hasArguments || !wouldFail(context, "AssertionError") || polarityOf(node) !== "asserted") return [];
    if (module.text.includes("set_autocast_enabled")) return [];
    const quote = quoteAt(module, node);
    const message = say(
      'is_autocast_enabled() asks about CUDA, and is False under NPU autocast even with transfer_to_npu. Pass "npu".',
      'is_autocast_enabled() 检测的是 CUDA，即使有 transfer_to_npu，在 NPU 的 autocast 下也是 False。请传入 "npu"。',
    );
    const fix: Fix = {
      title: say('Pass "npu"', '传入 "npu"'),
      safe: true,
      role: "rewrite",
      changes: () => [insert(node.end - 1, `${quote}npu${quote}`)],
    };
    return [{ start: node.start, end: node.end, message, fixes: [fix], contexts: [context] }];
  });
}

/** What transfer_to_npu changes although it is no device. */
function overreach({ flow }: AnalyzedFile): Problem[] {
  if (!flow.process.transfer) return [];
  const isRun = (context: ExecutionContext): boolean => context.transfer && context.reach === "live";
  const types = flow
    .where("references", mayBeAbsent)
    .filter(
      ({ node, value, context }) => isRun(context) && value.path === "torch.cuda.DoubleTensor" && value.node === node,
    );
  const fields = flow
    .where("calls", makesKernel)
    .filter(({ context }) => isRun(context))
    .flatMap(({ args, keywords }) => {
      const device = keywords.get("device");
      const strings = [...args, ...(device ? [device] : [])].filter(({ value }) =>
        /^(?!cuda(:\d+)?$).*cuda/.test(wholeText(value) ?? ""),
      );
      return device && numberOf(device.value) !== undefined ? [...strings, device] : strings;
    });
  const isFloat = say(
    "transfer_to_npu makes torch.cuda.DoubleTensor the NPU's FloatTensor, so this is float32. Use FloatTensor.",
    "transfer_to_npu 把 torch.cuda.DoubleTensor 变成 NPU 的 FloatTensor，这里其实是 float32。请改写为 FloatTensor。",
  );
  const isRewritten = say(
    "transfer_to_npu rewrites this field of a Kernel as if it were a device. Drop the import, or expect the NPU's spelling.",
    "transfer_to_npu 会把 Kernel 的这个字段当作设备改写。请去掉该导入，或按 NPU 的写法给出期望值。",
  );
  return [
    ...types.map(({ node: { start, end } }) => ({ start, end, message: isFloat })),
    ...fields.map(({ node: { start, end } }) => ({ start, end, message: isRewritten })),
  ];
}

function givesIntegerDeviceId({ path = "", keywords, context }: CallEvent): boolean {
  const value = path === "torch.distributed.init_process_group" ? keywords.get("device_id")?.value : undefined;
  if (value?.kind !== "scalar" || value.value === null) return false;
  return context.transfer && wouldFail(context, "AttributeError") && !isMocked(context, path);
}

function integerDeviceId({ module }: AnalyzedFile, { keywords, callee, context }: CallEvent): Problem[] {
  const given = keywords.get("device_id");
  if (!given || (callee.kind === "reference" && callee.predatesTransfer)) return [];
  const { node } = given;
  const message = say(
    "transfer_to_npu turns an integer device_id into a string, so this raises AttributeError. Pass a torch.device.",
    "transfer_to_npu 会把整数 device_id 变成字符串，这里会抛出 AttributeError。请传入 torch.device。",
  );
  const torch = given.isUnpacked || context.entry ? undefined : localNameOf(module, "torch", node);
  const quote = quoteAt(module, node);
  const edits = [insert(node.start, `${torch}.device(${quote}npu${quote}, `), insert(node.end, ")")];
  const fix: Fix = { title: say("Pass a torch.device", "传入 torch.device"), safe: true, changes: () => edits };
  return [{ start: node.start, end: node.end, message, fixes: torch ? [fix] : [], contexts: [context] }];
}

/** It explains the findings on the CUDA code that follows, and is no fault in a file that has none. */
function ignoredVariable(file: AnalyzedFile): Problem[] {
  const { release, flow } = file;
  if (!release?.lacks.has(transferVariable) || flow.process.transfer) return [];
  const message = say(
    `torch_npu ${release.name} does not read ${transferVariable}. Import transfer_to_npu.`,
    `torch_npu ${release.name} 不读取 ${transferVariable}。请导入 transfer_to_npu。`,
  );
  return settingsOfVariable(file, transferVariable)
    .filter(({ value }) => (literalText(value) ?? "1") === "1")
    .map(({ key: { start, end } }) => ({ start, end, message, severity: "info" }));
}

function isTrueByTransfer({ value: { actual, probes, asksForNpu }, context }: Condition): boolean {
  const isLive = context.transfer && context.reach === "live";
  return isLive && actual === true && !asksForNpu && probes.some(({ about }) => about === "host");
}

function hiddenBranches({ flow }: AnalyzedFile): Problem[] {
  const message = say(
    "transfer_to_npu makes this CUDA probe true, so the NPU branch after it never runs. Test for the NPU first.",
    "transfer_to_npu 使此 CUDA 检测为真，其后的 NPU 分支永远不会执行。请先检测 NPU。",
  );
  const hiders = flow.where("conditions", isTrueByTransfer);
  const hidden = hiders.length > 0 ? flow.conditions.filter(({ value }) => value.asksForNpu) : [];
  return hiders
    .filter(({ ifFalse }) => hidden.some(({ node }) => ifFalse.some((side) => contains(side, node))))
    .map(({ node }) => ({ start: node.start, end: node.end, message }));
}

export const transferGap: Rule = {
  name: "transfer-gap",
  severity: "warning",
  summary: say("CUDA code that is still wrong with transfer_to_npu.", "即使有 transfer_to_npu 仍然出错的 CUDA 写法。"),
  isAboutCuda: true,
  alsoSilencedBy: "cuda-without-transfer",
  check(file): Problem[] {
    const references = file.flow.where("references", mayBeAbsent);
    return [
      ...unredirectedUses(file),
      ...references.flatMap((mention) => absentFeature(file, mention)),
      ...[...cudaVariables].flatMap(([name, twins]) => cudaVariable(file, name, twins)),
      ...ignoredVariable(file),
      ...file.flow.where("calls", givesIntegerDeviceId).flatMap((call) => integerDeviceId(file, call)),
      ...autocastChecks(file),
      ...overreach(file),
      ...hiddenBranches(file),
    ];
  },
};
