import { isKnownCudaName } from "../../../facts/cuda-names";
import { cudaQuestion, gpuModelQuestion, npuQuestion, npuQuestionOfLibrary, otherQuestion } from "../../../facts/hosts";
import { architectureFlags } from "../../../facts/idioms";
import { packedSequence, rnn } from "../../../facts/operations";
import {
  commonCuda,
  cudaSwitches,
  falseOnNpuHost,
  internal,
  otherDeviceOnly,
  trueOnNpuHost,
} from "../../../facts/test-framework";
import { isReboundByTransfer } from "../../../facts/transfer";
import type { Node } from "../../../syntax/ast";
import { callOf } from "../../../syntax/walk";
import { aboutNpu, flag, gpuModel, probed } from "../../domain/flags";
import { none, type Origin, type Reference, reference, text, type Value } from "../../domain/values";
import { type Invocation, isMocked } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { letsTestsRun } from "../../process/patches";
import { givingUp, isSkipCall } from "./guards";

/** A flag is copied when it is imported, whatever happens to its module later. */
export function originOf({ process, context }: Interpreter, path: string): Omit<Origin, "importer" | "alias"> {
  const isRebound = isReboundByTransfer(path) || /^torch\.cuda\.|^torch\.jit\.script/.test(path);
  const kind = cudaSwitches.get(path)?.kind;
  const wasOpen = kind && kind !== "decorator-call" ? letsTestsRun(process.patches, path) : undefined;
  return { predatesTransfer: !context.transfer && isRebound, wasOpen };
}

const rnnNames = /^(PackedSequence|(un)?pa(ck|d)_\w*sequence)$/;

/** Whether a star import of one of torch's modules brings a name that matters here. */
export function exportsName(module: string, name: string): boolean {
  const path = `${module}.${name}`;
  if (module === commonCuda && falseOnNpuHost.test(name)) return true;
  return module === rnn
    ? rnnNames.test(name)
    : cudaSwitches.has(path) || (module === "torch.cuda" && isKnownCudaName(path));
}

/** It is part of the condition of a skip, and not of one that picks a tolerance or a size. */
function decidesSkip({ parent }: Node): boolean {
  if (parent?.kind === "unary" || parent?.kind === "logical" || parent?.kind === "keyword") return decidesSkip(parent);
  if (parent?.kind === "arm") return givingUp(parent.body) === "skips";
  return parent !== undefined && isSkipCall(parent);
}

/** What an imported name is on an NPU host, where that is more than its path. */
export function referenceValue(interpreter: Interpreter, imported: Reference): Value {
  const { path, node } = imported;
  if (path === "torch.nn.modules.rnn.PackedSequence") return reference(packedSequence, node, imported.base, imported);
  if (path === "typing.TYPE_CHECKING") return flag(false);
  if (path === "torch.version.cuda" || path === "torch.version.hip") return none;
  if (path.endsWith("_AVAILABLE") && npuQuestionOfLibrary.test(path)) return aboutNpu(flag(true));
  if (!node || !path.startsWith(internal) || isMocked(interpreter.context, path)) return imported;
  const name = path.slice(path.lastIndexOf(".") + 1);
  const cudaSwitch = cudaSwitches.get(path);
  // With `allow_cpu`, a host that has no card runs the test.
  if (cudaSwitch?.keepsArguments && callOf(node)?.keywords.length) return imported;
  if (cudaSwitch) {
    const isOpen = imported.wasOpen ?? letsTestsRun(interpreter.process.patches, path);
    const ifNpuProbed = cudaSwitch.kind === "count" ? undefined : true;
    const runs = probed(
      isOpen && ifNpuProbed,
      ifNpuProbed,
      isOpen ? [] : [{ node, about: "host", reference: imported }],
    );
    return cudaSwitch.kind.startsWith("decorator")
      ? { kind: "skip", runs }
      : { ...runs, isBare: cudaSwitch.kind === "flag" };
  }
  if (architectureFlags.has(path) && decidesSkip(node))
    return probed(false, true, [{ node, about: "host", reference: imported }]);
  if (trueOnNpuHost.test(name)) return aboutNpu(flag(true));
  if (falseOnNpuHost.test(name)) return flag(false);
  if (name === "TEST_PRIVATEUSE1_DEVICE_TYPE") return text("npu");
  return otherDeviceOnly.test(name) ? { kind: "skip", runs: flag(false) } : imported;
}

/** The answer of a call that asks what the host has. */
function hostAnswer(_: Interpreter, { callee, node, path = "", context }: Invocation): Value | undefined {
  const isCount = path.endsWith("device_count");
  if (npuQuestion.test(path) || npuQuestionOfLibrary.test(path)) return aboutNpu(probed(true, true, [], isCount));
  if (gpuModelQuestion.test(path)) return gpuModel;
  if (otherQuestion.test(path)) return isCount ? { kind: "scalar", value: 0 } : flag(false);
  if (callee.kind === "reference" && cudaQuestion.test(path)) {
    const actual = context.transfer && !callee.predatesTransfer && !path.endsWith("is_built");
    const answer = probed(actual, true, [{ node: node.callee, about: "host", reference: callee }], isCount);
    return { ...answer, isBare: path === "torch.cuda.is_available" };
  }
  if (path === "torch.cuda.is_tf32_supported" && !context.transfer) return flag(false);
  if (path === "torch.accelerator.current_accelerator") return { kind: "device", name: text("npu") };
  return path === "torch._C._get_privateuse1_backend_name" ? text("npu") : undefined;
}

export const hostAnswers: CallModel = {
  callees: /(available|device_count|is_built|is_tf32_supported|current_accelerator|backend_name)$|^torch\.cuda\.get_/,
  result: hostAnswer,
};
