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
import { globalIn } from "../../interpreter/imports";
import type { Host } from "../host";
import { parameterOfFixture } from "./pytest";

interface Provider {
  readonly name: string;
  readonly callable: Callable;
  readonly fixture: Fixture;
  /** Its place among the scopes that are searched. */
  readonly level: number;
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

/** The fixtures that the tests of one class, or those of no class, can see. */
export class Fixtures {
  /** Nearest first: the class and its ancestors, the file, and the `conftest.py` files above it. */
  private readonly scopes: readonly Scope[];
  private readonly providers: Provider[];

  constructor(
    private readonly host: Host,
    type: Class | undefined,
  ) {
    const { module, neighbours } = host.checked;
    const conftests = (neighbours?.conftests() ?? [])
      .toReversed()
      .flatMap((file) => host.loaded.scopeOf(file, module) ?? []);
    this.scopes = [...(type?.lineage ?? []).map(({ members }) => members), host.globals, ...conftests];
    this.providers = this.scopes.flatMap((scope, level) =>
      [...scope.variables].flatMap(([name, variable]) => {
        // A conftest imports fixtures for no other purpose. The checked file's imports are followed only when named.
        const isFollowed = scope instanceof ModuleScope && scope !== host.globals;
        return (
          this.providerOf(isFollowed ? globalIn(host, scope, name, module) : host.store.get(variable), name, level) ??
          []
        );
      }),
    );
  }

  private providerOf(value: Value | undefined, bound: string, level: number): Provider | undefined {
    const fixture = value?.kind === "function" ? fixtureOf(value) : undefined;
    return fixture && value?.kind === "function"
      ? { name: fixture.name ?? bound, callable: value, fixture, level }
      : undefined;
  }

  /** A fixture that asks for its own name gets the one that it overrides. */
  private find(name: string, user: Provider | undefined, reader: Node): Provider | undefined {
    for (let level = user?.name === name ? user.level + 1 : 0; level < this.scopes.length; level++) {
      const scope = this.scopes[level];
      const defined = this.providers.findLast((each) => each.level === level && each.name === name);
      const found =
        defined ??
        (scope instanceof ModuleScope
          ? this.providerOf(globalIn(this.host, scope, name, reader), name, level)
          : undefined);
      if (found?.name === name) return found;
    }
    return undefined;
  }

  /** The names that a test gets without asking, outermost first. */
  private impliedBy(marks: readonly Setting[]): string[] {
    const automatic = this.providers.filter(({ fixture }) => fixture.isAutoUsed).sort((a, b) => b.level - a.level);
    return [...automatic.map(({ name }) => name), ...marks.flatMap(({ uses }) => uses ?? [])];
  }

  /** A table of cases for each fixture with `params` that a test leads to. */
  casesFor(test: Callable, marks: readonly Setting[]): NonNullable<Setting["cases"]>[] {
    const names = new Set([...this.impliedBy(marks), ...requestsOf(test).map(({ name }) => name)]);
    const tables: NonNullable<Setting["cases"]>[] = [];
    for (const name of names) {
      const key = parameterOfFixture(name);
      if (marks.some(({ cases }) => cases?.[0]?.has(name))) continue;
      const provider = this.find(name, undefined, test.node);
      for (const request of provider ? requestsOf(provider.callable) : []) names.add(request.name);
      const params = provider?.fixture.params;
      if (params && !marks.some(({ cases }) => cases?.[0]?.has(key)))
        tables.push(optionsOf(elementOf(params)).map((value) => new Map([[key, value]])));
    }
    return tables;
  }

  /** Sets up one run of a test, and gives the value for each of its parameters that has a fixture. */
  setUp(
    test: Callable,
    marks: readonly Setting[],
    given: ReadonlyMap<string, Value>,
    self: Instance | undefined,
  ): Map<string, Value> {
    const { host } = this;
    const values = new Map<Callable["node"], Value>();
    const valueFor = (name: string, user: Provider | undefined, entry: Node): Value | undefined => {
      const provider = given.has(name) ? undefined : this.find(name, user, entry);
      if (!provider) return given.get(name);
      const { callable } = provider;
      if (!values.has(callable.node)) {
        // Unknown while it runs, which ends a cycle.
        values.set(callable.node, unknown);
        values.set(callable.node, host.exit || !canFollow(host, callable, entry) ? unknown : run(provider, entry));
      }
      return values.get(callable.node);
    };
    const run = (provider: Provider, entry: Node): Value => {
      const { callable, name } = provider;
      const request = newInstance("pytest.FixtureRequest");
      host.write(request.attributes.own("param"), given.get(parameterOfFixture(name)) ?? unknown);
      const needs = new Map(
        requestsOf(callable).map((each) => [
          each,
          each.name === "request" ? request : valueFor(each.name, provider, entry),
        ]),
      );
      if (host.exit) return unknown;
      host.usage.add(callable.node, "followed");
      const result = runUntilYield(
        host,
        callable,
        entry,
        (parameter, index) =>
          (index === 0 && callable.owner ? self : (needs.get(parameter) ?? callable.defaults.get(parameter.name))) ??
          unknown,
      );
      return callable.node.kind === "function" && callable.node.isAsync ? unknown : result;
    };
    const own = test.node.kind === "function" ? test.node.name : test.node;
    const outside = host.isOwn(own) ? undefined : host.context.entry;
    for (const name of this.impliedBy(marks)) valueFor(name, undefined, outside ?? own);
    return new Map(
      requestsOf(test).flatMap((parameter) => {
        const value = valueFor(parameter.name, undefined, outside ?? parameter);
        return value ? [[parameter.name, value]] : [];
      }),
    );
  }
}
