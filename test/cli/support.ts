import type { JsonFinding } from "../../server/src/cli/report/json";
import type { Folder, RunOptions } from "../support/cli";

export function findingsOf(folder: Folder, args: string[] = [], options?: RunOptions): JsonFinding[] {
  const { stdout, stderr } = folder.npukit(["check", "--format", "json", ...args], options);
  if (stdout === "") throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Each warning and error as `file:line`. */
export function placesOf(folder: Folder, args: string[] = [], options?: RunOptions) {
  return findingsOf(folder, args, options)
    .filter(({ severity }) => severity === "warning" || severity === "error")
    .map(({ file, line }) => `${file}:${line}`);
}
