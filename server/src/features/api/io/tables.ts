import { readFileSync } from "node:fs";
import path from "node:path";
import type { UnsupportedApis } from "../../../analysis/file";
import type { Definition } from "../../../facts/api";
import type { Recordings } from "../../../facts/recordings";
import { hardwareName, releaseLine } from "../../../facts/support";
import { say, UserError } from "../../../text/localized";
import { once } from "../../../text/remembered";
import { packageRoot } from "../../../workspace/files/paths";
import { Catalog } from "../catalog";
import type { KernelTable } from "../kernels";

let catalog: Catalog | undefined;
let recordings: Recordings | undefined;
let kernels: KernelTable | undefined;
const unsupported = new Map<string, UnsupportedApis>();

function read<Data>(name: string, folder = "data/generated"): Data {
  return JSON.parse(readFileSync(path.join(packageRoot(), folder, name), "utf8"));
}

/** The shipped tables. They stay out of the bundle and are read on first use, so `check` does not pay for them. */
export function shippedCatalog(): Catalog {
  catalog ??= new Catalog(
    read("support.json"),
    read("pytorch.json"),
    read<{ definitions: Record<string, Definition> }>("torch_npu.json").definitions,
  );
  return catalog;
}

export function shippedRecordings(): Recordings {
  recordings ??= read<Recordings>("recordings.json");
  return recordings;
}

export function shippedKernels(): KernelTable {
  kernels ??= read<KernelTable>("kernels.json", "server/src/facts/generated");
  return kernels;
}

/** By release line, the public names of the shipped PyTorch that it lacks. Only some older releases are known. */
export const shippedLacks = once(
  () => read<{ lacks: Readonly<Record<string, readonly string[]>> }>("releases.json").lacks,
);

/** What one table crosses out, under every alias. Throws a UserError for a release or hardware that has no table. */
export function unsupportedApis(release: string, hardware: string): UnsupportedApis {
  const key = JSON.stringify([release, hardware]);
  const found = unsupported.get(key) ?? crossedOut(shippedCatalog(), release, hardware);
  unsupported.set(key, found);
  return found;
}

function crossedOut(catalog: Catalog, askedRelease: string, askedHardware: string): UnsupportedApis {
  const { releases, apis } = catalog.tables;
  const release = releases.find((each) => releaseLine(each) === releaseLine(askedRelease));
  if (!release) throw noTable("release", askedRelease, releases);
  const entries = Object.entries(apis).flatMap(([name, all]) =>
    all.filter((entry) => entry.releases.includes(release)).map((entry) => ({ name, marks: entry.hardware })),
  );
  const hardware = hardwareName(askedHardware);
  // A few entries have a row for more hardware, which is too little to call a table.
  const columns = Object.keys(entries[0]?.marks ?? {});
  if (!columns.includes(hardware)) throw noTable("hardware", askedHardware, columns);
  const ticked = new Set(entries.filter(({ marks }) => marks[hardware]).map(({ name }) => name));
  const names = entries
    .filter(({ marks }) => marks[hardware] === false)
    .flatMap(({ name }) => [name, ...catalog.spellingsOf(catalog.resolve(name))])
    .filter((name) => !ticked.has(name));
  return { release, hardware, names: new Set(names) };
}

function noTable(key: string, value: string, known: readonly string[]): UserError {
  return new UserError(
    say(
      `unsupported-api has no table for ${key} = ${JSON.stringify(value)}; it has ${known.join(", ")}`,
      `unsupported-api 没有 ${key} = ${JSON.stringify(value)} 的支持清单；现有：${known.join("、")}`,
    ),
  );
}
