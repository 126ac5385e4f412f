import { globalsOf } from "../../../semantic/globals";
import { isTestCasePath } from "../../../semantic/tests";
import type { Node, Parameter } from "../../../syntax/ast";
import { elementOf } from "../../domain/join";
import { ModuleScope, type Scope } from "../../domain/store";
import {
  type Callable,
  type Class,
  type Fixture,
  type Instance,
  newInstance,
  optionsOf,
  type Setting,
  unknown,
  type Value,
} from "../../domain/values";
import { importedBases } from "../../interpreter/attributes";
import { canFollow, runUntilYield } from "../../interpreter/functions";
import { filesOf, globalIn, importedValue } from "../../interpreter/imports";
import type { Interpreter } from "../../interpreter/interpreter";
import { conftestsOf } from "./conftest";
import { parameterOfFixture } from "./pytest";

interface Provider {
  readonly name: string;
  readonly callable: Callable;
  readonly fixture: Fixture;
  readonly scope: Scope;
}

export function fixtureOf({ decoration }: Callable): Fixture | undefined {
  return decoration.marks.find((mark) => mark.fixture)?.fixture;
}

/** The parameters for which pytest looks for a fixture. */
function requestsOf(callable: Callable): Parameter[] {
  const { node, owner } = callable;
  // The tests of a TestCase get none.
  if (owner && !fixtureOf(callable) && importedBases(owner).some(isTestCasePath)) return [];
  return node.parameters
    .slice(owner ? 1 : 0)
    .filter(({ mode, fallback }) => !fallback && mode !== "*" && mode !== "**");
}

function providerOf(value: Value | undefined, bound: string, scope: Scope): Provider | undefined {
  const fixture = value?.kind === "function" ? fixtureOf(value) : undefined;
  return fixture && value?.kind === "function"
    ? { name: fixture.name ?? bound, callable: value, fixture, scope }
    : undefined;
}

function ifAutoUsed(interpreter: Interpreter, value: Value | undefined, { moduleScope }: Scope): Value | undefined {
  if (value?.kind !== "reference") return value;
  const home = filesOf(interpreter, value).at(-1);
  const text = home?.rest.length === 1 ? interpreter.program.neighbours?.at(home.file).module()?.text : undefined;
  return text?.includes("autouse") ? importedValue(interpreter, value, moduleScope.module) : undefined;
}

/** A conftest imports fixtures for no other purpose. The checked file's imports are followed only when named, or if one may be used unasked. */
function providersIn(interpreter: Interpreter, scope: Scope): Provider[] {
  const values =
    scope instanceof ModuleScope && scope.imported
      ? globalsOf(scope.module).map((name) => [name, globalIn(interpreter, scope, name, scope.module)] as const)
      : [...scope.variables].map(
          ([name, variable]) => [name, ifAutoUsed(interpreter, interpreter.store.get(variable), scope)] as const,
        );
  return values.flatMap(([name, value]) => providerOf(value, name, scope) ?? []);
}

/** The fixtures that the tests of one class, or those of no class, can see. */
export class Fixtures {
  /** Nearest first: the class and its ancestors, the file, and the `conftest.py` files above it. */
  private constructor(private readonly levels: readonly { readonly scope: Scope; readonly providers: Provider[] }[]) {}

  static of(interpreter: Interpreter): Fixtures {
    return new Fixtures([]).inside(interpreter, [interpreter.globals, ...conftestsOf(interpreter)]);
  }

  within(interpreter: Interpreter, type: Class): Fixtures {
    return this.inside(
      interpreter,
      type.lineage.map(({ members }) => members),
    );
  }

  private inside(interpreter: Interpreter, scopes: readonly Scope[]): Fixtures {
    return new Fixtures([
      ...scopes.map((scope) => ({ scope, providers: providersIn(interpreter, scope) })),
      ...this.levels,
    ]);
  }

