import { commonCuda } from "./test-framework";

/** What torch_npu's merged patches do beyond turning `cuda` into `npu`. */
interface Idiom {
  /** The CUDA code that it is for. */
  readonly pattern: RegExp;
  /** The maintained branches on which it does not hold. It holds on the others, from v2.6.0 to master. */
  readonly notOn: readonly string[];
}

export const idioms = {
  /** Each key has a twin with `PrivateUse1` for `CUDA`. */
  dispatchKey: { pattern: /^(Auto(cast|grad)|NestedTensor|Quantized|Sparse(Csr)?)?CUDA$/, notOn: [] },
  /** These register a kernel for a dispatch key or a type of device, and take the NPU's. */
  registration: {
    pattern: /^(torch\.library\.)?(impl|register_(kernel|autocast))$|^(torch\.library\.custom_op|py_impl|fallback)$/,
    notOn: [],
  },
  /** torch_npu has it with `hccl` for `nccl`: csrc/distributed/Init.cpp. */
  recorderDump: { pattern: /^torch\._C\._distributed_c10d\._dump_nccl_trace(_json)?$/, notOn: [] },
  /** The same, in csrc/distributed/ProcessGroupHCCL.cpp. */
  recorderUrl: { pattern: /\/handler\/dump_nccl_trace_(pickle|json)\b/, notOn: ["2.6.0", "2.8.0"] },
  /** Under transfer_to_npu these flags of the test kit compare a capability, which is None until a variable sets it. */
  capabilityFlag: {
    pattern: /\.common_cuda\.(SM\d+OrLater|IS_(THOR|JETSON)|PLATFORM_SUPPORTS_(BF16|FP8))$/,
    notOn: [],
  },
} as const satisfies Record<string, Idiom>;

/** Whether an idiom is for this code, and holds on a branch. With no branch configured, all hold. */
export function applies({ pattern, notOn }: Idiom, code: string | undefined, branch: string | undefined): boolean {
  return code !== undefined && pattern.test(code) && !notOn.includes(branch ?? "");
}

/**
 * Up to SM80 an architecture flag asks for float16, bfloat16 or Triton, which an Atlas A2 has too. torch_npu's v2.7.1
 * patch of common_cuda.py makes these true. Later ones ask for FP8 or for instructions of NVIDIA's own.
 */
export const architectureFlags: ReadonlySet<string> = new Set(
  ["SM53OrLater", "SM60OrLater", "SM70OrLater", "SM75OrLater", "SM80OrLater", "PLATFORM_SUPPORTS_BF16"].map(
    (name) => `${commonCuda}.${name}`,
  ),
);

/** The capability that makes just those flags true. */
export const npuCapability = "8.0";
