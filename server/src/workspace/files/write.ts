import { randomUUID } from "node:crypto";
import { constants, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { access, realpath, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import writeFileAtomic from "write-file-atomic";
import { say, UserError } from "../../text/localized";
import { assertEncodable, encode } from "./encoding";
import { causeOf, notWritten } from "./errors";
import type { DiskFile } from "./read";

// With no other listener, the library ends the process at `ulimit -f`, instead of letting the one write fail.
process.on("SIGXFSZ", () => undefined);

/**
 * Creates or replaces a file in one step, through a symbolic link and with its permissions kept. On any failure
 * the old file stays, and a UserError names the cause.
 */
export async function writeAtomically(path: string, contents: string | Uint8Array): Promise<void> {
  try {
    await writeWhole(path, contents);
  } catch (error) {
    throw notWritten(path, causeOf(error));
  }
}

/** The library writes once and ignores a short count, so on a full disk it would install a truncated file. */
function writeWhole(path: string, contents: string | Uint8Array, options?: writeFileAtomic.Options): Promise<void> {
  return writeFileAtomic(path, "", {
    ...options,
    tmpfileCreated: (temporary: string) => writeFile(temporary, contents),
  });
}

/** Puts new text in a file, in its own encoding, unless it is read-only or has changed since it was read. */
export async function replaceSource(file: DiskFile, text: string): Promise<void> {
  const [before, after] = [encode(file.text, file.encoding), encode(text, file.encoding)];
  let copy: string | undefined;
  try {
    assertEncodable(text, file.encoding);
    const real = await realpath(file.path);
    const { mode, uid, gid } = await stat(real);
    // A rename needs no permission on the file itself, and root has every permission, so look at the mode too.
    if (!(mode & 0o222)) throw new UserError(say("it is read-only", "文件为只读"));
    await access(real, constants.W_OK);
    copy = join(dirname(real), `.npukit-${randomUUID()}`);
    await writeWhole(copy, after, { mode, chown: { uid, gid } });
    const lock = await lockFolder(dirname(real));
    try {
      // Nothing may come between the last look and the rename, or an edit saved meanwhile would be lost.
      if (!readFileSync(real).equals(before))
        throw new UserError(say("it changed after it was read", "文件在读取之后又被修改了"));
      renameSync(copy, real);
    } finally {
      rmSync(lock, { recursive: true, force: true });
    }
  } catch (error) {
    if (copy) rmSync(copy, { force: true });
    throw notWritten(file.path, causeOf(error));
  }
}

/** A lock is held for a read and a rename, so one as old as this was left by a process that died. */
const staleAfterMs = 10_000;

/** Keeps another npukit from renaming between this one's last look and its own rename. */
async function lockFolder(folder: string): Promise<string> {
  const lock = join(folder, ".npukit-lock");
  while (!mkdirUnlessThere(lock)) {
    const since = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
    if (since !== undefined && Math.abs(Date.now() - since) > staleAfterMs)
      rmSync(lock, { recursive: true, force: true });
    else await setTimeout(5);
  }
  return lock;
}

function mkdirUnlessThere(path: string): boolean {
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
