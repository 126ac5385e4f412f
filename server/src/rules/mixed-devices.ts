import { holdsNpuValue, type Placement, type Tensor, tensorOf } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import {
  type Argument,
  type ExecutionContext,
  type LayerCall,
  type Operation,
  takesNpuValue,
  wouldFail,
} from "../analysis/flow";
import { itemsOf, type Meeting, meetingsIn } from "../analysis/queries/operands";
import { isAscend950 } from "../facts/releases";
import type { Fix } from "../fixes/fix";
import { passCpuCopy, placedHere } from "../fixes/placements";
import type { Node } from "../syntax/ast";
import { appendCall, textOf } from "../syntax/edits";
import { enclosing, lastName } from "../syntax/walk";
import { type Localized, say, sentences } from "../text/localized";
import type { Problem, Rule } from "./rule";

interface Placed {
  readonly argument: Argument;
  readonly tensor: Tensor;
  readonly at: Placement;
}

function placed(argument: Argument): Placed[] {
  const tensor = tensorOf(argument.value);
  const isPlain = tensor?.type === "tensor" || tensor?.type === "any" || tensor?.type === "packed";
  return isPlain && tensor.at ? [{ argument, tensor, at: tensor.at }] : [];
}

function moveToNpu({ module }: AnalyzedFile, argument: Argument): Fix[] {
  const { node } = argument;
  const isTarget = node.parent?.kind === "assignment" && node.parent.targets.includes(node);
  if (argument.isUnpacked || isTarget) return [];
  const source = textOf(module, node);
  const title =
    source.length <= 30 && !/[\r\n]/.test(source)
      ? say(`Move ${source} to the NPU`, `把 ${source} 移到 NPU`)
      : say("Move the CPU value to the NPU", "把 CPU 上的值移到 NPU");
  return [{ title, safe: false, changes: () => appendCall(node, "npu()") }];
}

function problemAt(
  { start, end }: Node,
  message: Localized,
  placements: readonly Placement[],
  fixes: readonly Fix[],
): Problem[] {
  const related = placements.flatMap((at) => placedHere(at, { start, end }));
  return [{ start, end, message, related, fixes, isGuess: placements.some((at) => at.isGuess) }];
}

function meetingProblems(
  file: AnalyzedFile,
  { node, kind, operands, takesScalars, isInPlace, crossesOn950, context }: Meeting,
): Problem[] {
  const known = operands.flatMap(placed).filter(({ tensor }) => tensor.type !== "packed");
  const npu = known.find(({ at }) => at.place === "npu");
  const isScalarOrUnsure = ({ tensor, argument }: Placed): boolean =>
    takesScalars && !tensor.rank && !(isInPlace && argument === operands[0]);
  const cpu = known.find((each) => each.at.place === "cpu" && !isScalarOrUnsure(each));
  const error = kind === "comparison" ? "AssertionError" : kind === "launch" ? "ValueError" : "RuntimeError";
  if (!npu || !cpu || !wouldFail(context, error)) return [];
  const placements = [npu.at, cpu.at];
  if (kind === "launch") {
    // Pinned memory can be mapped for the device, and Triton's interpreter runs on the CPU.
    const maker = enclosing(cpu.at.by, "function") ?? enclosing(cpu.at.by, "module") ?? file.module;
    if (textOf(file.module, maker).includes("pin_memory") || file.module.text.includes("TRITON_INTERPRET")) return [];
    const message = say(
      "A Triton kernel on the NPU cannot read a CPU tensor, so this launch raises. Move the tensor to the NPU.",
      "NPU 上的 Triton 内核无法访问 CPU 张量，此次启动会报错。请把该张量移到 NPU。",
    );
    // The kernel would write into the copy.
    return problemAt(node, message, placements, []);
  }
  if (kind === "index") {
    // CPU indices suit any tensor, and an index with no dimensions is read as a number.
    if (npu.argument === operands[0] || !npu.tensor.rank) return [];
    const message = say(
      "Indexing a CPU tensor with an NPU tensor raises RuntimeError. Put the index on the CPU.",
      "用 NPU 张量索引 CPU 张量会抛出 RuntimeError。请把索引放到 CPU 上。",
    );
    return problemAt(node, message, placements, passCpuCopy(npu.argument, false));
  }
  if (kind === "comparison") {
    const message = say(
      "assert_close also compares devices, so an NPU tensor and a CPU one never match. Compare CPU copies.",
      "assert_close 还会比较设备，NPU 张量与 CPU 张量永远不相等。请比较 CPU 副本。",
    );
    return problemAt(node, message, placements, passCpuCopy(npu.argument, false));
  }
  const message = say(
    "One operand is on the NPU and another on the CPU, so this raises RuntimeError. Put them on one device.",
    "一个操作数在 NPU 上，另一个在 CPU 上，这里会抛出 RuntimeError。请把它们放到同一设备上。",
  );
  const isReceiver = isInPlace && cpu.argument === operands[0];
  const worksOn950 = crossesOn950 && !isReceiver;
  if (worksOn950 && isAscend950(file.hardware)) return [];
  const exception = say(
    'It works only on Ascend 950 with CANN 9.1 or later: for that, set hardware = "950DT".',
    '只有 Ascend 950 配合 CANN 9.1 及以上版本才支持这种写法：此时请设置 hardware = "950DT"。',
  );
  return problemAt(node, worksOn950 && !file.hardware ? sentences(message, exception) : message, placements, [
    ...(isReceiver ? [] : moveToNpu(file, cpu.argument)),
    ...(isInPlace && !isReceiver ? [] : passCpuCopy(npu.argument, false)),
  ]);
}

