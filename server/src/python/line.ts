import type { Node, Statement } from "./ast";
import { BrokenShape, ExpressionLowering } from "./lower-expression";
import { lowerLine } from "./lower-statement";
import { parseRaw } from "./parser";
import { literalShape, type Shape, shapeOf } from "./shape";
import { forEachChild } from "./walk";

/** The statements in a stretch of a file's text, with `completion` added to finish a half-typed line. */
export function parseLine(text: string, start: number, end: number, completion: string): Statement[] {
  const shape = completion === "" ? shapeOf(text, start, end) : undefined;
  try {
    if (shape) return statementsOf(text, shape);
  } catch (error) {
    if (!(error instanceof BrokenShape)) throw error;
  }
  return parseLineAsWritten(text.slice(start, end) + completion, start);
}

/** For a half-typed line: tree-sitter needs to see all of it to make the most of it. */
function parseLineAsWritten(line: string, offset: number): Statement[] {
  const shape = literalShape(line);
  return linked(lowerLine(parseRaw(line), new ExpressionLowering(line, offset, shape, 0, 0)));
}

function statementsOf(text: string, shape: Shape): Statement[] {
  const tree = parseRaw(shape.code);
  if (tree.hasError) throw new BrokenShape();
  return linked(lowerLine(tree, new ExpressionLowering(text, 0, shape, 0, 0)));
}

function linked(statements: Statement[]): Statement[] {
  for (const statement of statements) linkParents(statement);
  return statements;
}

function linkParents(node: Node, parent?: Node): void {
  node.parent = parent;
  forEachChild(node, linkParents);
}
