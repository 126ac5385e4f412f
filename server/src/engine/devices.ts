import type { Placement } from "../analysis/domain/values";
import type { Mention } from "../analysis/flow";
import type { SourceFile } from "../analysis/neighbours";
import { moveSpan } from "../fixes/placements";
import type { Node } from "../syntax/ast";
import { nameSpan } from "../syntax/edits";
import { wordPattern } from "../syntax/words";
import type { Span } from "../text/edits";
import { Lines } from "../text/lines";
import { type Localized, say } from "../text/localized";
import { analyze } from "./analysis";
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

function describe({ place, by }: Placement, lines: Lines): Localized {
  const line = lines.positionAt(moveSpan(by).start).line + 1;
  const name = place.toUpperCase();
  return say(`On the ${name}, put there by line ${line}`, `位于 ${name}，由第 ${line} 行放置`);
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
  const word =
    (/[\w\u0080-\uffff]*$/.exec(file.text.slice(Math.max(0, offset - 200), offset))?.[0] ?? "") +
    (/^[\w\u0080-\uffff]*/.exec(file.text.slice(offset, offset + 200))?.[0] ?? "");
  if (!word) return undefined;
  const covers = ({ node }: Mention): boolean => spanOfName(node).start <= offset && offset <= spanOfName(node).end;
  const mentionsBy = (cues?: RegExp): Mention[] => analyze(file, settings, cues).flow.mentions.filter(covers);
  // The check's own analysis is at hand, and has every function that uses a device.
  const checked = mentionsBy();
  const [found] = placedNames(checked.length > 0 ? checked : mentionsBy(wordPattern([word])));
  if (!found) return undefined;
  const [node, at] = found;
  const lines = new Lines(file.text);
  const code = fenced(
    lines
      .textOf(lines.positionAt(moveSpan(at.by).start).line)
      .trim()
      .slice(0, 160),
  );
  const { en, zh } = describe(at, lines);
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
  const assigned = analyze(file, settings, /=/).flow.mentions.filter(
    ({ isWrite, node }) => isWrite && node.kind !== "parameter",
  );
  return [...placedNames(assigned)]
    .map(([node, at]) => ({ offset: node.end, label: at.place, tooltip: describe(at, lines) }))
    .sort((a, b) => a.offset - b.offset);
}
