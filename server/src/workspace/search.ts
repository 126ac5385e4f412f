import path from "node:path";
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
 */
export async function testFilesIn(folder: string, overrides: ConfigLayer = {}): Promise<ConfiguredFile[]> {
  const configs = new Map<string, Config>();
  const found: ConfiguredFile[] = [];
  const unreadable: string[] = [];
  for (const file of await filesIn(folder, (each) => unreadable.push(each))) {
    const parent = path.dirname(file);
    const config = configs.get(parent) ?? (await configIn(parent, overrides));
    configs.set(parent, config);
    if (isTestFile(file, config)) found.push({ path: file, config });
  }
  for (const each of unreadable) {
    const config = await configIn(each, overrides);
    if (!isExcluded(each, config)) found.push({ path: each, config });
  }
  return found;
}
