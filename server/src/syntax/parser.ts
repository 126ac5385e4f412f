import { Language, Parser, type TreeCursor } from "web-tree-sitter";
import type { Span } from "../text/edits";
import { maxChainLength, maxExpressionDepth, tooDeep } from "./limits";

/** A tree-sitter node, copied out of WebAssembly memory. */
export interface RawNode extends Span {
  readonly type: string;
  readonly children: readonly RawNode[];
  /** Its own keywords and punctuation. */
  readonly tokens: readonly string[];
}

export interface RawTree {
  readonly root: RawNode;
  readonly hasError: boolean;
  readonly depth: number;
}

type Role = "token" | "skipped" | "leaf" | "branch";

const skippedTypes = new Set(["comment", "line_continuation", "string_start", "string_end", "type_conversion"]);
const leafTypes = new Set([
  "identifier",
  "integer",
  "float",
  "string_content",
  "dotted_name",
  "relative_import",
  "type",
]);

const none: readonly never[] = [];

let parser: Parser | undefined;
let symbols: readonly { readonly type: string; readonly role: Role }[] = [];
const errorSymbol = { type: "ERROR", role: "branch" } as const;

/** Call once before parsing, with the folder that holds the two .wasm files. */
export async function loadParser(directory: string): Promise<void> {
  if (parser) return;
  await Parser.init({ locateFile: (file: string) => `${directory}/${file}` });
  const language = await Language.load(`${directory}/tree-sitter-python.wasm`);
  symbols = language.types.map((type, id) => ({ type, role: roleOf(type, language.nodeTypeIsNamed(id)) }));
  parser = new Parser().setLanguage(language);
}

function roleOf(type: string, isNamed: boolean): Role {
  if (!isNamed) return "token";
  if (skippedTypes.has(type)) return "skipped";
  return leafTypes.has(type) ? "leaf" : "branch";
}

const trees = new Map<string, RawTree>();
/** Twice the text of all the shapes in a large test suite. Past it the cache starts again, which bounds the memory. */
const maxCachedText = 400_000;
let cachedText = 0;

/** A text is parsed once, whichever file or version it is in. */
export function parseRaw(text: string): RawTree {
  // Joining makes a fresh string, where a slice would keep its whole file alive in the cache.
  const source = `${text}\n`;
  const known = trees.get(source);
  if (known) return known;
  const tree = parse(source);
  trees.set(source, tree);
  cachedText += source.length;
  if (cachedText > maxCachedText) {
    trees.clear();
    cachedText = 0;
  }
  return tree;
}

function parse(source: string): RawTree {
  // tree-sitter does not take a lone CR for a line end.
  const tree = parser?.parse(source.replace(/\r(?!\n)/g, "\n"));
  if (!tree) throw new Error("loadParser must finish before anything is parsed");
  const top = tree.rootNode;
  const cursor = top.walk();
  try {
    const copy = copyBranch(cursor, "module", 0);
    const root = depthOf(copy) > maxExpressionDepth / 2 ? balanced(copy) : copy;
    const depth = depthOf(root);
    if (depth > maxExpressionDepth) throw tooDeep("expression");
    return { root, hasError: top.hasError, depth };
  } finally {
    cursor.delete();
    tree.delete();
  }
}

function depthOf({ children }: RawNode): number {
  let most = 0;
  for (const child of children) most = Math.max(most, depthOf(child));
  return 1 + most;
}

/** Regroups each long run of one associative operator, `a + b + c + d` as `(a + b) + (c + d)`, to make it shallow. */
function balanced(node: RawNode): RawNode {
  const [operator = ""] = node.tokens;
  const isLink = (each: RawNode): boolean =>
    each.type === node.type && each.tokens[0] === operator && each.children.length === 2;
  const operands: RawNode[] = [];
  let first = node;
  for (; /^([+*|&]|and|or)$/.test(operator) && isLink(first); first = first.children[0] as RawNode)
    operands.push(first.children[1] as RawNode);
  if (operands.length === 0) {
    const children: RawNode[] = [];
    for (const child of node.children) children.push(balanced(child));
    return { ...node, children };
  }
  const joined = (items: readonly RawNode[]): RawNode => {
    if (items.length === 1) return balanced(items[0] as RawNode);
    const half = Math.ceil(items.length / 2);
    const [left, right] = [joined(items.slice(0, half)), joined(items.slice(half))];
    return { ...node, start: left.start, end: right.end, children: [left, right] };
  };
  return joined([first, ...operands.reverse()]);
}

/** Each cursor call crosses into WebAssembly, so this makes as few as it can. */
function copyBranch(cursor: TreeCursor, type: string, depth: number): RawNode {
  if (depth > maxChainLength) throw tooDeep("expression");
  const { startIndex: start, endIndex: end } = cursor;
  const children: RawNode[] = [];
  const tokens: string[] = [];
  if (cursor.gotoFirstChild()) {
    do {
      const child = symbols[cursor.nodeTypeId] ?? errorSymbol;
      if (child.role === "token") tokens.push(child.type);
      else if (child.role === "branch") children.push(copyBranch(cursor, child.type, depth + 1));
      else if (child.role === "leaf") {
        children.push({
          type: child.type,
          start: cursor.startIndex,
          end: cursor.endIndex,
          children: none,
          tokens: none,
        });
      }
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  // A grown array holds spare room, and these are kept in a cache.
  return { type, start, end, children: children.slice(), tokens: tokens.slice() };
}
