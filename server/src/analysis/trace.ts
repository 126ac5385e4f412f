import { declaredGlobals } from "../semantic/scopes";
import type { Source } from "../semantic/sources";
import { isTest } from "../semantic/tests";
import type { Expression } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { enclosing } from "../syntax/walk";
import { remembered } from "../text/remembered";
import type { Callable } from "./domain/values";
import { contextWith, type EventTypes, type Flow, noEvents, type TestClass } from "./flow";
import { importedBases } from "./interpreter/attributes";
import { runBlock } from "./interpreter/statements";
import { Host } from "./models/host";
import { Runner } from "./models/testing/runner";
import { type Installation, Process, stepsInFunctions } from "./models/transfer/process";
import { type Memo, Parts } from "./parts";
import { outline, Version } from "./version";

export interface Trace {
  readonly flow: Flow;
  /** Spares the next version of the file, among the same neighbours and with the same installation, most of its runs. */
  readonly memo: Memo;
}

/** Follows a file as an NPU host with no CUDA would run it. Nothing is executed. */
export function trace(source: Source, installation: Installation, earlier?: Memo): Trace {
  const { module, neighbours } = source;
  const version = new Version(module);
  const process = new Process(installation);
  for (const conftest of neighbours?.conftests() ?? []) process.run(conftest);
  // A file that runs itself has no collector, and looking for one costs.
  const collector = runsItself(version) === "true" ? undefined : neighbours?.collector();
  if (collector) process.run(collector.file, collector.module);

  const host = new Host(source, process);
  const parts = new Parts(host, version, earlier);
  for (const query of [outline, runsItself, reboundGlobals, importsInFunctions]) parts.ask(query);
  const functions = parts.runTopLevel(() => runBlock(host, module.body));
  host.exit = undefined;

  if (collector) host.process.run(collector.file);
  // An import in any function patches the whole process, and we cannot tell which test runs first.
  host.process.takePatchesFrom(stepsInFunctions(module), neighbours);
  host.context = contextWith(host.context, { transfer: host.process.transfer !== undefined });
  const tests = testsOf(host, functions);
  const settled = host.process;
  new Runner(host, parts, functions).run();
  return { flow: flowOf(parts, { ...tests, process: settled, imported: host.loaded.sources }), memo: parts.memo };
}

function runsItself({ module }: Version): string {
  const last = module.body.at(-1);
  return `${last !== undefined && /\b(run_tests|main)\(/.test(textOf(module, last))}`;
}

function reboundGlobals({ module }: Version): string {
  return declaredGlobals(module).join();
}

function importsInFunctions({ module }: Version): string {
  return stepsInFunctions(module)
    .map((step) => ("module" in step ? step.module : ""))
    .join();
}

function testsOf(host: Host, functions: readonly Callable[]): Pick<Flow, "classes" | "tests"> {
  const classes = new Map<unknown, TestClass>(
    [...host.classes.values()].map((type) => [
      type,
      { node: type.node, bases: importedBases(type), isDeviceGeneric: host.genericClasses.has(type.node) },
    ]),
  );
  const tests = functions.flatMap(({ node, owner, decoration: { context } }) =>
    isTest(node) && !enclosing(node, "function") ? [{ node, owner: classes.get(owner), context }] : [],
  );
  return { classes: [...classes.values()], tests };
}

const always = (): boolean => true;

/** Each list is put together when it is first read, since that may take running the tests. */
function flowOf(parts: Parts, rest: Pick<Flow, "classes" | "tests" | "process" | "imported">): Flow {
  const all = remembered((kind: keyof EventTypes) => parts.where(kind, always));
  const probes = remembered((mustBeBesideNpu: boolean): ReadonlySet<Expression> => {
    const decisions = flow.decisions.filter(({ isBesideNpu }) => isBesideNpu || !mustBeBesideNpu);
    return new Set(decisions.map(({ probe }) => probe));
  });
  const flow: Flow = {
    ...noEvents(),
    ...rest,
    where: (kind, selects) => parts.where(kind, selects),
    get decidingProbes(): ReadonlySet<Expression> {
      return probes(false);
    },
    get probesBesideNpu(): ReadonlySet<Expression> {
      return probes(true);
    },
  };
  for (const kind of Object.keys(noEvents()) as (keyof EventTypes)[])
    Object.defineProperty(flow, kind, { get: () => all(kind) });
  return flow;
}
