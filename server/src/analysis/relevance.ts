import { isTestName, testPrefix } from "../facts/test-framework";
import type { FunctionDefinition, Module, Node, Statement } from "../syntax/ast";
import { nameBound, pathImported } from "../syntax/imports";
import { descendants, outerFunctions, statementsIn } from "../syntax/walk";
import { anyOf, globalsDeclaredIn } from "../syntax/words";
import { setsDefaultDevice } from "./cues";

const namedTest = new RegExp(`${testPrefix}(?<!(?:\\w|\\bdef\\s+)${testPrefix})[\\w\\u0080-\\uffff]*`, "g");

/** A piece of the file that others can depend on, through plain names and through attributes, written `.name`. */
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
  let pieces = piecesOf(module.body, module.text, []);
  const isTest = ({ node }: Piece): boolean => node.kind === "function" && isTestName(node.name.id);
  if (pieces.some((piece) => !isTest(piece) && setsDefaultDevice.test(piece.text))) return () => true;
  const relevant = new Set<Node>();
  const known = new Set<string>();
  // Few tests are ever named by other code, and looking for all their names would be slow.
  const namedTests = testsNamedIn(module.text);
  const mayBeUsed = ({ node }: Piece): boolean =>
    node.kind !== "function" || !isTestName(node.name.id) || namedTests.has(node.name.id);
  for (let patterns = cues; patterns.length > 0; ) {
    const hits = pieces.filter((piece) => patterns.some((pattern) => pattern.test(piece.text)));
    for (const { node } of hits) relevant.add(node);
    pieces = pieces.filter(({ node }) => !relevant.has(node));
    const names = [...new Set(hits.filter(mayBeUsed).flatMap((piece) => piece.exports()))].filter(
      (name) => !known.has(name),
    );
    for (const name of names) known.add(name);
    patterns = usesOf(names);
  }
  return (node) => relevant.has(node);
}

/** The names of tests that a text has anywhere but after `def`. */
export function testsNamedIn(text: string): Set<string> {
  return new Set(text.match(namedTest));
}

/** `torch.tensor` is no use of `self.tensor`. */
function usesOf(names: readonly string[]): RegExp[] {
  const attributes = names.filter((name) => name.startsWith("."));
  const plain = names.filter((name) => !name.startsWith("."));
  return [
    ...(attributes.length > 0 ? [new RegExp(`\\.(?<!\\btorch\\.)\\s*${anyOf(attributes)}`)] : []),
    ...(plain.length > 0 ? [new RegExp(`(?<![\\w.])${anyOf(plain)}`)] : []),
  ];
}

/** `classes` has the name of the class whose body the block is, if it is one. */
function piecesOf(block: readonly Statement[], source: string, classes: readonly string[]): Piece[] {
  const asMember = (name: string): string[] => (classes.length > 0 ? [`.${name}`] : [name]);
  return block.flatMap((node): Piece[] => {
    const text = source.slice(node.start, node.end);
    if (node.kind === "import") {
      return node.aliases.map((alias) => ({
        node: alias,
        text: pathImported(node, alias),
        exports: () => [nameBound(alias)],
      }));
    }
    if (node.kind === "function") {
      const { id } = node.name;
      // These are reached through their class, and a fixture through a parameter.
      const own = /^(__\w+__|forward)$/.test(id)
        ? classes
        : [...asMember(id), ...(node.decorators.length > 0 ? [id] : [])];
      return [{ node, text, exports: () => (isTestName(id) ? asMember(id) : [...own, ...namesSetIn(text)]) }];
    }
    if (node.kind === "class") {
      const names = asMember(node.name.id);
      const header = source.slice(node.start, node.body[0]?.start ?? node.end);
      // A class's decorators can hand a value to each of its methods.
      const exports = (): string[] => [
        ...names,
        ...(node.decorators.length > 0 ? outerFunctions(node.body).map((each) => each.name.id) : []),
      ];
      return [{ node, text: header, exports }, ...piecesOf(node.body, source, names)];
    }
    const inner = statementsIn([node]).filter((each) => each.kind === "function" || each.kind === "class");
    const plain = [node.start, ...inner.map(({ end }) => end)].map((from, index) =>
      source.slice(from, inner[index]?.start ?? node.end),
    );
    const exports = (): string[] => namesChangedBy(node).flatMap((name) => [name, ...asMember(name)]);
    return [{ node, text: plain.join("\n"), exports }, ...piecesOf(inner, source, classes)];
  });
}

const attributeChange =
  /\b(?:self|cls)(\.\w+)(?=[^=(\r\n]{0,200}=(?!=)|\.(?:append|extend|insert|update|to|npu|cuda)\()/g;

/** The attributes of `self`, and the globals, that a function's text assigns or changes. */
function namesSetIn(text: string): string[] {
  return [...[...text.matchAll(attributeChange)].flatMap((match) => match[1] ?? []), ...globalsDeclaredIn(text)];
}

const changingMethod = /^(append|extend|insert|add|update|to|npu|cuda)$/;

/** The names that a statement binds, or whose list or module it may change. */
function namesChangedBy(statement: Statement): string[] {
  const isOwn = (node: Node): boolean => node.kind !== "function" && node.kind !== "class";
  return descendants(statement, isOwn).flatMap((node): string[] => {
    if (node.kind === "alias") return [nameBound(node)];
    if (node.kind === "assignment") return node.targets.flatMap(targetNames);
    if (node.kind === "attribute")
      return node.parent?.kind === "call" && changingMethod.test(node.name) ? targetNames(node.object) : [];
    return node.kind !== "clause" && "target" in node && node.target ? targetNames(node.target) : [];
  });
}

function targetNames(target: Node): string[] {
  if (target.kind === "name") return [target.id];
  if (target.kind === "attribute") return [`.${target.name}`];
  if (target.kind === "subscript") return targetNames(target.object);
  if (target.kind === "starred") return targetNames(target.value);
  return target.kind === "collection" ? target.items.flatMap(targetNames) : [];
}
