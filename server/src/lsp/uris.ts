import { URI } from "vscode-uri";
import { say, UserError } from "../text/localized";

/** Undefined for a buffer that is not on disk. */
export function pathOf(uri: string | undefined): string | undefined {
  if (uri === undefined) return undefined;
  const parsed = URI.parse(uri);
  // Neovim calls an unnamed buffer `file://`.
  return parsed.scheme === "file" && parsed.path !== "/" ? parsed.fsPath : undefined;
}

export function requirePath(uri: string): string {
  const file = pathOf(uri);
  if (file === undefined) throw new UserError(say("Save the file first.", "请先保存文件。"));
  return file;
}

export function uriOf(file: string): string {
  return URI.file(file).toString();
}
