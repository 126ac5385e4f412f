import type { UnsupportedApis } from "../analysis/file";
import type { Severity } from "../rules/rule";

/** All that a check depends on besides the files' text. */
export interface Settings {
  /** Rule and group names to run, or undefined for the default rules. */
  readonly select: readonly string[] | undefined;
  /** Run these too. */
  readonly extendSelect: readonly string[];
  readonly ignore: readonly string[];
  readonly severity: Readonly<Record<string, Severity>>;
  /** `on`: TORCH_TRANSFER_TO_NPU is set outside the file. */
  readonly transfer: "auto" | "on";
  /** Installed modules that import transfer_to_npu, besides the known ones. */
  readonly adaptors: readonly string[];
  /** `several`: a test that skips without CUDA is meant for CUDA. `auto` goes by the project's own code. */
  readonly backends: "auto" | "npu" | "several";
  readonly release: string | undefined;
  readonly hardware: string | undefined;
  /** What the support table crosses out for the configured release and hardware. */
  readonly unsupported: UnsupportedApis | undefined;
}

export const defaultSettings: Settings = {
  select: undefined,
  extendSelect: [],
  ignore: [],
  severity: {},
  transfer: "auto",
  adaptors: [],
  backends: "auto",
  release: undefined,
  hardware: undefined,
  unsupported: undefined,
};
