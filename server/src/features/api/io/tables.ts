import { readFileSync } from "node:fs";
import path from "node:path";
import type { UnsupportedApis } from "../../../analysis/file";
import { hardwareName, releaseLine } from "../../../facts/support";
import { say, UserError } from "../../../text/localized";
import { packageRoot } from "../../../workspace/files/paths";
import { Catalog } from "../catalog";

let catalog: Catalog | undefined;
const unsupported = new Map<string, UnsupportedApis>();

/** The shipped tables. They stay out of the bundle and are read on first use, so `check` does not pay for them. */
export function shippedCatalog(): Catalog {
  const read = <Data>(name: string): Data =>
    JSON.parse(readFileSync(path.join(packageRoot(), "data/generated", name), "utf8"));
  catalog ??= new Catalog(read("support.json"), read("pytorch.json"));
  return catalog;
}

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
