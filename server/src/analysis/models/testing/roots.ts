import { isTest } from "../../../semantic/tests";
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
import { contextWith, type ExecutionContext } from "../../flow";
import { boundTo, memberOf } from "../../interpreter/attributes";
import { runBody } from "../../interpreter/functions";
import { hasNpuNamesake } from "../cuda/cards";
import type { Host } from "../host";
import { forgetWeights } from "../torch/modules";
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
export function giveDevice(host: Host, self: Instance): Value {
  host.write(self.attributes.own("device_type"), observedText("npu", true));
  return observedText("npu", false);
}

/** Runs a set-up function, whose effects stay. */
export function runSetUp(host: Host, method: Value | undefined, type?: Class): void {
  if (method?.kind !== "function" || method.node.kind !== "function" || host.exit) return;
  const { node, receiver } = method;
  host.usage.add(node, "followed");
  host.withContext({ root: node }, () => {
    runBody(host, method, type?.node.name ?? node, (_, index) => (index === 0 && receiver) || unknown);
    host.fork(host.context, () => void runPending(host));
  });
}

/** An instance for a method whose caller we do not know: it may hold what the set-up gave it, or anything. */
export function sketchOf(host: Host, type: Class): Instance {
  const self = newInstance(type);
  const takeBack = host.mark();
  const pending = new Map(host.pending);
  const { changes } = host.fork(contextWith(host.context, { reach: "unreachable" }), () => {
    for (const name of ["__init__", ...setUpMethods]) {
      const method = memberOf(host, type, name);
      if (method?.kind === "function")
        runBody(host, method, type.node, (parameter, index) => (index === 0 ? self : guess(method, parameter)));
    }
    return undefined;
  });
  takeBack();
  host.pending = pending;
  for (const variable of self.attributes.variables.values())
    host.store.set(variable, widen(changes.get(variable) ?? unknown));
  if (host.genericClasses.get(type.node)?.reach === "live") giveDevice(host, self);
  return self;
}

/** A function's own marks, and those of its class and its file, by decorator or by `pytestmark`. */
function marksOf(host: Host, callable: Callable, type: Class | undefined): Setting[] {
  const decorated = [callable, ...(type?.lineage ?? [])].flatMap(({ decoration }) => decoration.marks);
  if (!isTest(callable.node)) return decorated;
  const assigned = [type && memberOf(host, type, "pytestmark"), host.lookUp("pytestmark", host.globals)];
  return [
    ...decorated,
    ...assigned.flatMap((value) => contentsOf(value ?? unknown)).filter((mark) => mark.kind === "setting"),
  ];
}

export function runRoot(
  host: Host,
  callable: Callable,
  context: ExecutionContext,
  { self, fixtures, device }: Surroundings,
): void {
  const { node } = callable;
  const type = typeof self?.of === "object" ? self.of : undefined;
  const root = node.kind === "function" ? node : undefined;
  // A test that is inherited from another file is reported at the class that inherits it.
  const entry = host.isOwn(node) ? undefined : type?.node.name;
  const hasNpuTwin = context.hasNpuTwin || hasNpuNamesake(node) || (type !== undefined && hasNpuNamesake(type.node));
  const { transfer } = host.context;
  const start = contextWith(context, { root, entry, transfer, hasNpuTwin, moduleCall: undefined });
  const method = self && boundTo(self, callable);
  const receiver = method?.kind === "function" ? method.receiver : self;
  const marks = marksOf(host, callable, type);
  const hasFixtures = isTest(node) || fixtureOf(callable) !== undefined;
  const tables = [
    ...marks.flatMap(({ cases }) => (cases ? [cases] : [])),
    ...(hasFixtures ? fixtures.casesFor(callable, marks) : []),
  ];
  const moduleCount = host.modules.length;
  for (const run of runsOf(tables, start)) {
    host.fork(run.context, () => {
      const given = device && !run.given.has("device") ? new Map([...run.given, ["device", device]]) : run.given;
      const provided = hasFixtures ? fixtures.setUp(callable, marks, given, self) : undefined;
      if (host.exit) host.context = contextWith(host.context, { reach: "unreachable" });
      host.exit = undefined;
      const before = host.context;
      runBody(host, callable, entry ?? node, (parameter, index) =>
        index === 0 && receiver
          ? receiver
          : (given.get(parameter.name) ?? provided?.get(parameter.name) ?? guess(callable, parameter)),
      );
      host.context = before;
      runPending(host);
      return undefined;
    });
    host.modules.length = moduleCount;
  }
}

/** Nested functions that were handed on or never called. When they run is unknown, so where modules are is too. */
function runPending(host: Host): void {
  const done = new Set<Callable["node"]>();
  forgetWeights(host);
  for (let [next] = host.pending.values(); next; [next] = host.pending.values()) {
    const callable = next;
    const { node, owner } = callable;
    host.pending.delete(node);
    if (done.has(node) || host.usage.isCovered(node)) continue;
    done.add(node);
    const self = owner && sketchOf(host, owner);
    const context = contextWith(host.usage.contextOf(callable), {
      transfer: host.context.transfer,
      moduleCall: undefined,
    });
    const { changes } = host.fork(context, () => {
      runBody(host, callable, node, (parameter, index) =>
        index === 0 && self && parameter.name === "self" ? self : guess(callable, parameter),
      );
      return undefined;
    });
    // Functions nested deeper still need its variables.
    for (const [key, value] of changes) if (!host.store.get(key)) host.store.set(key, value);
  }
}
