import { hardwareName } from "../../facts/support";
import { cellsOf, marks } from "../api/table-page";

const exception = /(?:<br>|，)?暂不支持<term>([^<]*)<\/term>/g;

/** The hardware that a table's verdicts in words leave out by name. There, a plain 是 speaks for it too. */
export function exceptionsIn(text: string): string[] {
  const found = text.matchAll(/(?:\| *|：)是(?:<br>|，)暂不支持<term>([^<]*)<\/term>/g);
  return [...new Set([...found].map(([, term = ""]) => term))];
}

/** A verdict in words that says yes of some hardware, and keeps what `former` said of the rest. */
export function verdictFor(
  former: string,
  hardware: readonly string[],
  exceptions: readonly string[],
  separator: string,
): string {
  const isNamed = (term: string): boolean => hardware.includes(hardwareName(term));
  if (/^[否-]?$/.test(former)) {
    const others = exceptions.filter((term) => !isNamed(term));
    return ["是", ...others.map((term) => `暂不支持<term>${term}</term>`)].join(separator);
  }
  return former.replace(exception, (whole, term) => (isNamed(term) ? "" : whole));
}

/** A row of an entry's table of hardware, ticked if it is for some of `hardware`. Otherwise it gets `cross`, if given. */
export function markedRow(row: string, hardware: readonly string[], tick: string, cross?: string): string {
  const [term = "", mark = ""] = row.startsWith("|") ? cellsOf(row) : [];
  if (!marks.has(mark)) return row;
  const isNamed = hardware.includes(hardwareName(term.replace(/<[^>]*>/g, "")));
  const wanted = isNamed ? (marks.get(mark) ? mark : tick) : (cross ?? mark);
  const at = row.lastIndexOf(mark);
  return row.slice(0, at) + wanted + row.slice(at + mark.length);
}

/** A tick or a cross as a page mostly spells it. */
export function markIn(text: string, isSupported: boolean): string {
  const count = (mark: string): number => text.split(`| ${mark} |`).length;
  const spellings = [...marks].flatMap(([mark, means]) => (means === isSupported ? [mark] : []));
  return spellings.reduce((best, each) => (count(each) > count(best) ? each : best));
}
