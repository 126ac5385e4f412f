import { contains, type Edit, insert, replace, type Span } from "../text/edits";
import type { Attribute, Call, Expression, Keyword, Module, Node, Statement } from "./ast";
import { enclosing, siblingsOf } from "./walk";

/** A node of an imported file is looked up in that file. */
export function textOf(module: Module, span: Span | Node): string {
  const home = "kind" in span && !contains(module, span) ? (enclosing(span, "module") ?? module) : module;
  return home.text.slice(span.start - home.start, span.end - home.start);
}

export function nameSpan({ end, name }: Attribute): Span {
  return { start: end - name.length, end };
}

export function hasComment(module: Module, span: Span): boolean {
  return (
    textOf(module, span).includes("#") && module.comments.some(({ start }) => span.start <= start && start < span.end)
  );
}

export function lineStart(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && !"\r\n\uFEFF".includes(text[start - 1] ?? "")) start--;
  return start;
}

/** Where the line ends, and where the next one starts. */
export function lineEnd(text: string, offset: number): Span {
  const pattern = /\r\n?|\n|$/g;
  pattern.lastIndex = offset;
  const match = pattern.exec(text);
  return { start: match?.index ?? text.length, end: pattern.lastIndex };
}

/** The line end to write near an offset: that line's own, or else the file's first. */
export function newlineAt(text: string, offset: number): string {
  const { start, end } = lineEnd(text, offset);
  return text.slice(start, end) || (/\r\n?|\n/.exec(text)?.[0] ?? "\n");
}

export function indentationAt(text: string, offset: number): string {
  return /^[ \t\f]*/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? "";
}

/** Nothing but a comment shares its lines. */
export function standsAlone({ text }: Module, { start, end }: Span): boolean {
  return (
    text.slice(lineStart(text, start), start).trim() === "" &&
    /^\s*(#|$)/.test(text.slice(end, lineEnd(text, end).start))
  );
}

export function insertLineAbove({ text }: Module, offset: number, line: string): Edit {
  return insert(lineStart(text, offset), indentationAt(text, offset) + line + newlineAt(text, offset));
}

export function insertStatementAfter(module: Module, statement: Span, source: string): Edit {
  const { text } = module;
  if (!standsAlone(module, statement)) return insert(statement.end, `; ${source}`);
  return insert(
    lineEnd(text, statement.end).start,
    newlineAt(text, statement.end) + indentationAt(text, statement.start) + source,
  );
}

/** Undefined where a comment would go with it. The last statement of a block becomes `pass`. */
export function removeStatement(module: Module, statement: Statement, withItsComment = false): Edit | undefined {
  const { text } = module;
  const isNeeded = statement.parent?.kind !== "module" && siblingsOf(statement).length === 1;
  const whole = { start: lineStart(text, statement.start), end: lineEnd(text, statement.end).end };
  if (!withItsComment && hasComment(module, whole)) return undefined;
  return isNeeded || !standsAlone(module, statement) ? replace(statement, "pass") : replace(whole, "");
}

/** Whether `.method()` can follow it as it stands. */
function isPrimary({ kind }: Expression): boolean {
  return kind === "name" || kind === "attribute" || kind === "call" || kind === "subscript";
}

export function appendCall(expression: Expression, call: string): Edit[] {
  if (isPrimary(expression)) return [insert(expression.end, `.${call}`)];
  return [insert(expression.start, "("), insert(expression.end, `).${call}`)];
}

/** Whether an operator expression can stand in place of a node without brackets. */
export function takesAnyExpression({ parent }: Node): boolean {
  return ["call", "keyword", "arm", "assignment", "logical", "conditional", "assert", "return"].includes(
    parent?.kind ?? "",
  );
}

/** `x.method(...)` to `x`. */
export function dropMethodCall(module: Module, { callee, end }: Call): Edit | undefined {
  const span = callee.kind === "attribute" && { start: callee.start + callee.objectLength, end };
  return span && !hasComment(module, span) ? replace(span, "") : undefined;
}

/** Takes one item out of a list with commas, or gives undefined if more than a comma would go with it. */
export function removeItem(module: Module, items: readonly Span[], item: Span): Edit | undefined {
  const index = items.indexOf(item);
  const [previous, next] = [items[index - 1], items[index + 1]];
  const gaps = [previous && { start: previous.end, end: item.start }, next && { start: item.end, end: next.start }];
  const gap = gaps.find((each) => each && /^[\s\\]*,[\s\\]*$/.test(textOf(module, each)));
  if (gap) return replace({ start: Math.min(gap.start, item.start), end: Math.max(gap.end, item.end) }, "");
  return undefined;
}

export function removeArgument(module: Module, call: Call, argument: Expression | Keyword): Edit | undefined {
  return removeItem(
    module,
    [...call.args, ...call.keywords].sort((a, b) => a.start - b.start),
    argument,
  );
}

/** Adds a keyword argument last. Undefined for `f(x for x in y)`, and where brackets hide the last argument's end. */
export function addKeyword(module: Module, call: Call, source: string): Edit | undefined {
  const last = [...call.args, ...call.keywords].sort((a, b) => a.end - b.end).at(-1);
  if (!last) return insert(call.end - 1, source);
  const tail = module.text.slice(last.end, call.end).replace(/#[^\r\n]*/g, "");
  return /^\s*,?\s*\)$/.test(tail) ? insert(last.end, `, ${source}`) : undefined;
}

/** The quote that the code around a node uses, so that a new string neither ends an f-string nor looks out of place. */
export function quoteAt(module: Module, node: Node): string {
  for (let outer = node.parent; outer; outer = outer.parent) {
    if (outer.kind === "string") return /["']/.exec(textOf(module, outer))?.[0] === '"' ? "'" : '"';
  }
  return '"';
}
