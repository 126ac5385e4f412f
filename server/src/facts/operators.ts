import generated from "./generated/operators.json";

// scripts/facts/operators.ts writes the table, from PyTorch's OpInfo samples and from op-plugin's schemas.

/** One tensor, a list of them, a tuple of that many, or by its arguments a tensor or a tuple. */
export type Result = "tensor" | "list" | "varies" | number;

/** The least number of dimensions of a result, in terms of the arguments. */
export type RankRule = "more" | "same" | "broadcast" | "one" | "sizes" | "other" | "product" | "dim";

/** One of PyTorch's. Its results are on its input's device. */
export interface Operator {
  readonly result?: Result;
  readonly rank?: RankRule;
  /** Its tensors must share a device. With `broadcast`, a CPU tensor that has no dimensions may join any. */
  readonly devices?: "same" | "broadcast";
  /** The NPU has a kernel of its own that writes into `out=`. */
  readonly out?: boolean;
}

/** One of torch_npu's own, which have no CPU kernel. */
export interface NpuOperator {
  readonly result?: Result;
  /**
   * The parameters of each overload in each release, newest first, parted by spaces. `name=` has a default, `name!` must be a tensor, and those
   * after `*` are given by keyword.
   */
  readonly signatures: readonly string[];
  /** The places in a tuple that hold no tensor. */
  readonly others?: readonly number[];
  /**
   * Its parameters in order, parted by spaces, with only those named whose devices it compares. Absent where it
   * compares none, as when its kernel takes a CPU tensor on purpose.
   */
  readonly tensors?: string;
}

function entryOf<T>(table: object, name: string | undefined): T | undefined {
  return name !== undefined && Object.hasOwn(table, name) ? (table as Record<string, T>)[name] : undefined;
}

/** By the path that a call has: `torch.add`, `torch.Tensor.add`, `torch.linalg.norm` or `torch.ops.aten.add.Tensor`. */
export function operatorAt(path: string): Operator | undefined {
  if (!path.startsWith("torch.")) return undefined;
  const name = path.slice("torch.".length);
  const plain = /^(?:Tensor|ops\.aten|_C\._nn|_VF|nn\.functional)\.(\w+)/.exec(name)?.[1];
  return (
    entryOf(generated.torch, name) ??
    entryOf(generated.torch, plain) ??
    entryOf(generated.torch, `nn.functional.${plain}`)
  );
}

/** `torch_npu.npu_swiglu` or `torch.ops.npu.npu_swiglu`. */
export function npuOperatorAt(path: string): NpuOperator | undefined {
  return entryOf(generated.npu, /^(?:torch_npu|torch\.ops\.npu)\.(\w+)(?:\.default)?$/.exec(path)?.[1]);
}
