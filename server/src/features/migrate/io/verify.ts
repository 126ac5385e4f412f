import type { Settings } from "../../../engine/settings";
import type { SourceFile } from "../../../semantic/project";
import type { Config } from "../../../workspace/config/config";
import { type DryRunOptions, dryRun } from "../../run/io/dry-run";
import type { MigrationOptions } from "../migrate";
import { type VerifiedMigration, verify } from "../verify";

export interface VerifyOptions extends Pick<DryRunOptions, "python" | "editorPython" | "signal" | "onProgress"> {
  /** Called before each run, with its number from 1. */
  readonly onRun: (count: number) => void;
}

/** Runs the user's code, so the workspace must be trusted. Each version runs in the file's place; none is written. */
export function verifyOnStandin(
  path: string,
  file: SourceFile,
  { config, settings }: { readonly config: Config; readonly settings: Settings },
  options: MigrationOptions,
  { onRun, ...running }: VerifyOptions,
): Promise<VerifiedMigration> {
  let count = 0;
  return verify(file, settings, options, (text) => {
    onRun(++count);
    return dryRun(path, config, { ...running, text });
  });
}
