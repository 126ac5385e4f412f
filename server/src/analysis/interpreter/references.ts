import { isKnownCudaName } from "../../facts/cuda-names";
import { rnn } from "../../facts/operations";
import { cudaSwitches, falseOnNpuHost, internal, otherDeviceOnly, trueOnNpuHost } from "../../facts/test-framework";
import type { Name } from "../../syntax/ast";
import { flag, probed } from "../domain/flags";
import { none, type Reference, reference, text, unknown, type Value } from "../domain/values";
import { type Invocation, isMocked } from "../flow";
import type { Interpreter } from "./interpreter";

const builtins =
  /^(len|int|float|bool|str|list|tuple|set|dict|range|zip|enumerate|sorted|reversed|print|isinstance|issubclass|hasattr|getattr|setattr|super|type|repr|min|max|sum|abs|all|any|iter|next|map|filter|round|id|hash|format|vars|dir|callable|open|frozenset|exit|globals|staticmethod|classmethod|property|__import__)$/;

const rnnNames = /^(PackedSequence|(un)?pa(ck|d)_\w*sequence)$/;

/** A name that the file never binds: a builtin, or something that a star import is known to bring. */
export function unboundName(machine: Interpreter, node: Name): Value {
  const { id } = node;
  if (builtins.test(id)) return reference(machine.paths.member("builtins", id), node);

  const module = machine.starImports.findLast((from) => {
    const path = `${from}.${id}`;
    return from === rnn
      ? rnnNames.test(id)
      : cudaSwitches.has(path) || (from === "torch.cuda" && isKnownCudaName(path));
  });
  return module ? reference(`${module}.${id}`, node) : unknown;
}

/** What an imported name is on an NPU host, where that is more than its path. */
export function referenceValue(machine: Interpreter, imported: Reference): Value {
  const { path, node } = imported;
  if (path === "typing.TYPE_CHECKING") return flag(false);
  if (path === "torch.version.cuda" || path === "torch.version.hip") return none;
  if (!node || !path.startsWith(internal) || isMocked(machine.context, path)) return imported;
  const name = path.slice(path.lastIndexOf(".") + 1);
  const cudaSwitch = cudaSwitches.get(path);
  if (cudaSwitch) {
    const isOpen = imported.wasOpen ?? machine.process.isOpen(path);
    const opened = cudaSwitch.kind === "count" ? undefined : true;
    const runs = probed(isOpen && opened, opened, isOpen ? [] : [{ node, about: "host", reference: imported }]);
    return cudaSwitch.kind.startsWith("decorator") ? { kind: "skip", runs } : runs;
  }
  if (trueOnNpuHost.test(name)) return flag(true);
  if (falseOnNpuHost.test(name)) return flag(false);
  if (name === "TEST_PRIVATEUSE1_DEVICE_TYPE") return text("npu");
  return otherDeviceOnly.test(name) ? { kind: "skip", runs: flag(false) } : imported;
}

const cudaQuestion =
  /^torch\.(cuda\.(is_available|device_count)|distributed\.is_nccl_available|backends\.cuda\.is_built)$/;
const npuQuestion =
  /^torch(_npu)?\.(npu|accelerator)\.(is_available|device_count)$|^torch\.distributed\.is_hccl_available$/;
const otherQuestion = /^torch\.(xpu|mps|mtia|hpu|backends\.(mps|cudnn))\.(is_available|device_count)$/;

/** The answer of a call that asks what the host has. */
export function hostAnswer({ callee, node, path = "", context }: Invocation): Value | undefined {
  const isCount = path.endsWith("device_count");
  if (npuQuestion.test(path)) return probed(true, true, [], isCount);
  if (otherQuestion.test(path)) return isCount ? { kind: "scalar", value: 0 } : flag(false);
  if (callee.kind === "reference" && cudaQuestion.test(path)) {
    const here = context.transfer && !callee.predatesTransfer && !path.endsWith("is_built");
    return probed(here, true, [{ node: node.callee, about: "host", reference: callee }], isCount);
  }
  if (path === "torch.cuda.is_tf32_supported" && !context.transfer) return flag(false);
  if (path === "torch.accelerator.current_accelerator") return { kind: "device", name: text("npu") };
  return path === "torch._C._get_privateuse1_backend_name" ? text("npu") : undefined;
}
