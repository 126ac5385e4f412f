import { say, UserError } from "../text/localized";
import { didYouMean } from "../workspace/suggest";

export function unknownRule(name: string, known: readonly string[]): UserError {
  const hint = didYouMean(name, known) ?? say('; "npukit rule" lists them', "；“npukit rule”可列出全部规则");
  return new UserError(say(`unknown rule "${name}"${hint.en}`, `未知的规则“${name}”${hint.zh}`));
}
