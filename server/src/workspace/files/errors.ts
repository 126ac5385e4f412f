import { type Localized, say, UserError } from "../../text/localized";
import { displayPath } from "./paths";

const denied = say("permission denied", "没有权限");

const causes: Readonly<Record<string, Localized>> = {
  ENOENT: say("no such file or folder", "文件或文件夹不存在"),
  ENOTDIR: say("a part of the path is not a folder", "路径中有一段不是文件夹"),
  EISDIR: say("it is a folder", "这是一个文件夹"),
  EACCES: denied,
  EPERM: denied,
  ELOOP: say("its symbolic links form a loop", "符号链接形成了循环"),
  ENAMETOOLONG: say("its path is too long", "路径过长"),
  ENOSPC: say("the disk is full", "磁盘已满"),
  EDQUOT: say("the disk quota is used up", "磁盘配额已用完"),
  EFBIG: say("the limit on file size was reached", "已达到文件大小上限"),
  EROFS: say("the file system is read-only", "文件系统为只读"),
};

class FileError extends UserError {}

/** A line about a file, which it names first. */
export function fileError(file: string, problem: Localized): UserError {
  const name = displayPath(file);
  return new FileError(say(`${name}: ${problem.en}`, `${name}：${problem.zh}`));
}

export function notWritten(file: string, cause: Localized): UserError {
  return fileError(file, say(`not written: ${cause.en}`, `未写入：${cause.zh}`));
}

/** Why an operation failed, in words for the user. */
export function causeOf(error: unknown): Localized {
  if (error instanceof UserError) return error.text;
  const { code, message, path } = error as NodeJS.ErrnoException;
  // Node lists such a name with replacement characters, and then finds no file by it.
  if (code === "ENOENT" && path?.includes("\uFFFD")) {
    return say("its name is not valid UTF-8; rename it", "其名称不是有效的 UTF-8；请重命名");
  }
  return causes[code ?? ""] ?? say(message, message);
}

/** Whatever went wrong in the work on a file, as a line that names a file. A bug keeps its stack. */
export function failureIn(file: string, error: unknown): UserError {
  if (error instanceof FileError) return error;
  if (error instanceof UserError || (error as NodeJS.ErrnoException).syscall) return fileError(file, causeOf(error));
  return fileError(file, internalError(error));
}

export function internalError(error: unknown): Localized {
  const detail = error instanceof Error ? error.stack : error;
  return say(`internal error: ${detail}`, `内部错误：${detail}`);
}

/** Runs an operation on a file, and names the file if it fails. */
export function naming<T>(file: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw failureIn(file, error);
  }
}
