import type { Api } from "./catalog";
import { leafOf, parentOf } from "./names";

/** What is read here of server/src/facts/generated/kernels.json. */
export interface KernelTable {
  /** By overload: the first release that has a kernel for it, and the last if there is one. */
  readonly npuKernels: Readonly<Record<string, readonly string[]>>;
  readonly cpuFallbacks: readonly string[];
}

export interface Kernel {
  /** As in `aten::add`. */
  readonly operator: string;
  /** `npu-only`: it is torch_npu's own, and has no CPU kernel. */
  readonly runsOn: "npu" | "cpu" | "npu-only";
}

/** By what holds the function: the start of its operator's name. */
const prefixes: ReadonlyMap<string, string> = new Map([
  ...["torch", "torch.Tensor", "torch.nn.functional", "torch.ops.aten"].map((each): [string, string] => [each, ""]),
  ...["linalg", "fft", "special"].map((each): [string, string] => [`torch.${each}`, `${each}_`]),
]);

/** Undefined for what is no operator, and for one that PyTorch computes from others. */
export function kernelOf({ name, identity, definition }: Api, table: KernelTable): Kernel | undefined {
  if (definition?.module === "torch_npu") return { operator: `npu::${leafOf(identity)}`, runsOn: "npu-only" };
  const spelling = [name, identity].find((each) => prefixes.has(parentOf(each)));
  if (!spelling || definition?.kind === "property") return undefined;
  const operator = `${prefixes.get(parentOf(spelling))}${leafOf(spelling)}`;
  const isOverload = (each: string): boolean => each.split(".")[0] === operator;
  const hasKernel = Object.entries(table.npuKernels).some(
    ([each, releases]) => isOverload(each) && releases.length < 2,
  );
  if (!hasKernel && !table.cpuFallbacks.some(isOverload)) return undefined;
  return { operator: `aten::${operator}`, runsOn: hasKernel ? "npu" : "cpu" };
}