  /** A fixture that asks for its own name gets the one that it overrides. */
  private find(interpreter: Interpreter, name: string, user: Provider | undefined, reader: Node): Provider | undefined {
    const first = user?.name === name ? this.levels.findIndex(({ scope }) => scope === user.scope) + 1 : 0;
    for (const { scope, providers } of this.levels.slice(first)) {
      const found =
        providers.findLast((each) => each.name === name) ??
        (scope instanceof ModuleScope
          ? providerOf(globalIn(interpreter, scope, name, reader), name, scope)
          : undefined);
      if (found?.name === name) return found;
    }
    return undefined;
  }

  /** The names that a test gets without asking, outermost first. */
  private impliedBy(marks: readonly Setting[]): string[] {
    const automatic = this.levels
      .toReversed()
      .flatMap(({ providers }) => providers.filter(({ fixture }) => fixture.isAutoUsed));
    return [...automatic.map(({ name }) => name), ...marks.flatMap(({ uses }) => uses ?? [])];
  }

  /** A table of cases for each fixture with `params` that a test leads to. */
  casesFor(interpreter: Interpreter, test: Callable, marks: readonly Setting[]): NonNullable<Setting["cases"]>[] {
    const names = new Set([...this.impliedBy(marks), ...requestsOf(test).map(({ name }) => name)]);
    const tables: NonNullable<Setting["cases"]>[] = [];
    for (const name of names) {
      const key = parameterOfFixture(name);
      if (marks.some(({ cases }) => cases?.[0]?.has(name))) continue;
      const provider = this.find(interpreter, name, undefined, test.node);
      for (const request of provider ? requestsOf(provider.callable) : []) names.add(request.name);
      const params = provider?.fixture.params;
      if (params && !marks.some(({ cases }) => cases?.[0]?.has(key)))
        tables.push(optionsOf(elementOf(params)).map((value) => new Map([[key, value]])));
    }
    return tables;
  }

  /** Sets up one run of a test, and gives the value for each of its parameters that has a fixture. */
  setUp(
    interpreter: Interpreter,
    test: Callable,
    marks: readonly Setting[],
    given: ReadonlyMap<string, Value>,
    self: Instance | undefined,
  ): Map<string, Value> {
    const values = new Map<Callable["node"], Value>();
    const valueFor = (name: string, user: Provider | undefined, entry: Node): Value | undefined => {
      const provider = given.has(name) ? undefined : this.find(interpreter, name, user, entry);
      if (!provider) return given.get(name);
      const { callable } = provider;
      if (!values.has(callable.node)) {
        // Unknown while it runs, which ends a cycle.
        values.set(callable.node, unknown);
        values.set(
          callable.node,
          interpreter.exit || !canFollow(interpreter, callable, entry) ? unknown : run(provider, entry),
        );
      }
      return values.get(callable.node);
    };
    const run = (provider: Provider, entry: Node): Value => {
      const { callable, name } = provider;
      const request = newInstance("pytest.FixtureRequest");
      interpreter.write(request.attributes.own("param"), given.get(parameterOfFixture(name)) ?? unknown);
      const needs = new Map(
        requestsOf(callable).map((each) => [
          each,
          each.name === "request" ? request : valueFor(each.name, provider, entry),
        ]),
      );
      if (interpreter.exit) return unknown;
      interpreter.usage.add(callable.node, "followed");
      const result = runUntilYield(
        interpreter,
        callable,
        entry,
        (parameter, index) =>
          (index === 0 && callable.owner ? self : (needs.get(parameter) ?? callable.defaults.get(parameter.name))) ??
          unknown,
      );
      return callable.node.kind === "function" && callable.node.isAsync ? unknown : result;
    };
    const own = test.node.kind === "function" ? test.node.name : test.node;
    const outside = interpreter.isOwn(own) ? undefined : interpreter.context.entry;
    for (const name of this.impliedBy(marks)) valueFor(name, undefined, outside ?? own);
    return new Map(
      requestsOf(test).flatMap((parameter) => {
        const value = valueFor(parameter.name, undefined, outside ?? parameter);
        return value ? [[parameter.name, value]] : [];
      }),
    );
  }
}
