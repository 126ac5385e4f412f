import { applyEdits, type Edit, normalize, type Span } from "../text/edits";
import type { Module, Node } from "./ast";
import { parseModule } from "./module";
import { nodeAt } from "./walk";

function isInBadSyntax(module: Module, span: Span): boolean {
  for (let node: Node | undefined = nodeAt(module, span); node; node = node.parent)
    if (node.kind === "unfinished" || (node.kind === "opaque" && node.type === "ERROR")) return true;
  return false;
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
