import { homedir } from "node:os";
import path from "node:path";
import type { z } from "zod";
import { say, UserError } from "../../text/localized";
import type { ConfigLayer, Environment, Patterns } from "./config";
import { relativeGlob } from "./globs";
import { type Fault, faultsIn, type NameOf } from "./issues";
import { configError, type Mistake } from "./mistakes";
import { configSchema, type environmentSchema } from "./schema";
import { placeOfKey, readToml } from "./toml";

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
  const prefix = shared ? ["tool", "npukit"] : [];
  const mistake = ({ keys, item, message }: Fault): Mistake => ({
    ...placeOfKey(text, [...prefix, ...keys], item),
    message,
  });
  const nameOf: NameOf = (keys) => [...prefix, ...keys].join(".");
  const layer = validated(section, path.dirname(file), nameOf, (first, others) =>
    configError(file, [mistake(first), ...others.map(mistake)]),
  );
  return layer.python === undefined ? layer : { ...layer, pythonFrom: file };
}

function validated(
  section: unknown,
  base: string,
  nameOf: NameOf,
  failure: (first: Fault, others: readonly Fault[]) => UserError,
): ConfigLayer {
  const { data, error } = configSchema.safeParse(section, { reportInput: true });
  const [first, ...others] = error ? faultsIn(error, nameOf) : strayGlobs(data, base, nameOf);
  if (first) throw failure(first, others);
  return toLayer(data ?? {}, base);
}

function strayGlobs(written: z.infer<typeof configSchema>, base: string, nameOf: NameOf): Fault[] {
  return (["include", "exclude"] as const).flatMap((key) =>
    (written[key] ?? [])
      .filter((item) => relativeGlob(base, expanded(item)) === undefined)
      .map((item) => {
        const message = say(
          `${nameOf([key])}: "${item}" is outside ${base}, so it would match nothing`,
          `${nameOf([key])}：“${item}”不在 ${base} 之内，不会匹配任何文件`,
        );
        return { keys: [key], item, message };
      }),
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
  const layer = validated(
    section,
    workspaceFolder,
    (keys) => ["npukit", ...keys.map(editorKey)].join("."),
    ({ message }) => new UserError(say(`Settings: ${message.en}`, `设置：${message.zh}`)),
  );
  return layer.python === undefined ? layer : { ...layer, pythonFrom: null };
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

function expanded(written: string): string {
  return written.replace(/(?<=^!?)~(?=$|[\\/])/, homedir);
}

function localPath(base: string, written: string): string {
  return path.resolve(base, expanded(written));
}

function patternsOf(base: string, globs: readonly string[]): Patterns {
  return { base, globs: globs.flatMap((glob) => relativeGlob(base, expanded(glob)) ?? []) };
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
    include: include && patternsOf(base, include),
    exclude: exclude && patternsOf(base, exclude),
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
