import { contentsOf, pathOf, tensorOf } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import { type Argument, allArguments, argumentAt, type CallEvent } from "../analysis/flow";
import { cpuOnlyArguments } from "../analysis/queries/cpu-only-arguments";
import { type CpuTest, makesTensor } from "../analysis/queries/cpu-tests";
import { calleeLabel } from "../analysis/queries/device-positions";
import { factories, legacyTensorType, packedSequence, rnn } from "../facts/operations";
import type { Node } from "../syntax/ast";
import { addKeyword, appendCall, quoteAt, textOf } from "../syntax/edits";
import { callOf, lastName } from "../syntax/walk";
import { contains, type Edit } from "../text/edits";
import { type Localized, say } from "../text/localized";

export type TensorMove = { readonly edits: Edit[] } | { readonly refusal: Localized };

export const tensorMoveTitle = say("Move this test's tensors to the NPU", "把此测试的张量移到 NPU");

/** Lengths, batch sizes and the like. They stay on the CPU. */
function metadataOf(call: CallEvent): readonly Argument[] {
  const parameter =
    call.path === packedSequence ? "batch_sizes" : call.path === `${rnn}.unpad_sequence` ? "lengths" : undefined;
  const argument = parameter
    ? argumentAt(call, 1, parameter)
    : call.method === "_replace"
      ? call.keywords.get("batch_sizes")
      : undefined;
  return argument ? [argument] : (cpuOnlyArguments(call)?.given ?? []);
}

function originsOf({ value }: Argument): Node[] {
  return contentsOf(value).flatMap((each) => (each.kind === "tensor" && each.at ? [each.at.by] : []));
}

function assignedName({ parent }: Node): string | undefined {
  return parent?.kind === "assignment" && parent.targets[0] ? lastName(parent.targets[0]) : undefined;
}

/** The calls whose tensors must stay: metadata, and all that is computed together with it. */
export function staying({ calls, meetings }: Pick<CpuTest, "calls" | "meetings">): Set<Node> {
  const metadata = calls.flatMap(metadataOf);
  const names = new Set(metadata.flatMap(({ node }) => (node.kind === "name" ? [node.id] : [])));
  const isNamedSo = (node: Node): boolean =>
    names.has(assignedName(node) ?? "") || /(^|_)(lengths|lens|batch_sizes)$/.test(assignedName(node) ?? "");
  const stay = new Set<Node>([
    ...metadata.flatMap((argument) => [argument.node, ...originsOf(argument)]),
    ...calls.map(({ node }) => node).filter(isNamedSo),
  ]);
  // A PackedSequence's own batch_sizes and lengths are on the CPU whatever moves, and so is what they are checked against.
  const made = new Set<Node>(calls.filter(makesTensor).map(({ node }) => node));
  const comparisons = calls.filter(({ method }) => method?.startsWith("assert")).map(({ args }) => args.slice(0, 2));
  for (const origins of [
    ...comparisons,
    ...meetings.flatMap(({ kind, operands }) => (kind === "index" ? [] : [operands])),
  ].map((each) => each.flatMap(originsOf))) {
    if (origins.some((node) => !made.has(node))) for (const node of origins) stay.add(node);
  }
  const groups = meetings.filter(({ kind }) => kind !== "index").map(({ operands }) => operands.flatMap(originsOf));
  // An index may stay while its tensor moves, but not the other way round.
  const indexings = meetings.filter(({ kind }) => kind === "index").map(({ operands }) => operands.map(originsOf));
  for (let size = 0; size !== stay.size; ) {
    size = stay.size;
    for (const group of groups) if (group.some((node) => stay.has(node))) for (const node of group) stay.add(node);
    for (const [tensor, index] of indexings)
      if (tensor?.some((node) => stay.has(node))) for (const node of index ?? []) stay.add(node);
  }
  return stay;
}

const makesNoTensor =
  /^torch\.(manual_seed|no_grad|enable_grad|set_grad_enabled|inference_mode|Size|[fi]info|get_default_dtype|testing\.|optim\.)/;

/** It shows where a tensor is, shares CPU memory, or may make a CPU tensor that we cannot move. */
function isBoundToCpu(call: CallEvent): boolean {
  const { path = "", result } = call;
  const takesTensor = [...allArguments(call), ...(call.receiver ? [call.receiver] : [])].some(({ value }) =>
    contentsOf(value).some((each) => each.kind === "tensor" || each.kind === "unknown"),
  );
  if (
    path.startsWith("numpy.") ||
    call.keywords.has("out") ||
    /^(numpy|get_device|DataLoader|load)$/.test(lastName(call.node) ?? "")
  )
    return true;
  if (/^builtins\.(repr|str|format)$/.test(path)) return allArguments(call).some(({ value }) => tensorOf(value));
  const isFollowed = result.kind === "tensor" || (result.kind === "instance" && result.isModule);
  return (
    call.callee.kind === "reference" &&
    path.startsWith("torch.") &&
    !isFollowed &&
    !makesNoTensor.test(path) &&
    (!takesTensor || result.kind === "instance")
  );
}

