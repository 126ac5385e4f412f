import path from "node:path";
import { UserError } from "../text/localized";
import { remembered } from "../text/remembered";
import type { Config, ConfigLayer } from "./config/config";
import { configIn } from "./config/load";
import { filesIn, isExcluded, isTestFile } from "./files/find";

export interface ConfiguredFile {
  readonly path: string;
  readonly config: Config;
}

/**
 * The files that a check of a folder covers, each with the configuration that is nearest to it. A folder that cannot
 * be listed stands at the end for the files that it may hold: reading it fails with the cause, as a bad file does.
 * A bad configuration throws, unless `onMistake` takes the error: its folder's files are then left out.
 */
export async function testFilesIn(
  folder: string,
  overrides: ConfigLayer = {},
  onMistake?: (folder: string, error: UserError) => void,
): Promise<ConfiguredFile[]> {
  const configOf = remembered((each: string) =>
    configIn(each, overrides).catch((error: unknown) => {
      if (!onMistake || !(error instanceof UserError)) throw error;
      onMistake(each, error);
      return undefined;
    }),
  );
  const found: ConfiguredFile[] = [];
  const unreadable: string[] = [];
  for (const file of await filesIn(folder, (each) => unreadable.push(each))) {
    const config = await configOf(path.dirname(file));
    if (config && isTestFile(file, config)) found.push({ path: file, config });
  }
  for (const each of unreadable) {
    const config = await configOf(each);
    if (config && !isExcluded(each, config)) found.push({ path: each, config });
  }
  return found;
}
