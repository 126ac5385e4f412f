/** The hardware of a table that names none, as those in the former layout do. */
export const anyHardware = "any";

/** "This argument takes only these dtypes", on the hardware named or else on all. */
export interface DtypeNote {
  readonly argument?: string;
  /** As PyTorch names them: `float32`. */
  readonly dtypes: readonly string[];
  readonly hardware?: readonly string[];
}

/** What one release's support table says of one API. */
export interface SupportEntry {
  /** A tick or a cross, by hardware. */
  readonly hardware: Readonly<Record<string, boolean>>;
  readonly dtypes?: readonly DtypeNote[];
  readonly npuName?: string;
  readonly cpuFallback?: true;
  /** The table's note says more than the fields above do. */
  readonly hasRemarks?: true;
  /** The table's file. */
  readonly page: string;
  /** PyTorch's page, below the root of that release's documentation. */
  readonly link?: string;
}

/** data/generated/support.json. Releases that say the same of an API share one entry. */
export interface SupportTables {
  readonly format: 1;
  readonly source: {
    readonly repository: string;
    readonly commit: string;
    readonly folder: string;
    readonly credit: string;
  };
  /** Oldest first. */
  readonly releases: readonly string[];
  readonly apis: Readonly<Record<string, readonly (SupportEntry & { readonly releases: readonly string[] })[]>>;
}

/** `2.12` for `2.12.0`, `v2.12.1` and `2.12.0.post1`: one table serves all the patch releases. */
export function releaseLine(release: string): string | undefined {
  return /^v?(\d+\.\d+)(?!\d)/.exec(release.trim())?.[1];
}

export function compareReleases(a: string, b: string): number {
  return a.localeCompare(b, "en", { numeric: true });
}

/** `A2` for `Atlas A2 训练系列产品`, `atlas a2` and `A2`; `Atlas` for the first training series, which has no number. */
export function hardwareName(written: string): string {
  const model = written.replace(/atlas|ascend|训练系列产品/gi, "").trim();
  return model === "" ? "Atlas" : model.toUpperCase();
}

/** The tables' name for the product that holds a chip, which `torch.npu.get_device_name` gives. */
export function hardwareOfDevice(device: string): string | undefined {
  if (/^Ascend910B\d/.test(device)) return "A2";
  if (/^Ascend910_93\d\d/.test(device)) return "A3";
  return device.startsWith("Ascend950DT") ? "950DT" : undefined;
}