function obstacleIn({ module }: AnalyzedFile, { test, calls, mentions, opaqueCall }: CpuTest): Localized | undefined {
  if (opaqueCall) {
    const label = calleeLabel(opaqueCall);
    return say(`it calls ${label}, whose devices are unknown`, `它调用了 ${label}，无法确定其中的设备`);
  }
  if (/\bis_cpu\b|\.device\b|["']cpu["']|\.cpu\(|\.type\(/.test(textOf(module, test.node))) {
    return say("it names devices or tensor types itself", "它自己指定了设备或张量类型");
  }
  const isFloat64 = (call: CallEvent): boolean =>
    /^(double|DoubleTensor|grad(grad)?check)$/.test(lastName(call.node) ?? "") ||
    allArguments(call).some(({ value }) => /^torch\.(float64|double)$/.test(pathOf(value) ?? ""));
  if (calls.some(isFloat64))
    return say("it needs float64, which the NPU computes in float32", "它需要 float64，而 NPU 会按 float32 计算");
  const bound = calls.find(isBoundToCpu);
  if (bound) {
    const label = bound.keywords.has("out") ? "out=" : calleeLabel(bound);
    return say(`${label} ties it to the CPU`, `${label} 使它依赖 CPU`);
  }
  const named = mentions.find(({ node, value }) => {
    const path = pathOf(value) ?? "";
    return node.parent?.kind === "string"
      ? value.kind === "tensor"
      : (factories.has(path) || legacyTensorType.test(path)) && !callOf(node);
  });
  if (named) {
    const label = textOf(module, named.node);
    return say(`what it does with ${label} depends on the device`, `它对 ${label} 的用法与设备有关`);
  }
  const packs = calls.some(({ path }) => /\.pack_(padded_)?sequence$/.test(path ?? ""));
  const readsPacked = mentions.some(
    ({ node, owner }) => node.kind === "attribute" && node.name === "data" && tensorOf(owner)?.type === "packed",
  );
  return packs && readsPacked
    ? say("it checks packed data, which the NPU lays out differently", "它检查了打包后的数据，而 NPU 上的布局不同")
    : undefined;
}

export function makesModule({ result, receiver, callee }: CallEvent): boolean {
  return (
    result.kind === "instance" &&
    result.isModule &&
    (callee.kind === "class" || (callee.kind === "reference" && !receiver))
  );
}

export function moveOf(
  { module }: Pick<AnalyzedFile, "module">,
  { node, path = "", keywords, isWhole }: CallEvent,
): Edit[] | undefined {
  if (!keywords.has("requires_grad") && node.keywords.every(({ name }) => name)) return appendCall(node, "npu()");
  // `.npu()` would give a tensor that is no leaf, and so gets no gradient.
  const quote = quoteAt(module, node);
  const edit = factories.has(path) && isWhole ? addKeyword(module, node, `device=${quote}npu${quote}`) : undefined;
  return edit && [edit];
}

/** Moves a CPU test's data, expected values and modules to the NPU, or says why its devices would not agree. */
export function planTensorMove(file: AnalyzedFile, cpuTest: CpuTest): TensorMove {
  const { test, calls, mentions } = cpuTest;
  const obstacle = obstacleIn(file, cpuTest);
  if (obstacle) return { refusal: obstacle };
  const stay = staying(cpuTest);
  const isModule = (call: CallEvent): boolean =>
    makesModule(call) &&
    !calls.some(
      (outer) => outer.result.kind === "instance" && outer.result.isModule && outer.node === call.node.parent,
    );
  const inModules = (call: CallEvent): boolean => isModule(call) && !contains(test.node, call.node);
  const makers = calls.filter(
    (call) => (makesTensor(call) || isModule(call)) && !stay.has(call.node) && !inModules(call),
  );
  const shared = [
    ...makers.map(({ node }) => node),
    ...mentions.flatMap(({ at, value }) =>
      at && (value.kind === "tensor" || !calls.some(({ node }) => node === at.by)) ? [at.by] : [],
    ),
  ];
  if (shared.some((node) => !contains(test.node, node) && !stay.has(node))) {
    return {
      refusal: say(
        "it uses tensors made outside it, which other tests may share",
        "它用到了在测试之外创建、可能被其他测试共用的张量",
      ),
    };
  }
  const moves = makers.map((call) => (makesTensor(call) ? moveOf(file, call) : appendCall(call.node, "npu()")));
  if (moves.length === 0)
    return { refusal: say("all of its tensors must stay on the CPU", "它的所有张量都必须留在 CPU 上") };
  if (moves.includes(undefined))
    return { refusal: say("a tensor is made with arguments that npukit cannot see", "某个张量的创建参数无法确定") };
  return { edits: moves.flatMap((edits) => edits ?? []) };
}
