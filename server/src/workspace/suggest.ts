import { closest, distance } from "fastest-levenshtein";
import { type Localized, say } from "../text/localized";

/** The end of a message about an unknown name: the known name that it is near to, if any. */
export function didYouMean(name: string, known: readonly string[]): Localized | undefined {
  const near = known.find((each) => name.length > 3 && each.startsWith(name)) ?? closest(name, known);
  const isNear = near !== undefined && (near.startsWith(name) || distance(name, near) <= 3);
  return isNear ? say(`; did you mean "${near}"?`, `；是否想写“${near}”？`) : undefined;
}

export function unknownRule(name: string, known: readonly string[]): Localized {
  const hint = didYouMean(name, known) ?? say('; "npukit rule" lists them', "；“npukit rule”可列出全部规则");
  return say(`unknown rule "${name}"${hint.en}`, `未知的规则“${name}”${hint.zh}`);
}
