import { homedir } from "node:os";
import path from "node:path";
import type { z } from "zod";
import { type Localized, say, UserError } from "../../text/localized";
import { fileError } from "../files/errors";
import type { ConfigLayer, Environment } from "./config";
import { describeIssue } from "./issues";
import { configSchema, type environmentSchema } from "./schema";
import { readToml } from "./toml";

type Table = Record<string, unknown>;

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function mapEntries<A, B>(table: Record<string, A>, change: (key: string, value: A) => [string, B]): Record<string, B> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => change(key, value)));
}

/** Undefined for a pyproject.toml with no `[tool.npukit]`. */
export function parseConfigFile(file: string, text: string): ConfigLayer | undefined {
  const document = readToml(file, text);
  const shared = path.basename(file) === "pyproject.toml";
  const section = shared ? isTable(document.tool) && document.tool.npukit : document;
  if (section === undefined || section === false) return undefined;
  const result = configSchema.safeParse(section, { reportInput: true });
  if (result.success) return toLayer(result.data, path.dirname(file));
  throw fileError(
    file,
    describeIssue(result.error, (keys) => [...(shared ? ["tool", "npukit"] : []), ...keys].join(".")),
  );
}

export function parseEditorSettings(settings: unknown, workspaceFolder: string): ConfigLayer {
  const set = Object.entries(isTable(settings) ? withKebabKeys(settings) : {}).filter(
    ([key, value]) => key in configSchema.shape && !isBlank(key, value),
  );
  const section = Object.fromEntries(set);
  if (isTable(section.environments)) {
    section.environments = mapEntries(section.environments, (name, each) => [
      name,
      isTable(each) ? withKebabKeys(each) : each,
    ]);
  }
  const result = configSchema.safeParse(section, { reportInput: true });
  if (result.success) return toLayer(result.data, workspaceFolder);
  const problem: Localized = describeIssue(result.error, (keys) => ["npukit", ...keys.map(editorKey)].join("."));
  throw new UserError(say(`Settings: ${problem.en}`, `设置：${problem.zh}`));
}

function isBlank(key: string, value: unknown): boolean {
  if (value === "") return key !== "license-header";
  return value === null || value === undefined || (typeof value === "object" && Object.keys(value).length === 0);
}

function withKebabKeys(table: Table): Table {
  return mapEntries(table, (key, value) => [key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`), value]);
}

/** The second key of a path is a rule's or an environment's name, which is spelt the same everywhere. */
function editorKey(key: string, depth: number): string {
  return depth === 1 ? key : key.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

function localPath(base: string, written: string): string {
  return path.resolve(base, written.replace(/^~(?=$|[\\/])/, homedir));
}

/** A bare name is left for the shell's PATH. */
function programPath(base: string, written: string): string {
  return /[\\/]/.test(written) ? localPath(base, written) : written;
}

function toLayer(written: z.infer<typeof configSchema>, base: string): ConfigLayer {
  const { "extend-select": extendSelect, "license-header": licenseHeader, ...rest } = written;
  const { include, exclude, checkout, upstream, python, environments = {} } = written;
  return {
    ...rest,
    severity: written.severity as ConfigLayer["severity"],
    extendSelect,
    licenseHeader,
    include: include && { base, globs: include },
    exclude: exclude && { base, globs: exclude },
    checkout: checkout && localPath(base, checkout),
    upstream: upstream && localPath(base, upstream),
    python: python && programPath(base, python),
    environments: mapEntries(environments, (name, each) => [name, toEnvironment(each, base)]),
  };
}

function toEnvironment(written: z.infer<typeof environmentSchema>, base: string): Environment {
  const { "ssh-options": sshOptions = [], python = "python", setup, env = {}, paths = {}, ...rest } = written;
  // On a host or in a container, these two are paths over there.
  const local = rest.ssh === undefined && rest.docker === undefined;
  return {
    ...rest,
    python: local ? programPath(base, python) : python,
    setup: local && setup ? localPath(base, setup) : setup,
    sshOptions,
    env,
    paths: mapEntries(paths, (here, there) => [localPath(base, here), there]),
  };
}
