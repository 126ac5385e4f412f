import { isTestName } from "../../facts/test-framework";
import type { FunctionDefinition, Lambda, Parameter } from "../../syntax/ast";
import { isCudaName, nameOf } from "../device-names";
import { join, widen } from "../domain/join";
import { type Callable, contentsOf, tuple, unknown, type Value } from "../domain/values";
import type { ExecutionContext } from "../flow";
import { newInstance } from "../models/modules";
import { memberOf } from "./attributes";
import { runBody } from "./functions";
import type { Definition, Interpreter } from "./interpreter";
import { differInDevice, siteForTurn } from "./loops";

export function isTest(node: FunctionDefinition | Lambda): boolean {
  return node.kind === "function" && isTestName(node.name.id);
}

/** One run of a test, with the values that `parametrize` gives it. */
export interface Run {
  readonly context: ExecutionContext;
  readonly given: ReadonlyMap<string, Value>;
}

/** Cases that differ in device each get a run. The rest share one, in which a parameter may be any of its values. */
export function runsOf(machine: Interpreter, { cases, owner }: Definition, context: ExecutionContext): Run[] {
  const tables = [...cases, ...((owner && machine.classMarks.get(owner.node)?.cases) ?? [])];
  const shared = new Map<string, Value>();
  for (const [name, value] of tables.flat().flatMap((row) => [...row]))
    shared.set(name, join([shared.get(name) ?? value, value]));
  const valuesOf = (row: ReadonlyMap<string, Value>): Value => tuple(...row.values());
  const varied = tables.find((rows) => differInDevice(rows.map(valuesOf)));
  if (!varied) return [{ context, given: shared }];
  return varied.map((row) => ({
    context: siteForTurn(context, valuesOf(row), varied.map(valuesOf)),
    given: new Map([...shared, ...row]),
  }));
}

/** What a pytest fixture of this file gives to the parameter of its name. */
export function fixtureValue(machine: Interpreter, user: Definition, { name }: Parameter): Value | undefined {
  if (!user.fixture && !isTest(user.callable.node)) return undefined;
  const provider = (user.owner && memberOf(machine, user.owner, name)) ?? machine.lookUp(name);
  const definition = provider?.kind === "function" ? machine.definitions.get(provider.node) : undefined;
  if (!definition?.fixture) return undefined;
  machine.noteUse(definition.callable.node, "followed");
  const request = newInstance("pytest.FixtureRequest");
  machine.write(request.attributes.own("param"), definition.fixture.param);
  const { result, yields } = runBody(machine, definition.callable, (parameter) =>
    parameter.name === "request" ? request : unknown,
  );
  return yields[0] ?? result;
}

/** A parameter whose caller we do not know may be its default, which matters only if that is CUDA. */
export function guess(callable: Callable, { name }: Parameter): Value {
  const fallback = callable.defaults.get(name);
  return fallback && contentsOf(fallback).some((each) => isCudaName(nameOf(each))) ? widen(fallback) : unknown;
}
