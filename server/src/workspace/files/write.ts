import { constants } from "node:fs";
import { access, readFile, stat, writeFile } from "node:fs/promises";
import writeFileAtomic from "write-file-atomic";
import { say, UserError } from "../../text/localized";
import { encode } from "./encoding";
import { causeOf, notWritten } from "./errors";
import type { DiskFile } from "./read";

// With no other listener, the library ends the process at `ulimit -f`, instead of letting the one write fail.
process.on("SIGXFSZ", () => undefined);

/**
 * Creates or replaces a file in one step, through a symbolic link and with its permissions kept. On any failure
 * the old file stays, and a UserError names the cause. `lastCheck` may veto the step just before it is taken.
 */
export async function writeAtomically(
  path: string,
  contents: string | Uint8Array,
  lastCheck?: () => Promise<void>,
): Promise<void> {
  try {
    // The library writes once and ignores a short count, so on a full disk it would install a truncated file.
    await writeFileAtomic(path, "", {
      async tmpfileCreated(temporary: string): Promise<void> {
        await writeFile(temporary, contents);
        await lastCheck?.();
      },
    });
  } catch (error) {
    throw notWritten(path, causeOf(error));
  }
}

/** Puts new text in a file, in its own encoding, unless it is read-only or has changed since it was read. */
export async function replaceSource(file: DiskFile, text: string): Promise<void> {
  // A rename needs no permission on the file itself, and root has every permission, so look at the mode too.
  if (((await stat(file.path).catch(() => undefined))?.mode ?? 0o200) & 0o222) {
    return writeAtomically(file.path, encode(text, file.encoding), () => assertUntouched(file));
  }
  throw notWritten(file.path, say("it is read-only", "文件为只读"));
}

async function assertUntouched(file: DiskFile): Promise<void> {
  await access(file.path, constants.W_OK);
  if (!(await readFile(file.path)).equals(encode(file.text, file.encoding))) {
    throw new UserError(say("it changed after it was read", "文件在读取之后又被修改了"));
  }
}
