import { elementOf } from "../analysis/domain/join";
import { placeOf, tensorOf } from "../analysis/domain/values";
import { type CallEvent, isMocked, takesNpuValue, wouldFail } from "../analysis/flow";
import { cpuOnlyArguments } from "../analysis/queries/cpu-only-arguments";
import { calleeLabel } from "../analysis/queries/device-positions";
import { legacyTensorType } from "../facts/operations";
import type { Fix } from "../fixes/fix";
import { npuPlacementOf, passCpuCopy, placedHere } from "../fixes/placements";
import type { Module } from "../syntax/ast";
import type { Change } from "../syntax/changes";
import { dropMethodCall } from "../syntax/edits";
import { lastName } from "../syntax/walk";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

function tableProblems(module: Module, call: CallEvent): Problem[] {
  const found = cpuOnlyArguments(call);
  if (!found || !wouldFail(call.context, found.parameter.error) || isMocked(call.context, call.path ?? "")) return [];
  const { error, why, takesCopy, position } = found.parameter;
  const label = calleeLabel(call);
  return found.given.flatMap((argument) => {
    const direct = npuPlacementOf(argument);
    const listed =
      position === "all" && argument.value.kind === "sequence" ? tensorOf(elementOf(argument.value)) : undefined;
    const at = direct ?? (listed?.rank && listed.at?.place === "npu" ? listed.at : undefined);
    if (!at) return [];
    const { start, end } = position === "self" ? call.node : argument.node;
    const advice = takesCopy
      ? say("Call .cpu() first.", "请先调用 .cpu()。")
      : say("Use a CPU tensor.", "请改用 CPU 张量。");
    const message = say(
      `${label} raises ${error} on a value on the NPU: ${why.en}. ${advice.en}`,
      `${label} 遇到 NPU 上的值会抛出 ${error}：${why.zh}。${advice.zh}`,
    );
    // A pinned copy is a CPU tensor, which the code after it may not expect.
    const safe = call.method !== "pin_memory";
    // What goes to NumPy is the data under test, so it must still pass through the NPU.
    const isData = position === "all" || call.method === "numpy";
    const undone =
      !isData &&
      argument.node === at.by &&
      at.by.kind === "call" &&
      /^(npu|cuda)$/.test(lastName(at.by) ?? "") &&
      dropMethodCall(module, at.by);
    const stay: Fix[] = undone
      ? [{ title: say("Keep it on the CPU", "让它留在 CPU 上"), safe, changes: () => [undone] }]
      : [];
    const fixes = undone ? stay : direct && takesCopy ? passCpuCopy(argument, safe) : [];
    return [{ start, end, message, related: placedHere(at, { start, end }), fixes, isGuess: at.isGuess }];
  });
}

/** A CPU tensor cannot be laid over NPU memory. */
function storageProblems(call: CallEvent): Problem[] {
  const [source] = call.args;
  const at = npuPlacementOf(source);
  if (!source || !at) return [];
  const legacy = legacyTensorType.exec(call.path ?? "");
  const isCpuTensor = (legacy && !legacy[1]) || (call.method === "set_" && placeOf(call.receiver?.value) === "cpu");
  const error = tensorOf(source.value)?.type.endsWith("storage") || call.method ? "RuntimeError" : "TypeError";
  if (!isCpuTensor || !wouldFail(call.context, error)) return [];
  const { start, end } = source.node;
  const message = say(
    `${calleeLabel(call)} makes a CPU tensor, and raises ${error} on NPU memory. Use a CPU copy, or an NPU tensor.`,
    `${calleeLabel(call)} 得到的是 CPU 张量，遇到 NPU 内存会抛出 ${error}。请使用 CPU 副本或 NPU 张量。`,
  );
  return [{ start, end, message, related: placedHere(at, source.node), fixes: passCpuCopy(source, false) }];
}

/** A call that gets several such values has one fault, and one fix for them all. */
function atTheCall({ node: { start, end } }: CallEvent, problems: readonly Problem[]): readonly Problem[] {
  const [first, second] = problems;
  if (!first || !second) return problems;
  const fixes = problems.flatMap((each) => each.fixes?.[0] ?? []);
  const [fix] = fixes.length === problems.length ? fixes : [];
  const changes = (): Change[] => fixes.flatMap((each) => each.changes());
  const related = problems.flatMap((each) => each.related ?? []);
  return [
    { ...first, start, end, related, fixes: fix ? [{ ...fix, safe: fixes.every(({ safe }) => safe), changes }] : [] },
  ];
}

export const cpuOnlyArgument: Rule = {
  name: "cpu-only-argument",
  severity: "error",
  summary: say("A value on the NPU goes where only the CPU will do.", "把 NPU 上的值传给了只接受 CPU 值的接口。"),
  check: ({ module, flow }): Problem[] =>
    flow.where("calls", takesNpuValue).flatMap((call) =>
      atTheCall(call, [...tableProblems(module, call), ...storageProblems(call)]).map((problem) => ({
        ...problem,
        contexts: [call.context],
      })),
    ),
};
