import { type Dirent, readdirSync, readFileSync, statSync } from "node:fs";
import { maxFileBytes } from "../../syntax/limits";
import { say, UserError } from "../../text/localized";
import { decode } from "./encoding";
import { causeOf, fileError, naming } from "./errors";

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
    // A search hands on a folder that it could not list, and this names the cause.
    if (stats.isDirectory()) entriesOf(path);
    // Reading a pipe or a device might never end.
    if (!stats.isFile()) throw new UserError(say("it is not a regular file", "这不是普通文件"));
    if (stats.size > maxFileBytes) {
      const limit = Math.round(maxFileBytes / 2 ** 20);
      throw new UserError(say(`it is larger than the limit of ${limit} MB`, `文件超过了 ${limit} MB 的上限`));
    }
    return { path, ...decode(readFileSync(path)) };
  });
}

/** Lists a folder. Throws a UserError that names the folder and the cause. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    const cause = causeOf(error);
    throw fileError(folder, say(`this folder cannot be searched: ${cause.en}`, `无法搜索此文件夹：${cause.zh}`));
  }
}

export function assertFolder(path: string): void {
  naming(path, () => {
    if (!statSync(path).isDirectory()) throw new UserError(say("it is not a folder", "这不是文件夹"));
  });
}
