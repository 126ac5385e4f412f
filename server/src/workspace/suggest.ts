import { distance } from "fastest-levenshtein";
import { type Localized, say } from "../text/localized";

function lastPart(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}

/** The known names that one may have been meant for, nearest first: a slip away, cut short, or in another module. */
export function nearNames(name: string, known: readonly string[]): string[] {
  const typed = name.toLowerCase();
  const leaf = lastPart(typed);
  const slips = Math.min(3, Math.ceil(leaf.length / 3));
  const parts = typed.split(".").length;
  return [...new Set(known)]
    .map((candidate) => {
      const lower = candidate.toLowerCase();
      const isStart = leaf.length > 3 && lastPart(lower).startsWith(leaf);
      return {
        candidate,
        leafCost: isStart ? Number(lastPart(lower) !== leaf) : distance(leaf, lastPart(lower)),
        cost: distance(typed, lower.split(".").slice(-parts).join(".")),
      };
    })
    .filter(({ leafCost, cost }) => leafCost <= slips || cost <= Math.min(2, typed.length / 2))
    .sort((a, b) => a.cost + 2 * a.leafCost - (b.cost + 2 * b.leafCost) || a.candidate.length - b.candidate.length)
    .map(({ candidate }) => candidate);
}

/** The end of a message about an unknown name: the `most` known names that it is nearest to, if any is near. */
export function didYouMean(name: string, known: readonly string[], most = 1): Localized | undefined {
  const near = nearNames(name, known).slice(0, most);
  if (near.length === 0) return undefined;
  return say(`; did you mean "${near.join('", "')}"?`, `；是否想写“${near.join("”、“")}”？`);
}

export function unknownRule(name: string, known: readonly string[]): Localized {
  const hint = didYouMean(name, known) ?? say('; "npukit rule" lists them', "；“npukit rule”可列出全部规则");
  return say(`unknown rule "${name}"${hint.en}`, `未知的规则“${name}”${hint.zh}`);
}
