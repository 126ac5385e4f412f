import { type Localized, say } from "../text/localized";

/** A parameter that takes CPU tensors alone. Each ran on PyTorch 2.12.1 with a stand-in device. */
export interface CpuOnlyParameter {
  readonly callee: RegExp;
  /** `self` is a method's receiver, and `all` every positional argument. */
  readonly position: number | "self" | "all";
  readonly keyword?: string;
  /** A keyword that lifts the limit. */
  readonly unless?: string;
  readonly error: "RuntimeError" | "TypeError";
  readonly why: Localized;
  /** Whether a CPU copy serves as well. Not where the call changes or shares its argument. */
  readonly takesCopy: boolean;
}

const noNumpy = say("NumPy cannot read NPU memory", "NumPy 无法读取 NPU 内存");
const indices = say("its indices must be on the CPU", "其索引必须在 CPU 上");
const cpuFunction = say("it is implemented for CPU tensors alone", "它只支持 CPU 张量");

/** NumPy functions that turn their arguments into arrays. Others, such as `np.shape`, may call the tensor's own method. */
const converting =
  /^numpy\.(a?s?array|ascontiguousarray|allclose|isclose|array_equal|array_equiv|abs|exp|log|sqrt|sin|cos|tanh|add|subtract|multiply|divide|maximum|minimum|matmul|dot|isnan|isinf|isfinite|concatenate|stack|linalg\.norm|testing\.assert_(allclose|array_\w+))$/;

export const cpuOnlyParameters: readonly CpuOnlyParameter[] = [
  {
    callee: /^torch\.nn\.utils\.rnn\.pack_padded_sequence$/,
    position: 1,
    keyword: "lengths",
    error: "RuntimeError",
    why: say("its lengths must be on the CPU", "其 lengths 必须在 CPU 上"),
    takesCopy: true,
  },
  {
    callee: /^torch\.tensor_split$/,
    position: 1,
    keyword: "tensor_indices_or_sections",
    error: "RuntimeError",
    why: indices,
    takesCopy: true,
  },
  {
    callee: /^torch\.Tensor\.tensor_split$/,
    position: 0,
    keyword: "tensor_indices_or_sections",
    error: "RuntimeError",
    why: indices,
    takesCopy: true,
  },
  {
    callee: /^torch\.((random\.)?set_rng_state|Generator\.set_state)$/,
    position: 0,
    keyword: "new_state",
    error: "TypeError",
    why: say("an RNG state must be a CPU ByteTensor", "随机数状态必须是 CPU 上的 ByteTensor"),
    takesCopy: true,
  },
  {
    callee: /^torch\.Tensor\.numpy$/,
    position: "self",
    unless: "force",
    error: "TypeError",
    why: noNumpy,
    takesCopy: true,
  },
  { callee: converting, position: "all", error: "TypeError", why: noNumpy, takesCopy: true },
  {
    callee: /^torch\.(Tensor|nn\.utils\.rnn\.PackedSequence)\.pin_memory$/,
    position: "self",
    error: "RuntimeError",
    why: say("only CPU memory can be pinned", "只有 CPU 内存可以锁页"),
    takesCopy: true,
  },
  {
    callee: /^torch\.Tensor\.(apply_|map_|map2_)$/,
    position: "self",
    error: "TypeError",
    why: cpuFunction,
    takesCopy: false,
  },
];
