import path from "node:path";
import { anyHardware, hardwareName, releaseLine } from "../../../facts/support";
import { advice } from "../../../text/advice";
import { type Localized, say, sentences, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { type DiskFile, readSource } from "../../../workspace/files/read";
import type { Api, Catalog } from "../../api/catalog";
import { type CheckoutRelease, checkoutFor, tablesIn } from "../../api/io/checkout";
import { type InquiryOptions, inquire } from "../../api/io/inquiry";
import { shippedCatalog, shippedLacks } from "../../api/io/tables";
import { isPrivate } from "../../api/names";
import { readTablePage, type TablePage } from "../../api/table-page";
import { type Addition, type EntryResult, refusals } from "../outcome";
import { PageEdit } from "../page-edit";
import { existingEntry, neighbourOf, pageFor } from "../placement";
import { releaseHas } from "../presence";
import { exceptionsIn } from "../verdict";

export interface SupportOptions extends InquiryOptions {
  /** On the user's word. With none, the kept logs decide. */
  readonly hardware?: readonly string[];
  /** Only these, which are then taken to have the APIs. */
  readonly releases?: readonly string[];
}

/** One release's pages, with the edits so far. */
class ReleaseTables {
  readonly pages: Map<string, TablePage>;
  readonly edits = new Map<string, { file: DiskFile; text: string }>();
  private readonly exceptions: readonly string[];

  constructor(readonly tables: CheckoutRelease) {
    this.pages = new Map(tables.pages);
    this.exceptions = exceptionsIn([...this.pages.keys()].map((page) => this.open(page).text).join("\n"));
  }

  private open(page: string): { file: DiskFile; text: string } {
    const edited = this.edits.get(page);
    if (edited) return edited;
    const file = readSource(path.join(this.tables.folder, page));
    return { file, text: file.text };
  }

  write(catalog: Catalog, api: Api, hardware: readonly string[]): Pick<EntryResult, "outcome" | "page"> {
    const existing = existingEntry(catalog, api, this.pages);
    const page = existing?.entry.page ?? pageFor(api, this.pages);
    const entries = this.pages.get(page ?? "")?.entries ?? [];
    const neighbour = neighbourOf(api.name, entries);
    if (page === undefined || !neighbour) return { outcome: "no-page" };
    const { file, text: before } = this.open(page);
    const link = catalog.tables.apis[api.name]?.findLast((entry) => entry.link)?.link;
    const support = { api, hardware, link, release: this.tables.release, exceptions: this.exceptions };
    const edit = new PageEdit(before, entries);
    const text = existing ? edit.updated(existing, support) : edit.added(neighbour, support);

    // The pages are written by hand, so one may have a form that the edit does not fit.
    const after = readTablePage(page, text);
    const said = existingEntry(catalog, api, new Map([[page, after]]))?.entry.hardware ?? {};
    const isRight = hardware.every((each) => said[each] ?? said[anyHardware]);
    if (!isRight || after.entries.length !== entries.length + (existing ? 0 : 1))
      return { outcome: "by-hand", page: file.path };
    if (text === before) return { outcome: "unchanged", page: file.path };
    this.pages.set(page, after);
    this.edits.set(page, { file, text });
    return { outcome: existing ? "updated" : "added", page: file.path };
  }
}

/** The hardware that the tables have a row for. */
export function tableHardware(): string[] {
  return Object.keys(Object.values(shippedCatalog().tables.apis)[0]?.[0]?.hardware ?? {});
}

function tablesFor(checkout: string | undefined, releases: readonly string[]): CheckoutRelease[] {
  const all = checkout === undefined ? [] : tablesIn(checkout);
  if (all.length === 0) throw new UserError(refusals.noTables);
  const isOf = (asked: string, { release }: CheckoutRelease): boolean => releaseLine(asked) === releaseLine(release);
  const unknown = releases.find((asked) => !all.some((each) => isOf(asked, each)));
  if (unknown !== undefined)
    throw new UserError(
      refusals.unknown(
        unknown,
        all.map(({ release }) => release),
      ),
    );
  return all.filter((each) => releases.length === 0 || releases.some((asked) => isOf(asked, each)));
}

/** Works out the edits to the support tables of the checkout around a folder. It writes nothing. */
export async function supportAdditions(
  typed: readonly string[],
  folder: string,
  config: Config,
  options: SupportOptions = {},
): Promise<Addition<DiskFile>> {
  const { releases = [] } = options;
  const names = [...new Set(typed.map((name) => shippedCatalog().lookUp(name).name))];
  const secret = names.find(isPrivate);
  if (secret) throw new UserError(refusals.private(secret));
  const given = (options.hardware ?? []).map(hardwareName);
  const wrong = options.hardware?.find((each) => !tableHardware().includes(hardwareName(each)));
  if (wrong !== undefined) throw new UserError(refusals.unknown(wrong, tableHardware()));
  const checkout = checkoutFor(folder, config);
  const all = tablesFor(checkout, releases).map((tables) => new ReleaseTables(tables));
  const inquiry = await inquire(names, config, options);
  const { catalog } = inquiry;
  const results: EntryResult[] = [];
  const notes: Localized[] = [...inquiry.notes];

  for (const name of names) {
    const asked = catalog.resolve(name);
    // The tables list a torch.npu name under its CUDA twin.
    const api = /^torch(_npu)?\.npu\./.test(name) ? catalog.resolve(asked.identity) : asked;
    const isListed = all.some(({ pages }) => existingEntry(catalog, api, pages));
    const doubt = isListed ? undefined : inquiry.doubtAbout(asked);
    if (doubt && (doubt.isWrong || releases.length === 0)) {
      throw new UserError(sentences(doubt.text, doubt.isWrong ? undefined : refusals.nameReleases));
    }
    if (!api.name.startsWith("torch.") || (api !== asked && !isListed && !api.definition))
      throw new UserError(refusals.notNative(name));
    if (api.definition?.kind === "module" && !isListed) throw new UserError(refusals.module(name));
    const proofs =
      given.length > 0 ? [] : await (await import("./proof")).proofsOf(catalog, asked, checkout ?? folder, config);
    if (given.length + proofs.length === 0) throw new UserError(refusals.unproved(name));
    const isShipped = shippedCatalog().resolve(api.name).definition !== undefined;
    if (!isShipped && !isListed && given.length > 0 && releases.length === 0) notes.push(uncheckedReleases(name));

    for (const each of all) {
      const { release } = each.tables;
      const proved = proofs.filter((proof) => proof.release === releaseLine(release)).map((proof) => proof.hardware);
      const hardware = [...new Set([...given, ...proved])];
      const isSure = releases.length + proved.length > 0 || existingEntry(catalog, api, each.pages) !== undefined;
      const has = isSure || releaseHas(catalog, shippedLacks(), api, release);
      const result = { name: api.name, release, hardware };
      if (!has) results.push({ ...result, outcome: has === false ? "absent" : "unknown" });
      else if (hardware.length === 0) results.push({ ...result, outcome: "unproved" });
      else results.push({ ...result, ...each.write(catalog, api, hardware) });
    }
  }
  if (results.some(({ outcome }) => outcome === "added")) notes.push(toReview);
  return { results, notes, edits: all.flatMap(({ edits }) => [...edits.values()]) };
}

const toReview = say(
  "In a new entry, other hardware is marked as not supported yet, and the link is guessed from the links near it. Open the link, and add any limits.",
  "新条目中的其他硬件标为暂不支持，链接仿照相邻条目生成。请打开链接核对，并补充限制与说明。",
);

function uncheckedReleases(name: string): Localized {
  return advice(
    say(
      `npukit has no record of which releases have ${name}. If one lacks it, name the others with --release.`,
      `npukit 没有记录哪些版本包含 ${name}。如果某个版本没有它，请用 --release 指定其余版本。`,
    ),
    say(
      `npukit has no record of which releases have ${name}. If one lacks it, undo the change to its table.`,
      `npukit 没有记录哪些版本包含 ${name}。如果某个版本没有它，请撤销对该版本清单的修改。`,
    ),
  );
}
