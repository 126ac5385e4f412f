import { isTest } from "../../../semantic/tests";
import { lastPart } from "../../../text/dotted";
import { widen } from "../../domain/join";
import {
  type Callable,
  type Class,
  contentsOf,
  type Instance,
  newInstance,
  observedText,
  type Setting,
  unknown,
  type Value,
} from "../../domain/values";
import { contextWith, type ExecutionContext, withMocks } from "../../flow";
import { boundTo, importedBases, memberOf } from "../../interpreter/attributes";
import { runBody } from "../../interpreter/functions";
import type { Interpreter } from "../../interpreter/interpreter";
import { hasNpuNamesake } from "../cuda/cards";
import { forgetWeights } from "../torch/modules";
import { isKernel } from "../triton";
import { type Fixtures, fixtureOf } from "./fixtures";
import { guess, runsOf } from "./parameters";

// A root is a function that is run although no code that we see calls it: a test, a set-up, a helper that is left over.

export const setUpMethods = ["setUpClass", "setup_class", "setUp", "setup_method"];

/** What a test framework gives to a root. */
export interface Surroundings {
  readonly self: Instance | undefined;
  readonly fixtures: Fixtures;
  /** For a test of a device-generic class. */
  readonly device?: Value | undefined;
}

/** `instantiate_device_type_tests` tells a class its device. Gives the argument that each test gets. */
export function giveDevice(interpreter: Interpreter, self: Instance): Value {
  interpreter.write(self.attributes.own("device_type"), observedText("npu", true));
  return observedText("npu", false);
}

/** Runs a set-up function, whose effects stay. */
export function runSetUp(interpreter: Interpreter, method: Value | undefined, type?: Class): void {
  if (method?.kind !== "function" || method.node.kind !== "function" || interpreter.exit) return;
  const { node, receiver } = method;
  interpreter.usage.add(node, "followed");
  interpreter.withContext({ root: node }, () => {
    runBody(interpreter, method, type?.node.name ?? node, (_, index) => (index === 0 && receiver) || unknown);
    interpreter.fork(interpreter.context, () => void runPending(interpreter));
  });
}

/** An instance for a method whose caller we do not know: it may hold what the set-up gave it, or anything. */
export function sketchOf(interpreter: Interpreter, type: Class): Instance {
  const self = newInstance(type);
  const takeBack = interpreter.mark();
  const pending = new Map(interpreter.pending);
  const { changes } = interpreter.fork(contextWith(interpreter.context, { reach: "unreachable" }), () => {
    for (const name of ["__init__", ...setUpMethods]) {
      const method = memberOf(interpreter, type, name);
      if (method?.kind === "function")
        runBody(interpreter, method, type.node, (parameter, index) => (index === 0 ? self : guess(method, parameter)));
    }
    return undefined;
  });
  takeBack();
  interpreter.pending = pending;
  for (const variable of self.attributes.variables.values())
    interpreter.store.set(variable, widen(changes.get(variable) ?? unknown));
  if (interpreter.genericClasses.get(type.node)?.reach === "live") giveDevice(interpreter, self);
  return self;
}

/** A function's own marks, and those of its class and its file, by decorator or by `pytestmark`. */
function marksOf(interpreter: Interpreter, callable: Callable, type: Class | undefined): Setting[] {
  const decorated = [callable, ...(type?.lineage ?? [])].flatMap(({ decoration }) => decoration.marks);
  if (!isTest(callable.node)) return decorated;
  const assigned = [
    type && memberOf(interpreter, type, "pytestmark"),
    interpreter.lookUp("pytestmark", interpreter.globals),
  ];
  return [
    ...decorated,
    ...assigned.flatMap((value) => contentsOf(value ?? unknown)).filter((mark) => mark.kind === "setting"),
  ];
}

export function runRoot(
  interpreter: Interpreter,
  callable: Callable,
  context: ExecutionContext,
  { self, fixtures, device }: Surroundings,
): void {
  const { node } = callable;
  const type = typeof self?.of === "object" ? self.of : undefined;
  const root = node.kind === "function" ? node : undefined;
  // A test that is inherited from another file is reported at the class that inherits it.
  const entry = interpreter.isOwn(node) ? undefined : type?.node.name;
  const hasNpuTwin = context.hasNpuTwin || hasNpuNamesake(node) || (type !== undefined && hasNpuNamesake(type.node));
  const { transfer, mocked } = interpreter.context;
  const change = { root, entry, transfer, hasNpuTwin, moduleCall: undefined, undecided: undefined };
  const start = withMocks(contextWith(context, change), mocked);
  const method = self && boundTo(self, callable);
  const receiver = method?.kind === "function" ? method.receiver : self;
  const marks = marksOf(interpreter, callable, type);
  const hasFixtures = isTest(node) || fixtureOf(callable) !== undefined;
  const tables = [
    ...marks.flatMap(({ cases }) => (cases ? [cases] : [])),
    ...(hasFixtures ? fixtures.casesFor(interpreter, callable, marks) : []),
  ];
  const moduleCount = interpreter.modules.length;
  for (const run of runsOf(tables, start)) {
    interpreter.fork(run.context, () => {
      const given = device && !run.given.has("device") ? new Map([...run.given, ["device", device]]) : run.given;
      const provided = hasFixtures ? fixtures.setUp(interpreter, callable, marks, given, self) : undefined;
      if (interpreter.exit) interpreter.context = contextWith(interpreter.context, { reach: "unreachable" });
      interpreter.exit = undefined;
      const unseen = [
        ...(provided
          ? node.parameters.map(({ name }) => name).filter((name) => !given.has(name) && !provided.has(name))
          : []),
        ...(type ? importedBases(type).map(lastPart) : []),
      ];
      // A fixture or a base class that cannot be seen, and is named for a GPU, may skip the test without one.
      if (unseen.some((name) => /gpu|cuda/i.test(name)))
        interpreter.context = contextWith(interpreter.context, { mayBeSkipped: true });
      const before = interpreter.context;
      runBody(interpreter, callable, entry ?? node, (parameter, index) =>
        index === 0 && receiver
          ? receiver
          : (given.get(parameter.name) ?? provided?.get(parameter.name) ?? guess(callable, parameter)),
      );
      interpreter.context = before;
      runPending(interpreter);
      return undefined;
    });
    interpreter.modules.length = moduleCount;
  }
}

/** Nested functions that were handed on or never called. When they run is unknown, so where modules are is too. */
function runPending(interpreter: Interpreter): void {
  const done = new Set<Callable["node"]>();
  forgetWeights(interpreter);
  for (let [next] = interpreter.pending.values(); next; [next] = interpreter.pending.values()) {
    const callable = next;
    const { node, owner } = callable;
    interpreter.pending.delete(node);
    if (done.has(node) || isKernel(callable) || interpreter.usage.isCovered(node)) continue;
    done.add(node);
    const self = owner && sketchOf(interpreter, owner);
    const context = contextWith(interpreter.usage.contextOf(callable), {
      transfer: interpreter.context.transfer,
      moduleCall: undefined,
    });
    const { changes } = interpreter.fork(context, () => {
      runBody(interpreter, callable, node, (parameter, index) =>
        index === 0 && self && parameter.name === "self" ? self : guess(callable, parameter),
      );
      return undefined;
    });
    // Functions nested deeper still need its variables.
    for (const [key, value] of changes) if (!interpreter.store.get(key)) interpreter.store.set(key, value);
  }
}
