import { readFileSync, statSync } from "node:fs";
import { maxFileBytes } from "../../engine/limits";
import { say, UserError } from "../../text/localized";
import { decode } from "./encoding";
import { naming } from "./errors";

/** A text file as it was when it was read. */
export interface DiskFile {
  readonly path: string;
  /** With its BOM and line ends as they are. */
  readonly text: string;
  readonly encoding: string;
}

/** Reads a Python file or a patch. Throws a UserError that names the file and the cause. */
export function readSource(path: string): DiskFile {
  return naming(path, () => {
    const stats = statSync(path);
    // Reading a pipe or a device might never end.
    if (!stats.isFile()) throw new UserError(say("it is not a regular file", "这不是普通文件"));
    if (stats.size > maxFileBytes) {
      const limit = Math.round(maxFileBytes / 2 ** 20);
      throw new UserError(say(`it is larger than the limit of ${limit} MB`, `文件超过了 ${limit} MB 的上限`));
    }
    return { path, ...decode(readFileSync(path)) };
  });
}

export function assertFolder(path: string): void {
  naming(path, () => {
    if (!statSync(path).isDirectory()) throw new UserError(say("it is not a folder", "这不是文件夹"));
  });
}
