import { isTestName } from "../../semantic/tests";
import type { FunctionDefinition, Module, Node, Statement } from "../../syntax/ast";
import { descendants, enclosing, lastName, outerFunctions, statementsIn } from "../../syntax/walk";
import { say, UserError } from "../../text/localized";

/** `Class.name` or `name`, which finds a function again in another version of its file. */
export function idOf(node: FunctionDefinition): string {
  const owner = enclosing(node, "class");
  return owner ? `${owner.name.id}.${node.name.id}` : node.name.id;
}

export function testsIn(module: Module): FunctionDefinition[] {
  return outerFunctions(module.body).filter(({ name }) => isTestName(name.id));
}

/** The ids of the tests that `name`, `Class` or `Class.name` means or, failing that, of those that contain it. */
export function testsCalled(module: Module, name: string): string[] {
  const ids = testsIn(module).map(idOf);
  const exact = ids.filter((id) => id === name || id.split(".").includes(name));
  return exact.length > 0 ? exact : ids.filter((id) => id.includes(name));
}

export function noSuchTest(name: string): UserError {
  return new UserError(say(`no test is named "${name}"`, `没有名为“${name}”的测试`));
}

function namesDefinedBy(statement: Statement): (string | undefined)[] {
  if (statement.kind === "function" || statement.kind === "class") return [statement.name.id];
  return statement.kind === "assignment" ? statement.targets.map(lastName) : [];
}

/** A class, and those in the file that it derives from. */
function lineageOf(owner: Node | undefined, top: readonly Statement[]): (Node & { kind: "class" })[] {
  const found = owner?.kind === "class" ? [owner] : [];
  for (const { bases } of found)
    for (const each of top)
      if (each.kind === "class" && !found.includes(each) && bases.some((base) => lastName(base) === each.name.id))
        found.push(each);
  return found;
}

/** The code outside a test that runs for it: the helpers, fixtures and constants that it names, its set-up and its guards. */
export function needsOf(module: Module, test: FunctionDefinition): Node[] {
  const top = statementsIn(module.body);
  const classes = lineageOf(enclosing(test, "class"), top);
  const definitions = [
    ...top.filter((each) => !classes.some((own) => own === each)),
    ...classes.flatMap(({ body }) => statementsIn(body)),
  ];
  const needs = new Set<Node>([test, ...classes.flatMap(({ decorators }) => decorators)]);
  const names = new Set<string | undefined>([
    "setUp",
    "setUpClass",
    "setUpModule",
    "tearDown",
    "tearDownClass",
    "setup_method",
    "pytestmark",
  ]);
  for (const statement of top) {
    const [first] = statement.kind === "expression" && statement.value.kind === "call" ? statement.value.args : [];
    if (first && lastName(first) === classes[0]?.name.id && classes[0]) needs.add(statement);
  }
  for (const need of needs) {
    for (const node of descendants(need)) {
      if (node.kind === "parameter") names.add(node.name);
      else if (node.kind === "name" || node.kind === "attribute") names.add(lastName(node));
    }
    for (const each of definitions)
      if (namesDefinedBy(each).some((name) => name && names.has(name)) && !isOtherTest(each, need)) needs.add(each);
  }
  needs.delete(test);
  return [...needs];
}

/** A namesake of the test, in another class. */
function isOtherTest(definition: Statement, user: Node): boolean {
  return definition.kind === "function" && user.kind === "function" && definition.name.id === user.name.id;
}
