import { applyEdits, type Edit, normalize, type Span } from "../text/edits";
import type { Module, Node } from "./ast";
import { hasError } from "./line";
import { parseModule } from "./module";
import { descendants, nodeAt } from "./walk";

function isBadSyntax(node: Node): boolean {
  return node.kind === "unfinished" || (node.kind === "opaque" && node.type === "ERROR");
}

function isInBadSyntax(module: Module, span: Span): boolean {
  for (let node: Node | undefined = nodeAt(module, span); node; node = node.parent) if (isBadSyntax(node)) return true;
  return false;
}

/** The offset of the first line that does not parse. It parses every function's body. */
export function firstBadSyntax(module: Module): number | undefined {
  // What follows `case` and `except` is no expression, and is read only as far as it looks like one.
  const isPattern = ({ parent, kind }: Node): boolean =>
    kind === "opaque" && parent?.kind === "arm" && /^(case|except)$/.test(parent.keyword);
  const statement = descendants(module, (node) => "body" in node || "arms" in node).find(
    (node) => isBadSyntax(node) && !isPattern(node),
  );
  const offsets = [statement?.start, firstBadLayout(module)?.start].filter((offset) => offset !== undefined);
  return offsets.length > 0 ? Math.min(...offsets) : undefined;
}

/** A line that is left open, a header with no colon or no block, or an indentation that fits no block. */
function firstBadLayout({ text, lines }: Module): Span | undefined {
  const indents = [0];
  return lines.find(({ indent, header, closers, start, end }, index) => {
    if (lines[index - 1]?.header) indents.push(indent);
    while (indent < (indents.at(-1) ?? 0)) indents.pop();
    const opensBlock = text[end] === ":" && (lines[index + 1]?.indent ?? 0) > indent;
    if ((header === "def" || header === "class") && opensBlock && hasError(text, start, end + 1)) return true;
    return closers !== "" || indent !== indents.at(-1) || (header !== undefined && !opensBlock);
  });
}

/** The edits in order, or none if Python could not read what they make of a place that it could read before. */
export function ifSound(module: Module, given: readonly Edit[]): Edit[] {
  const edits = normalize(given);
  if (edits.length === 0) return edits;
  const after = parseModule(applyEdits(module.text, edits));
  if (module.isWhole && !after.isWhole) return [];
  let shift = 0;
  for (const edit of edits) {
    const start = edit.start + shift;
    const end = start + edit.text.trimEnd().length;
    const breaks = [start, end].some((offset) => isInBadSyntax(after, { start: offset, end: offset }));
    if (breaks && !isInBadSyntax(module, edit)) return [];
    shift += edit.text.length - (edit.end - edit.start);
  }
  return edits;
}
