/** The folder of a torch_npu checkout that mirrors PyTorch's tree with patches. */
export const patchFolder = "test_upstream";

/** A patch's path below `test_upstream/`, from a path with forward slashes. Undefined for any other file. */
export function placeOf(path: string): string | undefined {
  return new RegExp(`^(?:.*/)?${patchFolder}/(.+\\.(?:patch|diff))$`).exec(path)?.[1];
}

/** Where a patch of this upstream file may stand: first the convention, then the other forms that torch_npu has. */
export function placesFor(target: string): [string, ...string[]] {
  const stem = target.replace(/\.py$/, "");
  return [`${target}.patch`, `${target}.diff`, `${stem}.diff`, `${stem}.patch`];
}

/** Whether a path from a patch stays inside the checkout that the patch is applied to. */
export function staysInside(target: string): boolean {
  return target !== "" && !target.split(/[\\/]/).includes("..");
}
