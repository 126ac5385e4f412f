import { commonCuda, commonDeviceType, commonUtils, internal, jitUtils } from "../../facts/test-framework";

/** What code can see of the imports that its process has made so far. */
export interface Patches {
  readonly transfer: boolean;
  /** `torch_npu.testing` has patched PyTorch's test framework. */
  readonly hasNpuTesting: boolean;
  /** For each module of the test framework that is loaded, whether it saw CUDA as available. */
  readonly sawCuda: Readonly<Record<string, boolean>>;
}

/** Whether a CUDA flag or decorator of the test framework lets tests run. */
export function letsTestsRun({ transfer, hasNpuTesting, sawCuda }: Patches, path: string): boolean {
  if (path === `${commonDeviceType}.onlyCUDA`) return hasNpuTesting;
  if (path === `${commonUtils}.TEST_CUDA` && hasNpuTesting) return true;
  return sawCuda[path.slice(0, path.lastIndexOf("."))] ?? transfer;
}

/** The same for any two that no code can tell apart. */
export function keyOf({ transfer, hasNpuTesting, sawCuda }: Patches): string {
  return [
    transfer,
    hasNpuTesting,
    ...[commonUtils, commonCuda, jitUtils].map((each) => sawCuda[each] ?? transfer),
  ].join();
}

/** After the import of one of torch's or torch_npu's modules. */
export function withKitModule(patches: Patches, module: string): Patches {
  const isNpuTesting = /^torch_npu\.testing(\.|$)/.test(module);
  if (!isNpuTesting && !module.startsWith(`${internal}.`) && !/^torch\._(dynamo|inductor)\.test_case/.test(module))
    return patches;
  const { transfer } = patches;
  const sawCuda = { ...patches.sawCuda };
  sawCuda[commonUtils] ??= transfer;
  // common_cuda copies TEST_CUDA from common_utils, and torch_npu.testing loads it before it opens that one.
  if (isNpuTesting || /\.(common_(cuda|device_type|nn|methods_invocations)|opinfo)(\.|$)/.test(module))
    sawCuda[commonCuda] ??= letsTestsRun({ ...patches, sawCuda }, `${commonUtils}.TEST_CUDA`);
  if (module.startsWith(jitUtils)) sawCuda[jitUtils] ??= transfer;
  const hasNpuTesting = patches.hasNpuTesting || isNpuTesting;
  const isNew = Object.keys(sawCuda).length > Object.keys(patches.sawCuda).length;
  return isNew || hasNpuTesting !== patches.hasNpuTesting ? { transfer, hasNpuTesting, sawCuda } : patches;
}
