import type { Span } from "../text/edits";
import type { FunctionDefinition, Module, Node } from "./ast";
import { LazyFunction } from "./lazy-function";
import { endOfBlock, type Line, lineAt, outlineOf } from "./outline";
import { forEachChild, outerFunctions } from "./walk";

/**
 * Makes a tree that of a new text, if only the body of one outer function differs, and gives that function. All other
 * nodes stay the same objects, at their new offsets. If more differs, the tree is left as it was.
 */
export function reviseModule(module: Module, text: string): FunctionDefinition | undefined {
  const edit = changedSpan(module.text, text);
  const edited = outerFunctions(module.body).findLast(({ name }) => name.end < edit.start);
  if (!(edited instanceof LazyFunction)) return undefined;
  const before = module.lines;
  const header = lineAt(before, edited.name.start);
  const oldNext = endOfBlock(before, header);
  const restStart = before[oldNext]?.start ?? module.text.length;
  if (edit.start <= (before[header] as Line).end || edit.end > restStart) return undefined;

  // An open bracket or quote can change how any other line is read.
  const outline = outlineOf(text);
  const { lines } = outline;
  const shift = text.length - module.text.length;
  if (!areSame(before.slice(0, header + 1), lines.slice(0, header + 1), 0)) return undefined;
  const next = endOfBlock(lines, header);
  if (!areSame(before.slice(oldNext), lines.slice(next), shift)) return undefined;

  const move = (node: Node): void => {
    if (node.end <= restStart) return;
    if (node.start >= restStart) setSpan(node, node.start + shift, node.end + shift);
    if (node instanceof LazyFunction) [...node.header(), ...(node.parsedBody ?? [])].forEach(move);
    else forEachChild(node, move);
  };
  forEachChild(module, move);
  const [oldEnd, newEnd] = [edited.end, (lines[next - 1] as Line).end];
  for (let node: Node | undefined = edited; node; node = node.parent)
    setSpan(node, node.start, node.end === oldEnd ? newEnd : node.end + shift);
  edited.parsedBody = undefined;
  Object.assign(module, outline, { text, end: text.length });
  return edited;
}

/** What of the old text is neither at the start nor at the end of the new one. */
function changedSpan(old: string, text: string): Span {
  const shorter = Math.min(old.length, text.length);
  let start = 0;
  while (start < shorter && old.charCodeAt(start) === text.charCodeAt(start)) start++;
  let kept = 0;
  while (kept < shorter - start && old.charCodeAt(old.length - 1 - kept) === text.charCodeAt(text.length - 1 - kept))
    kept++;
  return { start, end: old.length - kept };
}

function areSame(old: readonly Line[], lines: readonly Line[], shift: number): boolean {
  const isSame = ({ start, end, indent, header, closers }: Line, index: number): boolean => {
    const line = lines[index] as Line;
    const isInPlace = line.start === start + shift && line.end === end + shift && line.indent === indent;
    return isInPlace && line.header === header && line.closers === closers;
  };
  return old.length === lines.length && old.every(isSame);
}

function setSpan(node: { start: number; end: number }, start: number, end: number): void {
  node.start = start;
  node.end = end;
}
