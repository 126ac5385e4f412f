import path from "node:path";
import type { Placement } from "../analysis/domain/values";
import type { Mention } from "../analysis/flow";
import { moveSpan } from "../fixes/placements";
import type { SourceFile } from "../semantic/project";
import type { Node } from "../syntax/ast";
import { nameSpan } from "../syntax/edits";
import type { Span } from "../text/edits";
import { Lines } from "../text/lines";
import { type Localized, say } from "../text/localized";
import { finish } from "../text/task";
import { type Analysis, analyzingAt } from "./analysis";
import { elsewhereOf } from "./other-files";
import type { Settings } from "./settings";

function spanOfName(node: Mention["node"]): Span {
  if (node.kind === "attribute") return nameSpan(node);
  return { start: node.start, end: node.kind === "parameter" ? node.start + node.name.length : node.end };
}

/** The names that are on one device every time that they are reached. */
function placedNames(mentions: readonly Mention[]): Map<Mention["node"], Placement> {
  const placed = new Map<Mention["node"], Placement>();
  const unsure = new Set<Node>();
  for (const { node, at, context } of mentions) {
    if (context.reach === "unreachable" || context.reach === "dormant") continue;
    const earlier = placed.get(node) ?? at;
    if (at && earlier?.place === at.place && (at.place === "cpu" || at.place === "npu")) placed.set(node, earlier);
    else unsure.add(node);
  }
  return new Map([...placed].filter(([node]) => !unsure.has(node)));
}

/** The line that put a value where it is, which may be in another file. */
function originOf(analysis: Analysis, { place, by }: Placement, lines: Lines): { label: Localized; code: string } {
  const span = moveSpan(by);
  const other = elsewhereOf(analysis, { ...span, message: say("", "") });
  const { line } = other?.start ?? lines.positionAt(span.start);
  const name = place.toUpperCase();
  // The name goes into Markdown.
  const file = other && path.basename(other.file).replace(/[^\p{L}\p{N}_. -]/gu, "?");
  const label = file
    ? say(
        `On the ${name}, put there by line ${line + 1} of \`${file}\``,
        `位于 ${name}，由 \`${file}\` 第 ${line + 1} 行放置`,
      )
    : say(`On the ${name}, put there by line ${line + 1}`, `位于 ${name}，由第 ${line + 1} 行放置`);
  return { label, code: other?.code ?? lines.textOf(line) };
}

/** A code block that no run of backticks in the code can end. */
function fenced(code: string): string {
  const longest = Math.max(2, ...[...code.matchAll(/`+/g)].map((run) => run[0].length));
  const fence = "`".repeat(longest + 1);
  return `${fence}python\n${code}\n${fence}`;
}

/** The device of the name at an offset, and the line that put it there. */
export function deviceAt(
  file: SourceFile,
  settings: Settings,
  offset: number,
): (Span & { readonly markdown: Localized }) | undefined {
  const covers = ({ node }: Mention): boolean => spanOfName(node).start <= offset && offset <= spanOfName(node).end;
  const analysis = finish(analyzingAt(file, settings, offset));
  const [found] = placedNames(analysis.flow.mentions.filter(covers));
  if (!found) return undefined;
  const [node, at] = found;
  const origin = originOf(analysis, at, new Lines(file.text));
  const code = fenced(origin.code.trim().slice(0, 160));
  const { en, zh } = origin.label;
  return { ...spanOfName(node), markdown: say(`${en}:\n\n${code}`, `${zh}：\n\n${code}`) };
}

export interface DeviceHint {
  readonly offset: number;
  readonly label: string;
  readonly tooltip: Localized;
}

/** The device of each name where it is assigned. */
export function deviceHints(file: SourceFile, settings: Settings): DeviceHint[] {
  const lines = new Lines(file.text);
  const analysis = finish(analyzingAt(file, settings));
  const assigned = analysis.flow.mentions.filter(({ isWrite, node }) => isWrite && node.kind !== "parameter");
  return [...placedNames(assigned)]
    .map(([node, at]) => ({ offset: node.end, label: at.place, tooltip: originOf(analysis, at, lines).label }))
    .sort((a, b) => a.offset - b.offset);
}
