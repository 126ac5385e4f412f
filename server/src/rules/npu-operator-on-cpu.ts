import { contentsOf, type Placement, type Value } from "../analysis/domain/values";
import { allArguments, argumentAt, type CallEvent, isMocked, wouldFail } from "../analysis/flow";
import { npuOperatorAt } from "../facts/operators";
import type { Fix } from "../fixes/fix";
import { placedHere } from "../fixes/placements";
import type { Module } from "../syntax/ast";
import { appendCall } from "../syntax/edits";
import { lastPart } from "../text/dotted";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

function cpuPlacementsIn(value: Value): Placement[] {
  return contentsOf(value).flatMap((each) => (each.kind === "tensor" && each.at?.place === "cpu" ? each.at : []));
}

function isCpuOrConstant(value: Value): boolean {
  return value.kind === "tensor" ? value.at?.place === "cpu" : value.kind === "scalar" || value.kind === "text";
}

/** One tensor on the NPU takes the call to the NPU's kernel, so nothing that may be one can be unknown. */
function hasOnlyCpuTensors(call: CallEvent): boolean {
  const { path = "", context } = call;
  const operator = path.startsWith("torch") && npuOperatorAt(path);
  if (!operator || !call.isWhole || call.wasFollowed || isMocked(context, path)) return false;
  const given = allArguments(call);
  const tensors = operator.tensors?.split(" ").flatMap((name, index) => (name && argumentAt(call, index, name)) || []);
  return (
    (tensors ?? given).some(({ value }) => cpuPlacementsIn(value).length > 0) &&
    (tensors ?? given).every(({ value }) => contentsOf(value).every(isCpuOrConstant)) &&
    given.every(({ value }) => contentsOf(value).every((each) => each.kind !== "tensor" || isCpuOrConstant(each))) &&
    wouldFail(context, "RuntimeError", "NotImplementedError")
  );
}

/** The file registers a kernel of its own for the operator. */
function mayGetCpuKernel({ text }: Module, { path = "" }: CallEvent): boolean {
  return text.includes(`npu::${lastPart(path)}`) && /["']cpu["']/i.test(text);
}

function moveFix(call: CallEvent): Fix[] {
  const onCpu = allArguments(call).filter(({ value }) => cpuPlacementsIn(value).length > 0);
  // An operator that works in place would change only the copy.
  if (call.path?.endsWith("_") || onCpu.some(({ value, isUnpacked }) => isUnpacked || value.kind !== "tensor"))
    return [];
  const title = say("Move the tensors to the NPU", "把张量移到 NPU");
  return [{ title, safe: false, changes: () => onCpu.flatMap(({ node }) => appendCall(node, "npu()")) }];
}

export const npuOperatorOnCpu: Rule = {
  name: "npu-operator-on-cpu",
  severity: "error",
  summary: say("One of torch_npu's operators gets only CPU tensors.", "torch_npu 的算子只收到了 CPU 张量。"),
  check: ({ module, flow }): Problem[] =>
    flow
      .where("calls", hasOnlyCpuTensors)
      .filter((call) => !mayGetCpuKernel(module, call))
      .map((call) => {
        const { start, end } = call.node.callee;
        const message = say(
          `${call.path} has no CPU kernel, and all of its tensors are on the CPU, so this raises. Move them to the NPU.`,
          `${call.path} 没有 CPU 实现，而它的张量全在 CPU 上，这里会报错。请把它们移到 NPU。`,
        );
        const related = allArguments(call)
          .flatMap(({ value }) => cpuPlacementsIn(value))
          .flatMap((at) => placedHere(at, call.node));
        return { start, end, message, related, fixes: moveFix(call), contexts: [call.context] };
      }),
};
