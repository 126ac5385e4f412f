import { closest, distance } from "fastest-levenshtein";
import generated from "./generated/cuda.json";

type Members = Readonly<Record<string, readonly string[] | undefined>>;

const cudaMembers: Members = generated.cuda;
const npuMembers: Members = generated.npu;
const copiedMembers: Members = generated.transfer.copied;

// torch_npu/npu/__init__.py, v2.7.1 to master.
const renamed: ReadonlyMap<string, string> = new Map([
  ["CUDAGraph", "NPUGraph"],
  ["CUDAPluggableAllocator", "NPUPluggableAllocator"],
]);

/** Alike in purpose, but not a drop-in. */
const analogues: ReadonlyMap<string, string> = new Map([
  ["cudart", "torch.npu.npurt"],
  ["nvtx", "torch.npu.mstx"],
  ["OutOfMemoryError", "torch.OutOfMemoryError"],
]);

/** They live in torch.cuda, but work the same on any host. */
const deviceNeutral =
  /^torch\.cuda\.(OutOfMemoryError|AcceleratorError|_memory_viz|_sanitizer|comm\.reduce_add|__\w+__)(\.|$)/;

/** Without CUDA they return at once, where the rest raise. */
const silentWithoutCuda =
  /^(manual_seed(_all)?|seed(_all)?|empty_cache|is_initialized|(max_)?memory_(allocated|reserved|cached)|memory_stats|[gs]et_rng_state_all|has_\w+|is_\w+_supported|get_arch_list|default_generators)$/;

/** A path under torch.cuda or torch.npu, as its submodules and the first name in the last of them. */
interface Member {
  readonly modules: readonly string[];
  readonly name: string | undefined;
}

function memberOf(segments: readonly string[], members: Members): Member {
  let depth = 0;
  while (depth < segments.length && Object.hasOwn(members, segments.slice(0, depth + 1).join("."))) depth++;
  return { modules: segments.slice(0, depth), name: segments[depth] };
}

function has(members: Members, { modules, name }: Member): boolean {
  const names = members[modules.join(".")];
  return names !== undefined && (name === undefined || names.includes(name));
}

function cudaMember(path: string): Member {
  return memberOf(path.split(".").slice(2), cudaMembers);
}

export function isCudaPath(path: string): boolean {
  return path === "torch.cuda" || path.startsWith("torch.cuda.");
}

/** Something in torch.cuda that needs CUDA: no bare submodule, and nothing that works on any host. */
export function needsCuda(path: string): boolean {
  return isCudaPath(path) && !deviceNeutral.test(path) && cudaMember(path).name !== undefined;
}

const cudaBindings: ReadonlySet<string> = new Set(generated.cudaBindings.map((name) => `torch._C.${name}`));

/** A name in torch._C that only a CUDA build of PyTorch has. */
export function isCudaBinding(path: string): boolean {
  return cudaBindings.has(path);
}

export function isKnownCudaName(path: string): boolean {
  return has(cudaMembers, cudaMember(path));
}

export function isSilentWithoutCuda(path: string): boolean {
  return silentWithoutCuda.test(cudaMember(path).name ?? "");
}

/** The torch.npu path, of as many segments, that does what this torch.cuda path does. */
export function npuTwinOf(path: string): string | undefined {
  const { modules, name } = cudaMember(path);
  const twin = name && (renamed.get(name) ?? name);
  if (!has(npuMembers, { modules, name: twin })) return undefined;
  const rest = path.split(".").slice(3 + modules.length);
  return ["torch", "npu", ...modules, ...(twin ? [twin] : []), ...rest].join(".");
}

export function analogueOf(path: string): string | undefined {
  return analogues.get(path.split(".")[2] ?? "");
}

/** Whether transfer_to_npu makes this torch.cuda path lead to the NPU. */
export function isRedirected(path: string): boolean {
  const member = cudaMember(path);
  const head = ["torch", "cuda", ...member.modules, member.name].join(".");
  return has(copiedMembers, member) || Object.hasOwn(generated.transfer.replaced, head);
}

export function isNpuPath(path: string): boolean {
  return path.startsWith("torch.npu.") || path.startsWith("torch_npu.npu.");
}

/** For a torch.npu path that names nothing: its head up to the missing name, and that name's right spelling. */
export function missingNpuName(
  path: string,
): { readonly head: string; readonly meant: string | undefined } | undefined {
  if (!isNpuPath(path)) return undefined;
  const segments = path.split(".");
  const member = memberOf(segments.slice(2), npuMembers);
  if (member.name === undefined || member.name.startsWith("__") || has(npuMembers, member)) return undefined;
  // A submodule can share its name with a class in it, as `mstx` does, and then the class is what torch.npu holds.
  const last = member.modules.at(-1);
  if (last && has(npuMembers, { modules: member.modules, name: last })) return undefined;
  const meant = renamed.get(member.name);
  const exists = meant !== undefined && has(npuMembers, { modules: member.modules, name: meant });
  return { head: segments.slice(0, 3 + member.modules.length).join("."), meant: exists ? meant : undefined };
}

/** What a misspelt name in torch.npu was probably meant to be. */
export function nearNpuName(path: string): string | undefined {
  const [, , name = "", deeper] = path.split(".");
  const near = closest(name, npuMembers[""] ?? []);
  return !deeper && distance(name, near) <= Math.min(2, name.length / 4) ? `torch.npu.${near}` : undefined;
}
