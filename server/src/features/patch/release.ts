/**
 * The PyTorch releases that a torch_npu branch is built for, by its version.txt or else its name: `2.12.0` for
 * `2.12.0.post1` and for `v2.12.0-26.1.0`. Master lists several.
 */
export function releasesOf(versionFile: string | undefined, branch: string | undefined): string[] {
  const named = /^v(\d+\.\d+\.\d+)/.exec(branch ?? "")?.[1];
  return named ? [named] : [...(versionFile?.match(/(?<=^\uFEFF?)\d+\.\d+\.\d+/gm) ?? [])];
}

/** PyTorch's tag for the one release that a branch's patches are for. */
export function tagOf([release, ...others]: readonly string[]): string | undefined {
  return release === undefined || others.length > 0 ? undefined : `v${release}`;
}
