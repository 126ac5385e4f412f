import { Language, Parser, type TreeCursor } from "web-tree-sitter";
import type { Span } from "../text/edits";
import { maxExpressionDepth, tooDeep } from "./limits";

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
    const root = copyBranch(cursor, "module", 0);
    return { root, hasError: top.hasError, depth: depthOf(root) };
  } finally {
    cursor.delete();
    tree.delete();
  }
}

function depthOf({ children }: RawNode): number {
  return 1 + children.reduce((most, child) => Math.max(most, depthOf(child)), 0);
}

/** Each cursor call crosses into WebAssembly, so this makes as few as it can. */
function copyBranch(cursor: TreeCursor, type: string, depth: number): RawNode {
  if (depth > maxExpressionDepth) throw tooDeep("expression");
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
