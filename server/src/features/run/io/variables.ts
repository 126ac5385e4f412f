import { type Localized, say } from "../../../text/localized";
import type { Environment } from "../../../workspace/config/config";

const identifier = /^[A-Za-z_]\w*$/;
const readOnlyInBash = ["BASHOPTS", "BASH_VERSINFO", "EUID", "PPID", "SHELLOPTS", "UID"];

/** Why bash would not export a variable of this name, if it would not. */
function faultOf(name: string): Localized | undefined {
  if (readOnlyInBash.includes(name)) return say("bash keeps it read-only", "它在 bash 中是只读变量");
  if (identifier.test(name)) return undefined;
  return say(
    "a name has only ASCII letters, digits and _, and starts with no digit",
    "变量名只能包含英文字母、数字和下划线，且不能以数字开头",
  );
}

export function settableVariables({ env }: Environment): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !faultOf(name)));
}

/** A warning of the run, not an error of the configuration, which would stop every check too. */
export function variableWarnings({ env }: Environment): Localized[] {
  return Object.keys(env).flatMap((name) => {
    const [fault, quoted] = [faultOf(name), JSON.stringify(name)];
    if (!fault) return [];
    return say(
      `The variable ${quoted} in \`env\` was not set: ${fault.en}.`,
      `未设置 \`env\` 中的变量 ${quoted}：${fault.zh}。`,
    );
  });
}
