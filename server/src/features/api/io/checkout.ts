import path from "node:path";
import { compareReleases } from "../../../facts/support";
import type { Config } from "../../../workspace/config/config";
import { cachedByPath } from "../../../workspace/files/cache";
import { ancestorsOf } from "../../../workspace/files/paths";
import { disk } from "../../../workspace/files/tree";
import { readTablePage, type TablePage } from "../table-page";

export const tablesFolder = "docs/zh/api/native_api";
const formerTablesFolder = "docs/zh/native_apis";

export interface CheckoutRelease {
  readonly release: string;
  readonly folder: string;
  readonly pages: ReadonlyMap<string, TablePage>;
}

const pageAt = cachedByPath((file) => readTablePage(path.basename(file), disk.textOf(file) ?? ""));

/** The torch_npu checkout that the configuration names, or else the one that a folder is in. */
export function checkoutFor(folder: string, { checkout }: Pick<Config, "checkout">): string | undefined {
  const isCheckout = (root: string): boolean =>
    ["torch_npu/npu", tablesFolder, formerTablesFolder].some(
      (inner) => disk.namesIn(path.join(root, inner)).length > 0,
    );
  return checkout ?? ancestorsOf(path.resolve(folder)).find(isCheckout);
}

/** The support tables in a checkout, oldest release first. Some branches have none. */
export function tablesIn(checkout: string): CheckoutRelease[] {
  return [tablesFolder, formerTablesFolder]
    .map((folder) => path.join(checkout, folder))
    .flatMap((folder) => disk.namesIn(folder).flatMap((name) => releaseIn(path.join(folder, name)) ?? []))
    .sort((a, b) => compareReleases(a.release, b.release));
}

function releaseIn(folder: string): CheckoutRelease | undefined {
  const release = /^pytorch_(\d+(?:-\d+)+)$/.exec(path.basename(folder))?.[1]?.replaceAll("-", ".");
  if (release === undefined) return undefined;
  const pages = new Map<string, TablePage>();
  for (const name of disk.namesIn(folder)) {
    const page = name.endsWith(".md") ? pageAt(path.join(folder, name)) : undefined;
    if (page) pages.set(name, page);
  }
  return { release, folder, pages };
}
