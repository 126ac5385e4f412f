import { isTestName } from "../../facts/test-framework";
import type { ClassDefinition, Expression, FunctionDefinition, Module, Statement } from "../../syntax/ast";
import { descendants, lastName, statementsIn } from "../../syntax/walk";
import type { Span } from "../../text/edits";

export interface TestMethod extends Span {
  readonly name: string;
  readonly nameSpan: Span;
  /** It may run under longer names, as `test_add` does as `test_add_npu_float32`. */
  readonly mayExpand: boolean;
}

export interface TestClass extends Span {
  readonly name: string;
  readonly nameSpan: Span;
  /** It runs once for each device, as `TestAdd` does as `TestAddCPU` and `TestAddNPU`. */
  readonly deviceGeneric: boolean;
  /** With those that it inherits from classes of the same file. */
  readonly tests: readonly TestMethod[];
}

/** A test method, or with no `test` its whole class. */
export interface TestId {
  readonly className: string;
  readonly test?: string;
}

/** The classes that unittest would load from a file. It runs nothing, so a base from another file is judged by its name. */
export function discoverTests(module: Module): TestClass[] {
  const statements = statementsIn(module.body);
  const generic = deviceGenericNames(statements);
  const importedAs = new Map<string, string>();
  const known = new Map<string, ClassFacts>();
  for (const statement of statements) {
    if (statement.kind === "import") for (const { name, as } of statement.aliases) importedAs.set(as ?? name, name);
    if (statement.kind === "class") known.set(statement.name.id, factsOf(statement, known, importedAs));
    if (statement.kind === "del") for (const name of namesIn(statement.values)) known.delete(name);
  }
  return [...known]
    .filter(([, { isTestCase, methods }]) => isTestCase && methods.size > 0)
    .map(([name, { definition, methods }]) => {
      const deviceGeneric = generic.has(name);
      const tests = [...methods.values()].map((method) => ({
        ...spansOf(method),
        mayExpand: deviceGeneric || method.decorators.length > 0,
      }));
      return { ...spansOf(definition), deviceGeneric, tests };
    });
}

interface ClassFacts {
  readonly definition: ClassDefinition;
  readonly isTestCase: boolean;
  readonly methods: ReadonlyMap<string, FunctionDefinition>;
}

function factsOf(
  definition: ClassDefinition,
  known: ReadonlyMap<string, ClassFacts>,
  importedAs: ReadonlyMap<string, string>,
): ClassFacts {
  const methods = new Map<string, FunctionDefinition>();
  let isTestCase = false;
  // The first base wins, so it comes last.
  for (const base of definition.bases.toReversed()) {
    const local = base.kind === "name" ? known.get(base.id) : undefined;
    const name = lastName(base) ?? "";
    isTestCase ||= local ? local.isTestCase : looksLikeTestCase(importedAs.get(name) ?? name, definition.name.id);
    for (const [key, method] of local?.methods ?? []) methods.set(key, method);
  }
  for (const member of statementsIn(definition.body)) {
    if (member.kind === "function" && isTestName(member.name.id)) methods.set(member.name.id, member);
    if (member.kind === "assignment" && member.value.kind === "constant") {
      for (const name of namesIn(member.targets)) methods.delete(name);
    }
  }
  return { definition, isTestCase, methods };
}

function looksLikeTestCase(base: string, className: string): boolean {
  return /Test|Case$/.test(base) || (className.includes("Test") && !/^(object|ABC|Module|Function|)$/.test(base));
}

function namesIn(expressions: readonly Expression[]): string[] {
  return expressions.flatMap((each) =>
    each.kind === "name" ? [each.id] : each.kind === "collection" ? namesIn(each.items) : [],
  );
}

function spansOf({ start, end, name }: ClassDefinition | FunctionDefinition): Span & { name: string; nameSpan: Span } {
  return { start, end, name: name.id, nameSpan: { start: name.start, end: name.end } };
}

function deviceGenericNames(statements: readonly Statement[]): Set<string> {
  const calls = statements
    .filter((statement) => statement.kind === "expression")
    .flatMap((statement) => descendants(statement))
    .filter((node) => node.kind === "call")
    .filter((call) => lastName(call) === "instantiate_device_type_tests");
  return new Set(calls.flatMap((call) => namesIn(call.args.slice(0, 1))));
}
