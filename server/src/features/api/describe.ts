import type { ApiKind } from "../../facts/api";
import { isNpuPath } from "../../facts/cuda-names";
import { anyHardware, compareReleases, type SupportEntry } from "../../facts/support";
import type { Api, Catalog } from "./catalog";
import { nearNames } from "./near-names";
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
  /** Of a namedtuple, also when the API is one of its members. */
  readonly fields?: readonly string[];
  /** The tables' name for it, if that is another: an alias, a base class's member or a CUDA twin. */
  readonly listedAs?: string;
  readonly npuName?: string;
  readonly transfer: TransferEffect;
  /** Oldest first. */
  readonly releases: readonly ReleaseSupport[];
  /** For a name that is not known. */
  readonly nearNames: readonly string[];
}

export function describeApi(catalog: Catalog, api: Api, live: readonly LiveTable[] = []): ApiReport {
  const { name, definition, owner } = api;
  const listedName = catalog.listedName(api) ?? name;
  const shipped = catalog.entriesOf(listedName);
  const releases = [...new Set([...catalog.tables.releases, ...live.map(({ release }) => release)])]
    .sort(compareReleases)
    .map((release) => {
      const entries = live.find((table) => table.release === release)?.entries ?? [];
      const inCheckout = ownEntry(entries.filter((each) => isEntryFor(listedName, each)));
      const entry = shipped.find((each) => each.release === release);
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
    fields: (owner?.definition ?? definition)?.fields,
    listedAs: listedName === name ? undefined : listedName,
    npuName: inTables ?? npuNameOf(api),
    transfer: transferEffectOn(catalog, api),
    releases,
    nearNames: known ? [] : nearNames(catalog, api),
  };
}

/** A `torch.npu` name is described by its CUDA twin, which is defined elsewhere. */
function moduleOf(catalog: Catalog, { name, definition, owner, definedOn }: Api): string | undefined {
  if (isNpuPath(name)) return undefined;
  const home = definedOn && definedOn !== "tuple" ? catalog.resolve(definedOn) : owner;
  return (home?.definition ?? definition)?.module;
}

/** The former layout leaves the start off many names, and has no link that would supply it. */
function isEntryFor(name: string, entry: TableEntry): boolean {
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
