import type { ClassDefinition, FunctionDefinition, Lambda } from "../syntax/ast";
import { descendants, lastName, statementsIn } from "../syntax/walk";
import type { Source } from "./project";
import { namesBoundBy } from "./scopes";
import { type ClassSymbol, type Resolved, Symbols } from "./symbols";

/** unittest and pytest both collect by this prefix. */
export function isTestName(name: string): boolean {
  return name.startsWith("test");
}

export function isTest(node: FunctionDefinition | Lambda): node is FunctionDefinition {
  return node.kind === "function" && isTestName(node.name.id);
}

/** For a class from outside the project. TestCase and its kin go by such names: JitTestCase, DTensorTestBase, TestUtils. */
export function isTestCasePath(path: string): boolean {
  return /Test\w*$/.test(path);
}

/** A class that unittest would load. */
export interface TestCase {
  readonly node: ClassDefinition;
  /** It runs once for each device, as `TestAdd` does as `TestAddCPU` and `TestAddNPU`. */
  readonly isDeviceGeneric: boolean;
  /** With those that it inherits, from any file of the project. */
  readonly tests: readonly FunctionDefinition[];
}

export function testCasesOf(source: Source): TestCase[] {
  const symbols = new Symbols();
  const classes = new Map<string, ClassSymbol>();
  const generic = new Set<Resolved | undefined>();
  for (const statement of statementsIn(source.module.body)) {
    if (statement.kind === "class") classes.set(statement.name.id, symbols.classOf(statement, source));
    if (statement.kind === "del") for (const name of statement.values.flatMap(namesBoundBy)) classes.delete(name);
    for (const call of statement.kind === "expression" ? descendants(statement) : []) {
      if (call.kind === "call" && call.args[0] && lastName(call) === "instantiate_device_type_tests")
        generic.add(symbols.resolve(call.args[0], source));
    }
  }
  return [...classes.values()].flatMap((type) => {
    const order = symbols.methodOrder(type);
    const tests = order.some((base) => mayBeTestCase(base, order)) ? testsIn(order) : [];
    return tests.length > 0 ? [{ node: type.node, isDeviceGeneric: generic.has(type), tests }] : [];
  });
}

/** A base that cannot be seen is judged by its name, or by that of a class that derives from it. */
function mayBeTestCase(base: Resolved, order: readonly Resolved[]): boolean {
  if (typeof base !== "string") return false;
  if (isTestCasePath(base) || base.endsWith("Case")) return true;
  const isNamedAsTest = order.some((each) => typeof each !== "string" && each.node.name.id.includes("Test"));
  return isNamedAsTest && !/(^|\.)(object|ABC|Module|Function|)$/.test(base);
}

function testsIn(order: readonly Resolved[]): FunctionDefinition[] {
  const tests = new Map<string, FunctionDefinition>();
  for (const type of order.toReversed()) {
    for (const member of typeof type === "string" ? [] : statementsIn(type.node.body)) {
      if (member.kind === "function" && isTest(member)) tests.set(member.name.id, member);
      // `test_x = None` switches an inherited test off.
      if (member.kind === "assignment" && member.value.kind === "constant")
        for (const name of member.targets.flatMap(namesBoundBy)) tests.delete(name);
    }
  }
  return [...tests.values()];
}
