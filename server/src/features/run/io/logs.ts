import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { naming } from "../../../workspace/files/errors";
import { projectRootOf } from "../../../workspace/files/paths";
import { orNothing } from "../../../workspace/files/tree";
import { writeAtomically } from "../../../workspace/files/write";
import { type KeptLog, logText, parseLog } from "../log";

/** Without CRs, so that a copy with other line ends is the same file. */
export function hashOf(bytes: Buffer): string {
  return createHash("sha256").update(bytes.toString("latin1").replaceAll("\r", ""), "latin1").digest("hex");
}

/** Null for a file that is not there. */
export function hashOfFile(file: string): string | null {
  return orNothing(() => hashOf(readFileSync(file)))() ?? null;
}

/** The folder that holds a file's logs, and that their paths start from. */
export function rootOf(file: string): string {
  return projectRootOf(path.dirname(file)) ?? path.dirname(file);
}

function foldersFor(file: string): { state: string; logs: string } {
  const root = rootOf(file);
  const state = path.join(root, ".npukit");
  return { state, logs: path.join(state, "logs", path.relative(root, file)) };
}

/** Replaces the last log of this file and environment, and gives its path. Each selection of tests has its own slot. */
export async function keepLog(file: string, log: KeptLog, isWhole: boolean): Promise<string> {
  const { state, logs } = foldersFor(file);
  const name = log.environment.replace(
    /[^\p{L}\p{N}._-]/gu,
    (character) => `%${character.codePointAt(0)?.toString(16)}`,
  );
  const selection = hashOf(Buffer.from(log.command)).slice(0, 8);
  const destination = path.join(logs, isWhole ? `${name}.log` : `selected/${name}.${selection}.log`);
  naming(destination, () => {
    mkdirSync(path.dirname(destination), { recursive: true });
    writeFileSync(path.join(state, ".gitignore"), "*\n");
  });
  await writeAtomically(destination, logText(log));
  return destination;
}

/**
 * The last run of the whole file, and of each selection of its tests, in each environment. Oldest first. A log that is
 * damaged, or of a later version, counts as none.
 */
export function keptLogs(file: string): (KeptLog & { readonly isWhole: boolean })[] {
  const { logs } = foldersFor(file);
  return [
    ...logsIn(logs).map((log) => ({ ...log, isWhole: true })),
    ...logsIn(path.join(logs, "selected")).map((log) => ({ ...log, isWhole: false })),
  ].sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
}

function logsIn(logs: string): KeptLog[] {
  const names = existsSync(logs) ? readdirSync(logs).filter((name) => name.endsWith(".log")) : [];
  return names.sort().flatMap((name) => orNothing(() => parseLog(readFileSync(path.join(logs, name), "utf8")))() ?? []);
}
