import type { ApiKind } from "../../facts/api";
import { isNpuPath } from "../../facts/cuda-names";
import { anyHardware, compareReleases, type SupportEntry } from "../../facts/support";
import type { Api, Catalog } from "./catalog";
import type { Kernel } from "./kernels";
import { npuNameOf, type TransferEffect, transferEffectOn } from "./on-npu";
import { ownEntry, type TableEntry } from "./table-page";

/** The support tables of one release in a checkout. */
export interface LiveTable {
  readonly release: string;
  readonly entries: readonly TableEntry[];
}

export interface ReleaseSupport extends Pick<SupportEntry, "hardware" | "dtypes" | "cpuFallback" | "hasRemarks"> {
  readonly release: string;
  /** An API that is not listed is not verified. That does not make it unsupported. */
  readonly listed: boolean;
  /** The checkout's table for this release lacks it, though the shipped one has it. */
  readonly missingInCheckout?: true;
  /** Only from a checkout. */
  readonly note?: string;
  readonly pytorchUrl?: string;
  readonly tableUrl?: string;
}

/** All that npukit knows of an API. `npukit api --format json` prints this, so its keys are a promise. */
export interface ApiReport {
  readonly name: string;
  /** Whether PyTorch's public API or some table has it. */
  readonly known: boolean;
  readonly kind?: ApiKind | "namedtuple";
  readonly module?: string;
  readonly signature?: string;
  /** By parameter, and for `return`. */
  readonly annotations?: Readonly<Record<string, string>>;
  /** Of a namedtuple or a dataclass, also when the API is one of its members. */
  readonly fields?: readonly string[];
  readonly bases?: readonly string[];
  /** The version of the user's PyTorch, if it was asked. */
  readonly torch?: string;
  readonly kernel?: Kernel;
  /** The name of its entry in PyTorch's OpInfo database. */
  readonly opInfo?: string;
  /** The tables' name for it, if that is another: an alias, a base class's member or a CUDA twin. */
  readonly listedAs?: string;
  readonly npuName?: string;
  readonly transfer: TransferEffect;
  /** Oldest first. */
  readonly releases: readonly ReleaseSupport[];
  /** For a name that is not known. */
  readonly nearNames: readonly string[];
}

export function describeApi(catalog: Catalog, api: Api, live: readonly LiveTable[] = []): Omit<ApiReport, "nearNames"> {
  const { name, definition, owner } = api;
  const listedName = catalog.listedName(api) ?? name;
  const shipped = catalog.entriesOf(listedName);
  const names = [...new Set([listedName, name, ...catalog.spellingsOf(catalog.resolve(listedName))])];
  const releases = [...new Set([...catalog.tables.releases, ...live.map(({ release }) => release)])]
    .sort(compareReleases)
    .map((release) => {
      const entries = live.find((table) => table.release === release)?.entries ?? [];
      const inCheckout = names.map((each) => ownEntry(entries.filter((one) => isEntryFor(each, one)))).find(Boolean);
      const entry = shipped.find((each) => each.release === release);
      // Adding the entry is a part of the author's task, and the shipped ticks would hide that.
      if (entry && !inCheckout && entries.length > 0)
        return { release, listed: false, hardware: {}, missingInCheckout: true as const };
      return supportIn(catalog, release, entry, inCheckout);
    });
  const known = catalog.knows(api) || releases.some(({ listed }) => listed);
  const inTables = listedName === name ? shipped.findLast((entry) => entry.npuName)?.npuName : undefined;
  return {
    name,
    known,
    kind: definition?.fields ? "namedtuple" : definition?.kind,
    module: moduleOf(catalog, api),
    signature: definition?.signature,
    annotations: definition?.annotations,
    fields: (owner?.definition ?? definition)?.fields ?? (owner?.definition ?? definition)?.dataFields,
    bases: definition?.bases,
    opInfo: definition?.opInfo,
    listedAs: listedName === name ? undefined : listedName,
    npuName: inTables ?? npuNameOf(api),
    transfer: transferEffectOn(catalog, api),
    releases,
  };
}

/** A `torch.npu` name is described by its CUDA twin, which is defined elsewhere. */
function moduleOf(catalog: Catalog, { name, definition, owner, definedOn }: Api): string | undefined {
  if (isNpuPath(name)) return undefined;
  // The catalog files a member under its owner if it does not know the base that defines it.
  if (definition?.module && definedOn === owner?.identity) return definition.module;
  const home = definedOn && definedOn !== "tuple" ? catalog.resolve(definedOn) : owner;
  return (home?.definition ?? definition)?.module;
}

/** The former layout leaves the start off many names, and has no link that would supply it. */
export function isEntryFor(name: string, entry: TableEntry): boolean {
  return entry.name === name || (/^(?!torch\.).*\./.test(entry.name) && name.endsWith(`.${entry.name}`));
}

/** The checkout has the last word, except that one verdict for all hardware does not replace one for each. */
function supportIn(
  { tables }: Catalog,
  release: string,
  shipped: SupportEntry | undefined,
  inCheckout: TableEntry | undefined,
): ReleaseSupport {
  const entry = inCheckout?.entry ?? shipped;
  if (!entry) return { release, listed: false, hardware: {} };
  const isByHardware = Object.keys(entry.hardware).length > 0 && !(anyHardware in entry.hardware);
  const link = entry.link ?? shipped?.link;
  const { repository, commit, folder } = tables.source;
  return {
    release,
    listed: true,
    hardware: (isByHardware ? entry : (shipped ?? entry)).hardware,
    dtypes: entry.dtypes,
    cpuFallback: entry.cpuFallback,
    hasRemarks: entry.hasRemarks,
    note: inCheckout?.note,
    pytorchUrl: link && `https://pytorch.org/docs/${release.split(".", 2).join(".")}/${link}`,
    tableUrl:
      shipped && `${repository}/blob/${commit}/${folder}/pytorch_${release.replaceAll(".", "-")}/${shipped.page}`,
  };
}
