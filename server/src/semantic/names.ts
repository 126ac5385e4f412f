import type { FunctionDefinition, Module, Name, Node, Statement } from "../syntax/ast";
import { nameBound, pathBound, pathImported } from "../syntax/imports";
import { enclosing, statementsIn } from "../syntax/walk";
import { groupedBy } from "../text/grouping";
import { rememberedWeakly } from "../text/remembered";
import { bindersOf, namesBoundIn } from "./globals";

const localsOf = rememberedWeakly((body: FunctionDefinition["body"]) =>
  groupedBy(
    statementsIn(body).flatMap((statement) => namesBoundIn(statement).map((name) => ({ name, statement }))),
    ({ name }) => name,
  ),
);

/** The statements that may have bound a name where it is read. A parameter has none. */
function bindersAt(name: Name): readonly Statement[] {
  for (let owner = enclosing(name, "function"); owner; owner = enclosing(owner, "function")) {
    // Its decorators run outside it.
    if (name.start < owner.name.start) continue;
    if (owner.parameters.some((parameter) => parameter.name === name.id)) return [];
    const local = localsOf(owner.body).get(name.id);
    if (local) return local.map(({ statement }) => statement);
  }
  const module: Module | undefined = enclosing(name, "module");
  return module ? bindersOf(module, name.id) : [];
}

/** The path that a statement gives a name, if it is an import. */
export function pathGivenBy(statement: Statement, name: string): string | undefined {
  if (statement.kind !== "import") return undefined;
  const alias = statement.aliases.findLast((each) => nameBound(each) === name);
  return alias && pathBound(statement, alias);
}

/**
 * The dotted path of something imported, whatever the file calls it: `pytest.skip` for `give_up` after
 * `from pytest import skip as give_up`. For code that reads syntax alone; events have their paths already.
 */
export function qualifiedName(node: Node): string | undefined {
  if (node.kind === "alias") return node.parent?.kind === "import" ? pathImported(node.parent, node) : undefined;
  if (node.kind === "attribute") {
    const owner = qualifiedName(node.object);
    return owner && `${owner}.${node.name}`;
  }
  if (node.kind !== "name") return undefined;
  // Where an import has a fallback, the import is what the name is meant to be.
  return bindersAt(node)
    .map((statement) => pathGivenBy(statement, node.id))
    .find((path) => path !== undefined);
}

/** The last part of what is called or read, under its own name where the file has given it another. */
export function calledName(node: Node | undefined): string {
  if (node?.kind === "call") return calledName(node.callee);
  if (node?.kind === "attribute") return node.name;
  return node?.kind === "name" ? (qualifiedName(node)?.split(".").at(-1) ?? node.id) : "";
}
