import { say, UserError } from "../text/localized";

export const maxFileBytes = 5 * 1024 * 1024;

export function refuseIfTooLarge(text: string): void {
  if (text.length > maxFileBytes) {
    throw new UserError(say("not checked: larger than 5 MB, which is the limit", "未检查：文件大于 5 MB，超出限制"));
  }
}
