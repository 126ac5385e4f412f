import generated from "./generated/cuda.json";

export const transferModule = "torch_npu.contrib.transfer_to_npu";
export const transferVariable = "TORCH_TRANSFER_TO_NPU";

/** Modules that import transfer_to_npu at their top: those of Ascend's MindSpeed, DeepSpeed and Megatron-LM. */
export const knownAdaptors: readonly string[] = ["mindspeed.megatron_adaptor", "deepspeed_npu", "megatron_npu"];

export const [cudaCards, npuCards] = ["CUDA_VISIBLE_DEVICES", "ASCEND_RT_VISIBLE_DEVICES"];

/** Variables that only CUDA reads, each with those that the NPU reads in its place. For the allocator: NPUAllocatorConfig.cpp. */
export const cudaVariables: ReadonlyMap<string, readonly [string, ...string[]]> = new Map([
  [cudaCards, [npuCards]],
  ["PYTORCH_CUDA_ALLOC_CONF", ["PYTORCH_NPU_ALLOC_CONF", "PYTORCH_ALLOC_CONF"]],
]);

export function isReplacedByTransfer(path: string): boolean {
  return Object.hasOwn(generated.transfer.replaced, path);
}

const wrapped: ReadonlySet<string> = new Set(generated.transfer.wrapped);

/** Whether transfer_to_npu binds this name anew, so that a copy taken earlier keeps its CUDA behaviour. */
export function isReboundByTransfer(path: string): boolean {
  const patchedInPlace = /\.(autocast|UntypedStorage|Kernel|device|Device\w+|\w+Parallel|PipelineStage)$/;
  return (wrapped.has(path) && !patchedInPlace.test(path)) || path === "torch.distributed.is_nccl_available";
}

// Each ran with "cuda" under the transfer_to_npu of v2.7.1, v2.12.0 and master, but for the autocast helpers (read).
const unwrapped =
  /^torch\.(asarray|empty_permuted|sparse_(csc|bsr|bsc)_tensor|nested\.nested_tensor|ops\.aten\..+|Stream|Tensor\.(new|type)|set_default_tensor_type|is_autocast_enabled|[gs]et_autocast_\w+|amp\.(autocast_mode\.)?custom_(fwd|bwd))$/;

/** Whether a CUDA device given to this call stays CUDA under transfer_to_npu. */
export function escapesTransfer(path: string): boolean {
  return unwrapped.test(path);
}

/** None on an NPU host, with or without transfer_to_npu. The capability is None unless a variable sets it. */
export const noneOnNpu: ReadonlySet<string> = new Set([
  "torch.version.cuda",
  "torch.backends.cudnn.version",
  "torch.cuda.get_device_capability",
]);

export const capabilityVariable = "TORCH_NPU_DEVICE_CAPABILITY";

/** False on an NPU host, with or without transfer_to_npu. */
export const falseOnNpu: ReadonlySet<string> = new Set([
  "torch.backends.cudnn.is_available",
  "torch.backends.cuda.is_built",
]);

/** transfer_to_npu makes these return their argument; torch_npu/contrib/transfer_to_npu.py. */
export const disabledByTransfer: ReadonlySet<string> = new Set(["torch.jit.script", "torch.jit.script_method"]);
/** It turns `script` back on, and not `script_method`. */
export const scriptingSwitchName = "use_jit_script";
export const scriptingSwitch = `torch_npu.utils._dynamo.${scriptingSwitchName}`;
