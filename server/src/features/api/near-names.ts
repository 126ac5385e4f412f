import { distance } from "fastest-levenshtein";
import { isNpuPath } from "../../facts/cuda-names";
import generated from "../../facts/generated/cuda.json";
import type { Api, Catalog } from "./catalog";
import { leafOf } from "./names";

const most = 5;

function candidatesFor(catalog: Catalog, { name, owner }: Api): string[] {
  if (owner) return catalog.membersOf(owner).map((each) => `${owner.name}.${each}`);
  if (!isNpuPath(name)) return catalog.publicNames();
  return generated.npu[""].filter((each) => !each.startsWith("_")).map((each) => `torch.npu.${each}`);
}

/** Names that the user may have meant: a slip of the keyboard away, or the same name in another module. */
export function nearNames(catalog: Catalog, api: Api): string[] {
  const typed = api.name.toLowerCase();
  const leaf = leafOf(typed);
  const slips = Math.min(3, Math.ceil(leaf.length / 4));
  const tailOf = (candidate: string): string => candidate.split(".").slice(-typed.split(".").length).join(".");
  return candidatesFor(catalog, api)
    .map((candidate) => ({ candidate, lower: candidate.toLowerCase() }))
    .map(({ candidate, lower }) => ({
      candidate,
      leafCost:
        leaf.length > 3 && leafOf(lower).startsWith(leaf)
          ? Number(leafOf(lower) !== leaf)
          : distance(leaf, leafOf(lower)),
      cost: distance(typed, tailOf(lower)),
    }))
    .filter(({ leafCost, cost }) => leafCost <= slips || cost <= Math.min(2, typed.length / 2))
    .sort((a, b) => a.cost + 2 * a.leafCost - (b.cost + 2 * b.leafCost) || a.candidate.length - b.candidate.length)
    .slice(0, most)
    .map(({ candidate }) => candidate);
}
