import path from "node:path";
import type { Config, ConfigLayer } from "./config/config";
import { configIn } from "./config/load";
import { filesIn, isTestFile } from "./files/find";

export interface ConfiguredFile {
  readonly path: string;
  readonly config: Config;
}

/** The files that a check of a folder covers, each with the configuration that is nearest to it. */
export async function testFilesIn(folder: string, overrides: ConfigLayer = {}): Promise<ConfiguredFile[]> {
  const configs = new Map<string, Config>();
  const found: ConfiguredFile[] = [];
  for (const file of await filesIn(folder)) {
    const parent = path.dirname(file);
    const config = configs.get(parent) ?? (await configIn(parent, overrides));
    configs.set(parent, config);
    if (isTestFile(file, config)) found.push({ path: file, config });
  }
  return found;
}
