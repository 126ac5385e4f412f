import { say, UserError } from "../text/localized";

export const maxFileBytes = 5 * 1024 * 1024;

/** CPython's own limits. */
export const maxBracketDepth = 200;
export const maxBlockDepth = 100;
/** Also bounds chains of calls and operators, and with them all recursion over the tree. */
export const maxExpressionDepth = 500;
/** Of one operator, as in a long sum. CPython's compiler gives up at about this length too. */
export const maxChainLength = 3000;

const limits = {
  bracket: say(`brackets nest more than ${maxBracketDepth} deep`, `括号嵌套超过 ${maxBracketDepth} 层`),
  block: say(`blocks nest more than ${maxBlockDepth} deep`, `代码块嵌套超过 ${maxBlockDepth} 层`),
  expression: say(
    `an expression nests or chains more than ${maxExpressionDepth} deep`,
    `表达式的嵌套或链式调用超过 ${maxExpressionDepth} 层`,
  ),
};

export function tooDeep(what: keyof typeof limits): UserError {
  const { en, zh } = limits[what];
  return new UserError(say(`not checked: ${en}, which is the limit`, `未检查：${zh}，超出限制`));
}

/** For reading another file. One that is past the limits gives nothing here, and is refused when it is checked itself. */
export function withinLimits<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

export function refuseIfTooLarge(text: string): void {
  if (text.length > maxFileBytes) {
    throw new UserError(say("not checked: larger than 5 MB, which is the limit", "未检查：文件大于 5 MB，超出限制"));
  }
}
