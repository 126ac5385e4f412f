import { readFileSync } from "node:fs";
import path from "node:path";
import { cachedByPath } from "../files/cache";
import { ancestorsOf } from "../files/paths";
import { readSource } from "../files/read";
import { orNothing } from "../files/tree";
import { type Config, type ConfigLayer, defaultConfig, withLayer } from "./config";

export const configFileNames = ["npukit.toml", "pyproject.toml"];

/** What one file sets. Undefined if it is not there, or not about npukit. */
export const layerIn = cachedByPath(async (file): Promise<ConfigLayer | undefined> => {
  // Most pyproject.toml files are not about npukit, and should cost neither the parsers' loading nor an error.
  if (path.basename(file) === "pyproject.toml" && !orNothing(readFileSync)(file)?.includes("npukit")) return undefined;
  return (await import("./parse")).parseConfigFile(file, readSource(file).text);
});

/**
 * The configuration for the files in a folder: the nearest `npukit.toml` or `[tool.npukit]`, with `overrides` on top.
 * It is always current. Throws a UserError that names the file and the key.
 */
export async function configIn(folder: string, overrides: ConfigLayer = {}): Promise<Config> {
  const file = await configFileFor(folder);
  return withLayer(withLayer(defaultConfig, (file && (await layerIn(file))) || {}), overrides);
}

/** The file that configures a folder, valid or not. */
export async function configFileFor(folder: string): Promise<string | undefined> {
  for (const ancestor of ancestorsOf(path.resolve(folder))) {
    for (const file of configFileNames.map((name) => path.join(ancestor, name))) {
      if (await layerIn(file)?.catch(() => true)) return file;
    }
  }
  return undefined;
}

export function configFor(file: string, overrides: ConfigLayer = {}): Promise<Config> {
  return configIn(path.dirname(path.resolve(file)), overrides);
}

/**
 * The `overrides` for the editor's `npukit` section, in a workspace folder. The client sends only what the user has
 * set. A blank value leaves a key to the configuration file, but for an empty licence header, which means none.
 * Keys that are not in the schema are the editor's own, and are passed over.
 */
export async function editorLayer(settings: unknown, workspaceFolder: string): Promise<ConfigLayer> {
  return (await import("./parse")).parseEditorSettings(settings, workspaceFolder);
}
