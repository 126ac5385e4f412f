import { anyHardware, hardwareName, type SupportEntry } from "../../facts/support";
import { factsInNote } from "./table-notes";

export interface TableEntry {
  readonly name: string;
  readonly entry: SupportEntry;
  /** The table's own words. */
  readonly note: string | undefined;
  /** Of its row or its heading, counted from 0. */
  readonly line: number;
}

/** Every entry of a page is in one of these lists. */
export interface TablePage {
  readonly entries: TableEntry[];
  /** Classes that have a heading only to hold their members. */
  readonly headingsOnly: string[];
  /** The first line of each entry that could not be read. */
  readonly unreadable: string[];
}

type Hardware = SupportEntry["hardware"];

export const marks: ReadonlyMap<string, boolean> = new Map([
  ["✔", true],
  ["&#10004;", true],
  ["是", true],
  ["✘", false],
  ["&#10007;", false],
  ["&#10008;", false],
  ["否", false],
]);

/** Reads one Markdown file of torch_npu's support tables: a section for each API or, formerly, a row. */
export function readTablePage(page: string, markdown: string): TablePage {
  const text = markdown.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return /^\| *API名称/m.test(text) ? readRows(page, text) : readSections(page, text);
}

/** Of the entries for one name, the one on the page of its own module: Named-Tensors.md repeats some of Tensor's. */
export function ownEntry(entries: readonly TableEntry[]): TableEntry | undefined {
  const isOwn = ({ name, entry }: TableEntry): boolean => name.startsWith(entry.page.slice(0, -3).replaceAll("-", "."));
  return entries.find(isOwn) ?? entries[0];
}

function entryOf(name: string, note: string | undefined, facts: SupportEntry, line: number): TableEntry {
  return { name, note, line, entry: { ...facts, ...factsInNote(note ?? "") } };
}

function isName(text: string): boolean {
  return /^\w+(\.\w+)*$/.test(text);
}

export function cellsOf(row: string): string[] {
  return row
    .split(/(?<!\\)\|/)
    .slice(1, -1)
    .map((cell) => cell.trim());
}

function readRows(page: string, text: string): TablePage {
  const result: TablePage = { entries: [], headingsOnly: [], unreadable: [] };
  let columns: string[] = [];
  for (const [line, row] of text.split("\n").entries()) {
    if (!/^\|(?![ :]*-)/.test(row)) continue;
    const cells = cellsOf(row);
    if (cells[0] === "API名称") {
      columns = cells;
      continue;
    }
    const cell = (title: string): string | undefined => cells[columns.indexOf(title)]?.replace(/^-$/, "") || undefined;
    // Remarks can follow the name, and a few rows give a note and no verdict.
    const name = /^\[?([\w.]*)/.exec(cell("API名称")?.replaceAll("\\", "") ?? "")?.[1] ?? "";
    const note = cell("限制与说明")?.replaceAll("<br>", "\n");
    const npuName = cell("NPU形式名称")?.replaceAll("\\", "");
    const hardware = verdictIn(cell("是否支持") ?? note ?? "") ?? {};
    if (isName(name)) result.entries.push(entryOf(name, note, { hardware, page, ...(npuName && { npuName }) }, line));
    else result.unreadable.push(row);
  }
  return result;
}

/** A verdict in words: yes or no, in all or by hardware, perhaps with "not yet on" some hardware. */
function verdictIn(text: string): Hardware | undefined {
  const hardware: Record<string, boolean> = {};
  if (/^[是否]/.test(text)) hardware[anyHardware] = text.startsWith("是");
  for (const [, name = "", mark] of text.matchAll(/<term>([^<]*)(?=<\/term>(?:\/<term>[^<]*<\/term>)*：([是否]))/g)) {
    hardware[hardwareName(name)] = mark === "是";
  }
  for (const [, name = ""] of text.matchAll(/暂不支持<term>([^<]*)/g)) hardware[hardwareName(name)] = false;
  return Object.keys(hardware).length > 0 ? hardware : undefined;
}

function readSections(page: string, text: string): TablePage {
  const result: TablePage = { entries: [], headingsOnly: [], unreadable: [] };
  let owner = "";
  let line = 0;
  for (const section of text.split(/^(?=#{2,3} |> *<font)/m)) {
    const [heading = ""] = section.split("\n", 1);
    const title = titleOf(heading);
    const isMember = heading.startsWith(">");
    const hasFields = /^\*\*(原生文档|支持情况|是否支持)\*\*/m.test(section);
    if (heading.startsWith("### ")) owner = title;
    if (hasFields) {
      const entry = readSection(page, isMember ? `${owner}.${title}` : title, section, line);
      if (entry) result.entries.push(entry);
      else result.unreadable.push(heading);
    } else if (isMember || (heading.startsWith("### ") && /^\|/m.test(section))) result.unreadable.push(heading);
    else if (heading.startsWith("### ")) result.headingsOnly.push(title);
    line += section.split("\n").length - 1;
  }
  return result;
}

export function titleOf(heading: string): string {
  return heading.replace(/<code>.*?<\/code>|_`\w+`_|<[^>]*>|^[#>]+|\(\)|\\/g, "").trim();
}

function readSection(page: string, title: string, section: string, line: number): TableEntry | undefined {
  const [body = "", note] = section.split(/^\*\*限制与说明\*\*：/m);
  const field = (label: string): string | undefined =>
    new RegExp(`^\\*\\*${label}\\*\\*：(.*)`, "m").exec(body)?.[1]?.replaceAll("\\", "").trim();
  const [, linkText = title, url = ""] = /^\[(.*?)\]\((.*)\)/.exec(field("原生文档") ?? "") ?? [];
  const verdict = field("是否支持");
  const hardware = verdict === undefined ? hardwareRows(body) : verdictIn(verdict);
  const name = fullName(linkText, title, url);
  if (!hardware || !isName(name)) return undefined;
  const link = /^https:\/\/(?:docs\.)?pytorch\.org\/docs\/[^/]+\/([\w./#%-]+)$/.exec(url)?.[1];
  const npuName = field("NPU ?形式名称");
  const words = note?.replace(/<\/?div[^>]*>/g, "").trim();
  return entryOf(name, words, { hardware, page, ...(link && { link }), ...(npuName && { npuName }) }, line);
}

/** A link's text often lacks its prefix, as `Tensor.abs` does. Its address, or else the heading, has it. */
function fullName(linkText: string, title: string, url: string): string {
  const linked = url.replace(/^.*[/#]|\.html$/g, "");
  const candidates = [linkText, ...[linked, title].filter((name) => name.endsWith(`.${linkText}`))];
  return (candidates.find((name) => name.startsWith("torch")) ?? `torch.${linkText}`).replace(/^(torch\.)+/, "torch.");
}

function hardwareRows(body: string): Hardware | undefined {
  const hardware: Record<string, boolean> = {};
  for (const row of body.match(/^\|(?![ :]*-| *硬件).*/gm) ?? []) {
    const [name = "", mark = ""] = cellsOf(row);
    const isSupported = marks.get(mark);
    if (isSupported === undefined) return undefined;
    hardware[hardwareName(name.replace(/<[^>]*>/g, ""))] = isSupported;
  }
  return Object.keys(hardware).length > 0 ? hardware : undefined;
}