function layerProblems(file: AnalyzedFile, { node, weights, input, context }: LayerCall): Problem[] {
  const opposite = weights.place === "cpu" ? "npu" : weights.place === "npu" ? "cpu" : undefined;
  const stray = itemsOf(input)
    .flatMap(placed)
    .find(({ at }) => at.place === opposite);
  if (!stray || !wouldFail(context, "RuntimeError")) return [];
  // Inside a module's own forward, the fault is its caller's.
  const call = context.moduleCall ?? node;
  const placements = [weights, stray.at];
  if (weights.place === "npu") {
    const message = say(
      "The module is on the NPU and its input on the CPU, so this raises RuntimeError. Move the input.",
      "模块在 NPU 上而输入在 CPU 上，这里会抛出 RuntimeError。请移动输入。",
    );
    return problemAt(call, message, placements, call === node ? moveToNpu(file, stray.argument) : []);
  }
  const message = say(
    "The module is on the CPU and its input on the NPU, so this raises RuntimeError. Move the module.",
    "模块在 CPU 上而输入在 NPU 上，这里会抛出 RuntimeError。请移动模块。",
  );
  const { by } = weights;
  const made =
    call === node &&
    by.kind === "call" &&
    by.parent?.kind === "assignment" &&
    lastName(by) !== "to" &&
    lastName(by) !== "cpu"
      ? by
      : call.callee;
  const title = say("Move the module to the NPU", "把模块移到 NPU");
  return problemAt(call, message, placements, [{ title, safe: false, changes: () => appendCall(made, "npu()") }]);
}

function hasNpuOperand({ left, right }: Operation): boolean {
  return holdsNpuValue(left.value) || holdsNpuValue(right.value);
}

function involvesNpu({ weights, input }: LayerCall): boolean {
  return weights.place === "npu" || holdsNpuValue(input.value);
}

export const mixedDevices: Rule = {
  name: "mixed-devices",
  severity: "error",
  summary: say("One operation gets values on the NPU and on the CPU.", "同一个运算同时用到了 NPU 和 CPU 上的值。"),
  check(file): Problem[] {
    const { flow } = file;
    const calls = flow.where("calls", takesNpuValue);
    const operations = flow.where("operations", hasNpuOperand);
    const at = (problems: Problem[], context: ExecutionContext): Problem[] =>
      problems.map((problem) => ({ ...problem, contexts: [context] }));
    return [
      ...meetingsIn({ calls, operations }).flatMap((meeting) => at(meetingProblems(file, meeting), meeting.context)),
      ...flow.where("layerCalls", involvesNpu).flatMap((call) => at(layerProblems(file, call), call.context)),
    ];
  },
};
