import type { FunctionDefinition, Module, Node, Statement } from "../python/ast";
import { nameBound, pathImported } from "../python/imports";
import { descendants, statementsIn } from "../python/walk";

/** Words without which no value is on an accelerator and nothing asks about one. */
export const deviceCues = /cuda|nccl|(?<![a-z])npu|device|accelerator|privateuse|multi_?gpu|\.to\(\s*\d/i;

/** It changes where every later tensor is made, so no function can be passed over. */
const globalCues = /set_default_(device|tensor_type)/;

/** Functions outside any other function: those of the module and of its classes. */
export function outerFunctions(block: readonly Statement[]): FunctionDefinition[] {
  return statementsIn(block).flatMap((statement) => {
    if (statement.kind === "class") return outerFunctions(statement.body);
    return statement.kind === "function" ? [statement] : [];
  });
}

export function isTestName(name: string): boolean {
  return name.startsWith("test");
}

/** A piece of the file, and the names through which other pieces can depend on it. */
interface Piece {
  readonly node: Node;
  readonly text: string;
  exports(): string[];
}

/**
 * The outer functions that can matter to rules with these cues: those whose text has a cue, or names something
 * that is defined by text with a cue, and so on. The bodies of the rest need not even be parsed.
 */
export function relevantFunctions(module: Module, cues: readonly RegExp[]): (node: FunctionDefinition) => boolean {
  if (globalCues.test(module.text)) return () => true;
  const relevant = new Set<Node>();
  const known = new Set<string>();
  let pieces = piecesOf(module.body, module.text, []);
  for (let patterns = cues; patterns.length > 0; ) {
    const hits = pieces.filter((piece) => patterns.some((pattern) => pattern.test(piece.text)));
    for (const { node } of hits) relevant.add(node);
    pieces = pieces.filter(({ node }) => !relevant.has(node));
    const names = [...new Set(hits.flatMap((piece) => piece.exports()))].filter((name) => !known.has(name));
    for (const name of names) known.add(name);
    patterns = names.length > 0 ? [wordPattern(names)] : [];
  }
  return (node) => relevant.has(node);
}

export function wordPattern(names: readonly string[]): RegExp {
  return new RegExp(`(?<!\\w)(?:${names.map((name) => name.replace(/[^\w\u0080-\uffff]/g, "")).join("|")})(?!\\w)`);
}

function piecesOf(block: readonly Statement[], source: string, classes: readonly string[]): Piece[] {
  return block.flatMap((node): Piece[] => {
    const text = source.slice(node.start, node.end);
    if (node.kind === "import") {
      return node.aliases.map((alias) => ({
        node: alias,
        // The test framework's own names, such as torch_npu's TestCase, hold no device.
        text: pathImported(node, alias).replace(/^torch_npu\.(?!npu|utils\._dynamo)/, ""),
        exports: () => [nameBound(alias)],
      }));
    }
    if (node.kind === "function") {
      const attributes = (): string[] =>
        [...text.matchAll(/\b(?:self|cls)\.(\w+)|\bglobal[ \t]+(\w+)/g)].flatMap(
          (match) => match[2] ?? (isAssigned(text, match.index + match[0].length) ? (match[1] ?? []) : []),
        );
      const { id } = node.name;
      return [{ node, text, exports: () => (isTestName(id) ? [id] : [id, ...classes, ...attributes()]) }];
    }
    if (node.kind === "class") {
      const names = [...classes, node.name.id];
      const header = source.slice(node.start, node.body[0]?.start ?? node.end);
      // A class's decorators can hand a value to each of its methods.
      const exports = (): string[] =>
        node.decorators.length > 0 ? [...names, ...outerFunctions(node.body).map((each) => each.name.id)] : names;
      return [{ node, text: header, exports }, ...piecesOf(node.body, source, names)];
    }
    const inner = statementsIn([node]).filter((each) => each.kind === "function" || each.kind === "class");
    const plain = inner.reduce((rest, each) => rest.replace(source.slice(each.start, each.end), ""), text);
    return [
      { node, text: plain, exports: () => [...classes, ...namesChangedBy(node)] },
      ...piecesOf(inner, source, classes),
    ];
  });
}

function isAssigned(text: string, offset: number): boolean {
  const assignment = /[^=(\r\n]*=(?!=)|\.(append|extend|insert|update|to|npu|cuda)\(/y;
  assignment.lastIndex = offset;
  return assignment.test(text);
}

/** The names that a statement binds, or whose list or module it may change. */
function namesChangedBy(statement: Statement): string[] {
  const isOwn = (node: Node): boolean => node.kind !== "function" && node.kind !== "class";
  return descendants(statement, isOwn).flatMap((node): string[] => {
    if (node.kind === "alias") return [nameBound(node)];
    if (node.kind === "assignment") return node.targets.flatMap(targetNames);
    if (node.kind === "attribute")
      return changingMethod.test(node.name) ? targetNames(node.object).filter(isNotTorch) : [];
    return "target" in node && node.target ? targetNames(node.target) : [];
  });
}

function isNotTorch(name: string): boolean {
  return name !== "torch";
}

const changingMethod = /^(append|extend|insert|add|update|to|npu|cuda)$/;

function targetNames(target: Node): string[] {
  if (target.kind === "name") return [target.id];
  if (target.kind === "attribute") return [target.name];
  if (target.kind === "subscript") return targetNames(target.object);
  if (target.kind === "starred") return targetNames(target.value);
  return target.kind === "collection" ? target.items.flatMap(targetNames) : [];
}
