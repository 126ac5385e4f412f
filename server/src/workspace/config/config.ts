import type { Severity } from "../../rules/rule";

/** Where and how a test file is run. */
export interface Environment {
  readonly python: string;
  /** A script to source first. */
  readonly setup?: string;
  /** A container's name. */
  readonly docker?: string;
  /** A host. */
  readonly ssh?: string;
  readonly sshOptions: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** From absolute local folders to where the host or the container sees them. */
  readonly paths: Readonly<Record<string, string>>;
  readonly release?: string;
  readonly runner?: "script" | "pytest";
  /** In seconds. */
  readonly timeout?: number;
}

/** Globs, with the folder that they start from. */
export interface Patterns {
  readonly base: string;
  readonly globs: readonly string[];
}

/** All that the user has configured for a file. Local paths are absolute. */
export interface Config {
  readonly enable: boolean;
  readonly select?: readonly string[];
  readonly extendSelect: readonly string[];
  readonly ignore: readonly string[];
  readonly severity: Readonly<Record<string, Severity>>;
  readonly include?: Patterns;
  readonly exclude?: Patterns;
  readonly transfer: "auto" | "on";
  /** Installed modules that import transfer_to_npu. */
  readonly adaptors?: readonly string[];
  readonly backends?: "auto" | "npu" | "several";
  readonly release?: string;
  readonly hardware?: string;
  /** A torch_npu checkout. */
  readonly checkout?: string;
  /** A PyTorch checkout. */
  readonly upstream?: string;
  /** An absolute path, or a name to look up on PATH. */
  readonly python?: string;
  /** The file that sets `python`, or null if the editor's settings do. */
  readonly pythonFrom?: string | null;
  readonly licenseHeader?: string;
  readonly environments: Readonly<Record<string, Environment>>;
}

/** What one source sets: a file, the editor or the command line. */
export type ConfigLayer = Partial<Config>;

export const defaultConfig: Config = {
  enable: true,
  extendSelect: [],
  ignore: [],
  severity: {},
  transfer: "auto",
  environments: {},
};

/** A key that the layer sets replaces the one below, but the tables of severities and environments merge by name. */
export function withLayer(config: Config, layer: ConfigLayer): Config {
  return {
    ...config,
    ...Object.fromEntries(Object.entries(layer).filter(([, value]) => value !== undefined)),
    severity: { ...config.severity, ...layer.severity },
    environments: { ...config.environments, ...layer.environments },
  };
}

export type RuleChoice = Pick<ConfigLayer, "select" | "extendSelect" | "ignore">;

/** Unlike a layer, flags adjust the configured choice of rules. Only `select` starts afresh. */
export function withCommandLine(config: Config, { select, extendSelect = [], ignore = [] }: RuleChoice): Config {
  if (select) return { ...config, select, extendSelect, ignore };
  const stillIgnored = config.ignore.filter((name) => !extendSelect.includes(name));
  return { ...config, extendSelect: [...config.extendSelect, ...extendSelect], ignore: [...stillIgnored, ...ignore] };
}
