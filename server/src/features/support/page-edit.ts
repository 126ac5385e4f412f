import { releaseLine } from "../../facts/support";
import { groupedBy } from "../../text/grouping";
import type { Api } from "../api/catalog";
import { leafOf } from "../api/names";
import { npuNameOf } from "../api/on-npu";
import { cellsOf, type TableEntry, titleOf } from "../api/table-page";
import { linkLike } from "./link";
import type { Neighbour } from "./placement";
import { markedRow, markIn, verdictFor } from "./verdict";

/** What an entry is to say. */
export interface Support {
  readonly api: Api;
  readonly release: string;
  readonly hardware: readonly string[];
  /** Of the release's tables: see `exceptionsIn`. */
  readonly exceptions: readonly string[];
  /** PyTorch's page, if some table has it already. */
  readonly link: string | undefined;
}

const indent = '<div style="margin-left: 2em">';
const verdictLine = /^(\*\*是否支持\*\*：\s*)(.*?)(?=\s*$)/;
const blockStart = /^#{1,3} /;
const sectionStart = /^(#{1,3} |> *<font)/;
const fieldsEnd = /^(#{1,3} |> *<font|\*\*限制与说明)/;

/** Markdown would take a pair of these for emphasis. */
function escaped(name: string): string {
  return name.replace(/__\w+__/g, (special) => special.replaceAll("_", "\\_"));
}

/** One page of the tables, in either layout. Each edit gives the whole new text, in which all other bytes stay. */
export class PageEdit {
  /** Each with its line end. */
  private readonly lines: readonly string[];
  private readonly lineEnd: string;

  constructor(
    private readonly text: string,
    private readonly entries: readonly TableEntry[],
  ) {
    this.lines = text.split(/(?<=\n|\r(?!\n))/);
    this.lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  }

  updated({ line }: TableEntry, { hardware, exceptions }: Support): string {
    if (this.isRow(line)) {
      const cells = this.at(line).split(/(?<!\\)\|/);
      const column = this.columnsAbove(line).indexOf("是否支持") + 1;
      const ticked = (cell: string): string =>
        cell.replace(/(?<=^ *)(?! ).*?(?= *$)/, (former) => verdictFor(former, hardware, exceptions, "<br>"));
      return this.lines
        .with(line, cells.map((cell, at) => (at === column && at > 0 ? ticked(cell) : cell)).join("|"))
        .join("");
    }
    const end = this.next(line, fieldsEnd);
    const tick = markIn(this.text, true);
    const ticked = (each: string): string =>
      markedRow(each, hardware, tick).replace(
        verdictLine,
        (_, label, former) => label + verdictFor(former, hardware, exceptions, "，"),
      );
    return this.lines.map((each, at) => (at > line && at < end ? ticked(each) : each)).join("");
  }

  added(neighbour: Neighbour, support: Support): string {
    const { entry, side } = neighbour;
    if (!this.isRow(entry.line)) return this.withSection(neighbour, support);
    const { api, hardware, exceptions } = support;
    const cells: Readonly<Record<string, string | undefined>> = {
      API名称: /^\| *\[/m.test(this.text) ? this.linked(entry, support) : escaped(api.name),
      是否支持: verdictFor("", hardware, exceptions, "<br>"),
      NPU形式名称: npuNameOf(api),
    };
    const space = this.at(entry.line).startsWith("| ") ? " " : "";
    const row = this.columnsAbove(entry.line).map((title) => `${space}${cells[title] ?? "-"}${space}`);
    return this.inserted(entry.line + (side === "after" ? 1 : 0), `|${row.join("|")}|`);
  }

  private withSection({ entry, side }: Neighbour, support: Support): string {
    const { name, owner, definition } = support.api;
    const fields = this.fields(entry, support);
    const classHeading = (title: string): string =>
      (/^### (<code>.*?<\/code>|_`\w+`_) /m.exec(this.text)?.[0] ?? "### ") + escaped(title);
    const headingOf = (title: string | undefined): number =>
      this.lines.findIndex((each) => each.startsWith("### ") && titleOf(each) === title);
    const block = this.lines.findLastIndex((each, at) => at <= entry.line && blockStart.test(each));
    const beside = (parts: readonly string[]): string =>
      this.insertedAfterText(side === "before" ? block : this.next(block, blockStart), parts);

    if (!owner) {
      // A class may have a heading already, only to hold its members.
      const own = headingOf(name);
      if (own !== -1) return this.insertedAfterText(this.next(own, sectionStart), fields);
      return beside([
        definition?.kind === "class" ? classHeading(name) : `### ${escaped(name)}`,
        indent,
        ...fields,
        "</div>",
      ]);
    }
    const isCalled = definition?.kind !== "property" && definition?.kind !== "value";
    const member = [
      `> <font size="3">${escaped(leafOf(name))}${isCalled ? "()" : ""}</font>`,
      indent,
      ...fields,
      "</div>",
    ];
    const isSibling = entry.name === `${owner.name}.${leafOf(entry.name)}`;
    if (isSibling && block === entry.line) return beside([`### ${escaped(name)}`, ...member.slice(1)]);
    if (isSibling && side === "before") return this.insertedAfterText(entry.line, member);
    const holder = isSibling || entry.name === owner.name ? block : headingOf(owner.name);
    if (holder === -1) return beside([classHeading(owner.name), indent, ...member, "</div>"]);
    const end = this.next(holder, blockStart);
    const closing = this.lines.findLastIndex((each, at) => at > holder && at < end && each.trim() === "</div>");
    return this.insertedAfterText(closing === -1 ? end : closing, member);
  }

  /** In the form that most of the page's entries have. */
  private fields(neighbour: TableEntry, support: Support): string[] {
    const { api, hardware, exceptions } = support;
    const tableOf = ({ line }: TableEntry): string[] =>
      this.lines
        .slice(line, this.next(line, fieldsEnd))
        .filter((each) => each.startsWith("|"))
        .map((each) => each.trimEnd());
    const forms = groupedBy(this.entries.map(tableOf), (rows) => rows.length);
    const [rows = []] = [...forms.values()].sort((a, b) => b.length - a.length)[0] ?? [];
    const [tick, cross] = [markIn(this.text, true), markIn(this.text, false)];
    const npuName = npuNameOf(api);
    const npuLabel = /^\*\*NPU ?形式名称\*\*：/m.exec(this.text)?.[0];
    return [
      `**原生文档**：${this.linked(neighbour, support)}`,
      ...(npuName && npuLabel ? [npuLabel + escaped(npuName)] : []),
      ...(rows.length === 0
        ? [`**是否支持**：${verdictFor("", hardware, exceptions, "，")}`]
        : ["**支持情况**：", rows.map((row) => markedRow(row, hardware, tick, cross)).join("\n")]),
    ];
  }

  private linked(neighbour: TableEntry, { api, release, link }: Support): string {
    const [nearest] = this.entries
      .flatMap(({ name, line }) => {
        const own = this.isRow(line) ? this.at(line) : this.lines.slice(line, this.next(line, sectionStart)).join("");
        const found = /\]\(https:\/\/(?:docs\.)?pytorch\.org\/docs\/[^/]+\/([\w./#%-]+)\)/.exec(own)?.[1];
        return found ? [{ name, link: found, distance: Math.abs(line - neighbour.line) }] : [];
      })
      .sort((a, b) => a.distance - b.distance);
    const address = link ?? (nearest && linkLike(api, nearest));
    const name = escaped(api.name);
    return address ? `[${name}](https://pytorch.org/docs/${releaseLine(release)}/${address})` : name;
  }

  private at(line: number): string {
    return this.lines[line] ?? "";
  }

  private isRow(line: number): boolean {
    return this.at(line).startsWith("|");
  }

  private columnsAbove(line: number): string[] {
    return cellsOf(this.lines.slice(0, line).findLast((each) => /^\uFEFF?\| *API名称/.test(each)) ?? "");
  }

  /** The first later line of a kind, or the page's end. */
  private next(line: number, kind: RegExp): number {
    const found = this.lines.findIndex((each, at) => at > line && kind.test(each));
    return found === -1 ? this.lines.length : found;
  }

  /** Paragraphs, after the last text above a line. */
  private insertedAfterText(line: number, paragraphs: readonly string[]): string {
    const last = this.lines.findLastIndex((each, at) => at < line && each.trim() !== "");
    const isTight = last + 1 === line && line < this.lines.length;
    return this.inserted(last + 1, `\n${paragraphs.join("\n\n")}${isTight ? "\n" : ""}`);
  }

  private inserted(line: number, text: string): string {
    const before = this.lines.slice(0, line).join("");
    const whole = /(^|[\r\n])$/.test(before) ? `${text}\n` : `\n${text}`;
    return before + whole.replaceAll("\n", this.lineEnd) + this.lines.slice(line).join("");
  }
}
