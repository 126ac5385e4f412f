// PyTorch 2.12.1, torch/testing/_internal; torch_npu/testing/__init__.py of v2.12.0.

import kit from "./generated/kit-flags.json";

export const internal = "torch.testing._internal";
export const commonUtils = `${internal}.common_utils`;
export const commonCuda = `${internal}.common_cuda`;
export const commonDeviceType = `${internal}.common_device_type`;
export const jitUtils = `${internal}.jit_utils`;

/** Python source, and what it needs imported. */
export interface Spelling {
  readonly text: string;
  readonly needs: readonly { readonly module: string; readonly name?: string }[];
}

function imported(module: string, name: string): Spelling {
  return { text: name, needs: [{ module, name }] };
}

export const npuIsAvailable: Spelling = { text: "torch.npu.is_available()", needs: [{ module: "torch" }] };
const twoNpus: Spelling = { text: "torch.npu.device_count() >= 2", needs: [{ module: "torch" }] };

/** A name that asks for CUDA, and whose answer is fixed when its module is first imported. */
export interface CudaSwitch {
  /** A `decorator-call` asks each time that it is called, so the order of imports does not matter to it. */
  readonly kind: "flag" | "count" | "decorator" | "decorator-call";
  readonly npu: Spelling;
  /** The NPU's spelling takes the same arguments. */
  readonly keepsArguments?: boolean;
}

export const requiresNpu: Spelling = {
  text: 'unittest.skipUnless(torch.npu.is_available(), "Requires NPU")',
  needs: [{ module: "unittest" }, { module: "torch" }],
};

export const requiresNpuMark: Spelling = {
  text: 'pytest.mark.skipif(not torch.npu.is_available(), reason="Requires NPU")',
  needs: [{ module: "pytest" }, { module: "torch" }],
};

const severalCards: CudaSwitch = {
  kind: "decorator-call",
  npu: imported("torch_npu.testing.common_distributed", "skipIfUnsupportMultiNPU"),
  keepsArguments: true,
};

const requiresHccl: CudaSwitch = {
  kind: "decorator-call",
  npu: {
    text: 'unittest.skipUnless(torch.distributed.is_hccl_available(), "Requires HCCL")',
    needs: [{ module: "unittest" }, { module: "torch" }],
  },
};

function kitFlag([name, kind]: [string, string]): [string, CudaSwitch] {
  const npu = name.endsWith(".TEST_CUDA") ? imported(commonUtils, "TEST_PRIVATEUSE1") : npuIsAvailable;
  return [`${internal}.${name}`, kind === "count" ? { kind, npu: twoNpus } : { kind: "flag", npu }];
}

export const cudaSwitches: ReadonlyMap<string, CudaSwitch> = new Map<string, CudaSwitch>([
  ...Object.entries(kit.flags).map(kitFlag),
  // These ask for a part of CUDA that every NPU has a counterpart of.
  [`${jitUtils}.RUN_CUDA_HALF`, { kind: "flag", npu: npuIsAvailable }],
  [`${commonUtils}.TEST_CUDA_GRAPH`, { kind: "flag", npu: npuIsAvailable }],
  [`${internal}.common_distributed.skip_if_lt_x_gpu`, severalCards],
  [`${internal}.distributed._tensor.common_dtensor.skip_if_lt_x_gpu`, severalCards],
  [`${internal}.common_distributed.requires_nccl`, requiresHccl],
  // Its "hccl" is Intel Gaudi's.
  [`${internal}.common_distributed.requires_accelerator_dist_backend`, requiresHccl],
  [`${commonDeviceType}.onlyCUDA`, { kind: "decorator", npu: imported(commonDeviceType, "onlyPRIVATEUSE1") }],
  [`${commonUtils}.requires_cuda`, { kind: "decorator", npu: requiresNpu }],
  [`${internal}.triton_utils.requires_cuda`, { kind: "decorator", npu: requiresNpu }],
  [`${internal}.triton_utils.requires_gpu`, { kind: "decorator", npu: requiresNpu }],
]);

export const gpuType = `${internal}.inductor_utils.GPU_TYPE`;
export const dtypesIfCuda = `${commonDeviceType}.dtypesIfCUDA`;
export const dtypesIfNpu = imported(commonDeviceType, "dtypesIfPRIVATEUSE1");

/** Flags that hold on an NPU host. */
export const trueOnNpuHost = /^(TEST_PRIVATEUSE1|TEST_ACCELERATOR)$/;

/** Flags for other hardware or systems, or for parts of CUDA that an NPU has no counterpart of. */
export const falseOnNpuHost =
  /^(TEST_(XPU|MPS|HPU|CUDNN|MAGMA|WITH_ROCM|CUDA_\w*GRAPH\w*|CUSPARSE\w*)|SM\d+OrLater|PLATFORM_SUPPORTS_\w+|HAS_(CUDA|XPU|MPS)\w*|IS_(WINDOWS|MACOS|JETSON|FBCODE|REMOTE_GPU|SANDCASTLE))$/;

/** Names in a condition that asks for such a part of CUDA, and so still holds on a CUDA host. */
export const partsOfCuda = /^(cudnn|TEST_(CUDNN|MAGMA|CUSPARSE\w*)|SM\d+OrLater|PLATFORM_SUPPORTS_\w+)$/;

/** Decorators that keep a test off the NPU for a reason other than a CUDA guard. */
export const otherDeviceOnly =
  /^(only(CPU|MPS|XPU|HPU)|skipPRIVATEUSE1|requires_(xpu|mps)\w*|requires_cuda_and_triton)$/;

export const testRunners: ReadonlySet<string> = new Set([
  `${commonUtils}.run_tests`,
  "torch_npu.testing.testcase.run_tests",
  "torch._dynamo.test_case.run_tests",
  "torch._inductor.test_case.run_tests",
  "unittest.main",
]);

/** Modules that an NPU host is sure to have. */
export const installedOnHost = /^torch(_npu(\..*)?)?$/;
