import { say, UserError } from "../../text/localized";

const keywords: ReadonlySet<string> = new Set(
  `False None True and as assert async await break class continue def del elif else except finally for from global if
  import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/),
);

export function isIdentifier(text: string): boolean {
  return /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(text) && !keywords.has(text);
}

export function notDottedName(name: string): UserError {
  const shown = JSON.stringify(name);
  return new UserError(
    say(
      `${shown} is not a dotted Python name, such as torch.Tensor.abs`,
      `${shown} 不是带点的 Python 名称（如 torch.Tensor.abs）`,
    ),
  );
}

/** Throws a UserError for anything else, so a name that passes can be written into code as it is. */
export function assertDottedName(name: string): void {
  if (!name.split(".").every(isIdentifier)) throw notDottedName(name);
}

export function leafOf(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}

export function parentOf(name: string): string {
  return name.slice(0, Math.max(0, name.lastIndexOf(".")));
}

export function isBelow(name: string, parent: string): boolean {
  return name === parent || name.startsWith(`${parent}.`);
}

/** By Python's convention: a part starts with an underscore, and is no special name such as `__init__`. */
export function isPrivate(name: string): boolean {
  return name.split(".").some((part) => part.startsWith("_") && !/^__\w+__$/.test(part));
}
