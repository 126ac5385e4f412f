import type { Node, Statement } from "./ast";
import { BrokenShape, ExpressionLowering } from "./lower-expression";
import { lowerLine } from "./lower-statement";
import { parseRaw } from "./parser";
import { literalShape, type Shape, shapeOf } from "./shape";
import { childrenOf } from "./walk";

/** The statements of a line that stands at an offset. */
export function parseLine(line: string, offset: number): Statement[] {
  const shape = shapeOf(line);
  try {
    if (shape && !parseRaw(shape.text).hasError) return statementsOf(line, offset, shape);
  } catch (error) {
    if (!(error instanceof BrokenShape)) throw error;
  }
  return parseLineAsWritten(line, offset);
}

/** For a half-typed line: tree-sitter needs to see all of it to make the most of it. */
export function parseLineAsWritten(line: string, offset: number): Statement[] {
  return statementsOf(line, offset, literalShape(line));
}

function statementsOf(line: string, offset: number, shape: Shape): Statement[] {
  const tree = parseRaw(shape.text);
  const statements = lowerLine(tree, new ExpressionLowering(line, offset, shape, 0, tree.depth));
  for (const statement of statements) linkParents(statement);
  return statements;
}

function linkParents(node: Node): void {
  for (const child of childrenOf(node)) {
    child.parent = node;
    linkParents(child);
  }
}
