import { isCudaPath, isNpuPath, isRedirected, needsCuda, npuTwinOf } from "../../facts/cuda-names";
import generated from "../../facts/generated/cuda.json";
import { disabledByTransfer, escapesTransfer } from "../../facts/transfer";
import type { Api, Catalog } from "./catalog";
import { leafOf, parentOf } from "./names";

/** What importing transfer_to_npu does to an API. `missed` is about CUDA and stays so; `none` has no need of it. */
export type TransferEffect =
  | { readonly effect: "replaced"; readonly to: string }
  | { readonly effect: "wrapped" | "disabled" | "missed" | "none" };

const replaced: ReadonlyMap<string, string> = new Map(Object.entries(generated.transfer.replaced));
const wrapped: ReadonlySet<string> = new Set(generated.transfer.wrapped);

const npuMembers: ReadonlyMap<string, string> = new Map([
  ["cuda", "npu"],
  ["is_cuda", "is_npu"],
]);

/** What to write on an NPU in place of a CUDA name, if there is such a thing. */
export function npuNameOf({ name, owner }: Api): string | undefined {
  if (name === "torch.distributed.is_nccl_available") return replaced.get(name);
  const path = isCudaPath(name) ? npuTwinOf(name) : name;
  const member = owner && npuMembers.get(leafOf(name));
  if (path && member) return `${parentOf(path)}.${member}`;
  return path === name ? undefined : path;
}

export function transferEffectOn(catalog: Catalog, api: Api): TransferEffect {
  if (isNpuPath(api.name)) return { effect: "none" };
  // Patching a class patches those that inherit from it.
  const inherited = api.definedOn ? catalog.spellingsOf(catalog.resolve(`${api.definedOn}.${leafOf(api.name)}`)) : [];
  const names = [api.name, ...catalog.spellingsOf(api), ...inherited];
  const to = names.map((name) => replaced.get(name)).find(Boolean);
  if (needsCuda(api.name)) {
    // The path matters here: torch.cuda.memory.empty_cache stays CUDA's, while torch.cuda.empty_cache does not.
    const twin = replaced.get(api.name) ?? npuTwinOf(api.name);
    return twin && isRedirected(api.name) ? { effect: "replaced", to: twin } : { effect: "missed" };
  }
  if (to) return { effect: "replaced", to };
  if (names.some((name) => disabledByTransfer.has(name))) return { effect: "disabled" };
  if (names.some((name) => wrapped.has(name))) return { effect: "wrapped" };
  return { effect: names.some(escapesTransfer) ? "missed" : "none" };
}
