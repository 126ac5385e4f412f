import type { Span } from "../text/edits";
import type { Node, Statement } from "./ast";
import { maxExpressionDepth, tooDeep } from "./limits";
import { BrokenShape, ExpressionLowering } from "./lower-expression";
import { lowerLine } from "./lower-statement";
import { parseRaw } from "./parser";
import { literalShape, shapeOf } from "./shape";
import { forEachChild } from "./walk";

/** The statements in a stretch of a file's text, with `completion` added to finish a half-typed line. */
export function parseLine(text: string, { start, end }: Span, completion: string, base: number): Statement[] {
  const shaped = completion === "" ? parseByShape(text, start, end, base) : undefined;
  return shaped ?? parseAsWritten(text.slice(start, end) + completion, base + start);
}

/** For a header: one with a half-typed signature is still read as a definition. */
export function hasError(text: string, start: number, end: number): boolean {
  const shape = shapeOf(text, start, end);
  return (!shape || parseRaw(shape.code).hasError) && parseRaw(text.slice(start, end)).hasError;
}

function parseByShape(text: string, start: number, end: number, base: number): Statement[] | undefined {
  const shape = shapeOf(text, start, end);
  const tree = shape && parseRaw(shape.code);
  if (!shape || !tree || tree.hasError) return undefined;
  try {
    return linked(lowerLine(tree, new ExpressionLowering(text, base, shape)));
  } catch (error) {
    if (error instanceof BrokenShape) return undefined;
    throw error;
  }
}

/** For a line that is half typed or unusual: tree-sitter needs to see all of it to make the most of it. */
function parseAsWritten(line: string, offset: number): Statement[] {
  const shape = literalShape(line);
  return linked(lowerLine(parseRaw(line), new ExpressionLowering(line, offset, shape)));
}

/** Sets the parents. A shape hides how long a chain of names is, so this is where its depth is known. */
function linked(statements: Statement[]): Statement[] {
  let depth = 0;
  const link = (node: Node, parent?: Node): void => {
    node.parent = parent;
    if (++depth > maxExpressionDepth) throw tooDeep("expression");
    forEachChild(node, link);
    depth--;
  };
  for (const statement of statements) link(statement);
  return statements;
}
