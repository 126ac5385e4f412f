import type { Neighbours, Source } from "../semantic/project";
import { declaredGlobals } from "../semantic/scopes";
import { isTest } from "../semantic/tests";
import type { Expression, Module, Node } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { modulesLoadedBy } from "../syntax/imports";
import { enclosing } from "../syntax/walk";
import { remembered } from "../text/remembered";
import type { Task } from "../text/task";
import { ModuleScope } from "./domain/store";
import type { Callable } from "./domain/values";
import { contextWith, type EventTypes, type Flow, noEvents, startingContext, type TestClass } from "./flow";
import { importedBases } from "./interpreter/attributes";
import type { Interpreter } from "./interpreter/interpreter";
import { models } from "./models/registry";
import { type Memo, Parts } from "./parts";
import { type Installation, Process } from "./process/process";
import { importsInFunctions, loadingOf, type Step, stepsAt } from "./process/steps";
import { Runner } from "./runner";
import { outline, Version } from "./version";

export interface Trace {
  readonly flow: Flow;
  /** Spares the next version of the file, among the same neighbours and with the same installation, most of its runs. */
  readonly memo: Memo;
  /** Makes the runs that were spared, so that reading all of the flow takes no time. */
  runAll(): Task;
}

/** Follows a file as an NPU host with no CUDA would run it. Nothing is executed. With `only`, no other function is started. */
export function* trace(
  { module, neighbours }: Source,
  installation: Installation,
  { earlier, only }: { readonly earlier?: Memo; readonly only?: readonly Node[] },
): Task<Trace> {
  const version = new Version(module);
  const withConftests = new Process(installation).after(loads(module, neighbours?.conftests() ?? []), neighbours);
  const { process, collector } = startOf(version, withConftests, neighbours);
  yield;

  const parts = new Parts({ models, neighbours }, version, earlier);
  for (const query of [outline, runsItself, reboundGlobals, importsOfFunctions]) parts.ask(query);
  const context = contextWith(startingContext, { transfer: process.patches.transfer });
  const globals = new ModuleScope(module);
  const topLevel = parts.runTopLevel({
    globals,
    store: undefined,
    context,
    process,
    modules: [],
    genericClasses: new Map(),
  });

  // An import in any function patches the whole process, and we cannot tell which test runs first.
  const later = importsInFunctions(module).flatMap((node) => stepsAt(node, neighbours));
  topLevel.process = topLevel.process.after([...loads(module, collector ? [collector] : []), ...later], neighbours);
  topLevel.context = contextWith(topLevel.context, { transfer: topLevel.process.patches.transfer });
  yield* new Runner(topLevel, parts, ({ node }) => only?.includes(node) ?? true).run();
  return {
    flow: flowOf(parts, { ...testsOf(topLevel, parts.functions), process: topLevel.process }),
    memo: parts.memo,
    runAll: () => parts.runAll(),
  };
}

function loads(node: Module, files: readonly string[]): Step[] {
  return [{ module: "", files, node }];
}

/**
 * The process in which the file starts, if another test file imports it. A helper, which has no tests of its own,
 * may be imported from the folders below too. It counts as under transfer_to_npu only if all its importers are.
 */
function startOf(
  version: Version,
  process: Process,
  neighbours: Neighbours | undefined,
): { process: Process; collector?: string } {
  // A file that runs itself has no collector, and looking for one costs.
  if (!neighbours || runsItself(version) === "true") return { process };
  const isHelper = !version.functions.some(isTest);
  let first: { process: Process; collector: string } | undefined;
  for (const { file, module } of neighbours.importers(isHelper)) {
    const steps = loadingOf(neighbours.at(file))?.steps ?? [];
    const index = steps.findIndex((step) => "module" in step && step.module === module);
    const start = {
      process: process.after(index < 0 ? steps : steps.slice(0, index), neighbours, file),
      collector: file,
    };
    if (!isHelper || !start.process.after(steps, neighbours, file).transfer) return start;
    first ??= start;
  }
  return first ?? { process };
}

function runsItself({ module }: Version): string {
  const last = module.body.at(-1);
  return `${last !== undefined && /\b(run_tests|main)\(/.test(textOf(module, last))}`;
}

function reboundGlobals({ module }: Version): string {
  return declaredGlobals(module).join();
}

function importsOfFunctions({ module }: Version): string {
  return importsInFunctions(module).flatMap(modulesLoadedBy).join();
}

function testsOf(topLevel: Interpreter, functions: readonly Callable[]): Pick<Flow, "classes" | "tests"> {
  const classes = new Map<unknown, TestClass>(
    [...topLevel.classes.values()].map((type) => [
      type,
      {
        node: type.node,
        bases: importedBases(type),
        lineage: type.lineage.map(({ node }) => node),
        isDeviceGeneric: topLevel.genericClasses.has(type.node),
      },
    ]),
  );
  const tests = functions.flatMap(({ node, owner, decoration: { context } }) =>
    isTest(node) && !enclosing(node, "function") ? [{ node, owner: classes.get(owner), context }] : [],
  );
  return { classes: [...classes.values()], tests };
}

const always = (): boolean => true;

/** Each list is put together when it is first read, since that may take running the tests. */
function flowOf(parts: Parts, rest: Pick<Flow, "classes" | "tests" | "process">): Flow {
  const all = remembered((kind: keyof EventTypes) => parts.where(kind, always));
  const probes = remembered((mustBeBesideNpu: boolean): ReadonlySet<Expression> => {
    const conditions = flow.conditions.filter(({ otherSide }) => otherSide !== undefined || !mustBeBesideNpu);
    return new Set(conditions.flatMap(({ value }) => value.probes.map(({ node }) => node)));
  });
  const flow: Flow = {
    ...noEvents(),
    ...rest,
    where: (kind, selects) => parts.where(kind, selects),
    mentionsIn: (code) => parts.mentionsIn(code),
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
