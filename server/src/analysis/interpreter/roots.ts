import type { FunctionDefinition, Lambda } from "../../syntax/ast";
import { enclosing } from "../../syntax/walk";
import { groupedBy } from "../../text/grouping";
import { deviceWords, setsDefaultDevice } from "../cues";
import { widen } from "../domain/join";
import { type Class, type Instance, observedText, type Text, tensor, unknown, type Value } from "../domain/values";
import { contextWith, type ExecutionContext } from "../flow";
import { forgetWeights, newInstance } from "../models/modules";
import { boundTo, memberOf } from "./attributes";
import { siteOfUse } from "./definitions";
import { runBody } from "./functions";
import type { Definition, Interpreter } from "./interpreter";
import { fixtureValue, guess, isTest, runsOf } from "./parameters";
import type { Parts } from "./parts";

const setUpMethods = ["setUpClass", "setup_class", "setUp", "setup_method"];

/** Runs the functions that nothing in the module's own code calls: tests first, then helpers that no test reached. */
export class RootRunner {
  private readonly outer: readonly Definition[];

  constructor(
    private readonly machine: Interpreter,
    private readonly parts: Parts,
    private readonly isRelevant: (node: FunctionDefinition) => boolean,
  ) {
    this.outer = [...new Set(machine.pending)].flatMap((node) => machine.definitions.get(node) ?? []);
    machine.pending = [];
  }

  runTests(): void {
    const { machine } = this;
    // Any function may have moved a module that lives at the top level, or changed the default device.
    forgetWeights(machine);
    const setsDefault = ({ callable: { node } }: Definition): boolean =>
      !isTest(node) && setsDefaultDevice.test(machine.module.text.slice(node.start, node.end));
    if (this.outer.some(setsDefault)) machine.store.set(machine.defaultDevice, tensor(undefined));
    this.setUp(machine.lookUp("setUpModule"));

    const tests = this.outer.filter(({ callable }) => isTest(callable.node) && this.matters(callable.node));
    const byOwner = groupedBy(tests, ({ owner }) => owner);
    const classes = [...machine.classes.values()];
    const byBase = groupedBy(
      classes.flatMap((heir) => heir.bases.map((base) => ({ base, heir }))),
      ({ base }) => base,
    );
    for (const test of byOwner.get(undefined) ?? []) this.runTest(test, undefined, test.context);
    for (const type of classes) this.runClass(type, byOwner, byBase.get(type)?.map(({ heir }) => heir) ?? []);
  }

  /** Those that the tests have left. */
  runHelpers(): void {
    const { machine } = this;

    const moduleCount = machine.modules.length;
    for (const helper of this.outer) {
      const { node } = helper.callable;
      if (isTest(node) || machine.usage.isCovered(node) || !this.matters(node)) continue;
      machine.fork(
        machine.context,
        () => void this.runRoot(helper, helper.owner && this.sketchOf(helper.owner), siteOfUse(machine, helper)),
      );
    }
    machine.modules.length = moduleCount;
  }

  private runTest(test: Definition, self: Instance | undefined, context: ExecutionContext, device?: Text): void {
    this.parts.runTest(test, () => this.runRoot(test, self, context, device));
  }

  private matters(node: FunctionDefinition | Lambda): boolean {
    return node.kind === "lambda" || enclosing(node, "function") !== undefined || this.isRelevant(node);
  }

  private choosesDevice({ node }: Class): boolean {
    const { text } = this.machine.module;
    return node.body.some(
      (each) => !(each.kind === "function" && isTest(each)) && deviceWords.test(text.slice(each.start, each.end)),
    );
  }

  /** Runs a class's set-up once, and each of its tests from there. */
  private runClass(type: Class, testsByOwner: ReadonlyMap<unknown, Definition[]>, heirs: readonly Class[]): void {
    const { machine } = this;
    const { lineage } = type;
    const mayBeMixin = type.bases.length === 0 && !type.node.name.id.startsWith("Test") && testsByOwner.has(type);
    if (mayBeMixin && heirs.length > 0 && heirs.every((heir) => this.choosesDevice(heir))) return;
    // Inherited tests run again only where the subclass may give them another device.
    const runsInherited = (lineage.length > 1 && this.choosesDevice(type)) || machine.genericClasses.has(type.node);
    const own = (runsInherited ? lineage : [type])
      .flatMap((each) => testsByOwner.get(each) ?? [])
      .sort((a, b) => a.callable.node.start - b.callable.node.start);
    if (own.length === 0) return;
    this.parts.startSetUp();
    const classContext = machine.genericClasses.get(type.node);
    const decorated = contextWith(machine.classMarks.get(type.node)?.context ?? machine.context, {
      transfer: machine.context.transfer,
    });
    machine.fork(this.withGate(decorated, classContext), () => {
      const self = newInstance(type);
      const device = classContext && this.genericDevice(self);
      for (const name of setUpMethods) this.setUp(boundTo(self, memberOf(machine, type, name) ?? unknown));
      const gate = machine.exit ? contextWith(machine.context, { reach: "unreachable" }) : machine.context;
      for (const test of own) this.runTest(test, self, this.withGate(test.context, gate), device);
      return undefined;
    });
  }

  /** A context, behind whatever shuts another. */
  private withGate(context: ExecutionContext, gate: ExecutionContext | undefined): ExecutionContext {
    if (!gate) return context;
    const mocked = [...new Set([...context.mocked, ...gate.mocked])];
    const isShut = gate.reach === "unreachable" || (gate.reach !== "live" && context.reach === "live");
    return isShut
      ? contextWith(context, { mocked, reach: gate.reach, guard: gate.guard })
      : contextWith(context, { mocked });
  }

  private genericDevice(self: Instance): Text {
    this.machine.write(self.attributes.own("device_type"), observedText("npu", true));
    return observedText("npu", false);
  }

  private setUp(method: Value | undefined): void {
    const { machine } = this;
    if (method?.kind !== "function" || method.node.kind !== "function" || machine.exit) return;
    machine.noteUse(method.node, "followed");
    machine.steps = 0;
    machine.under({ root: method.node }, () => {
      runBody(machine, method, (_, index) => (index === 0 && method.receiver ? method.receiver : unknown));
      machine.fork(machine.context, () => void this.runPending());
    });
  }

  /** An instance for a method whose caller we do not know: it may hold what the set-up gave it, or anything. */
  private sketchOf(type: Class): Instance {
    const { machine } = this;
    const self = newInstance(type);
    const takeBack = machine.journal.mark();
    const pending = [...machine.pending];
    const { changes } = machine.fork(contextWith(machine.context, { reach: "unreachable" }), () => {
      machine.steps = 0;
      for (const name of ["__init__", ...setUpMethods]) {
        const method = memberOf(machine, type, name);
        if (method?.kind === "function")
          runBody(machine, method, (parameter, index) => (index === 0 ? self : guess(method, parameter)));
      }
      return undefined;
    });
    takeBack();
    machine.pending = pending;
    for (const variable of self.attributes.variables.values())
      machine.store.set(variable, widen(changes.get(variable) ?? unknown));
    if (machine.genericClasses.get(type.node)?.reach === "live") this.genericDevice(self);
    return self;
  }

  private runRoot(definition: Definition, self: Instance | undefined, context: ExecutionContext, device?: Text): void {
    const { machine } = this;
    const { callable } = definition;
    const root = callable.node.kind === "function" ? callable.node : undefined;
    const start = contextWith(context, { root, transfer: machine.context.transfer, moduleCall: undefined });
    const method = self && boundTo(self, callable);
    const receiver = method?.kind === "function" ? method.receiver : self;
    const moduleCount = machine.modules.length;
    for (const run of runsOf(machine, definition, start)) {
      machine.steps = 0;
      machine.fork(run.context, () => {
        const values = callable.node.parameters.map((parameter, index) => {
          const given =
            index === 0 && receiver
              ? receiver
              : (run.given.get(parameter.name) ?? (parameter.name === "device" ? device : undefined));
          return given ?? fixtureValue(machine, definition, parameter) ?? guess(callable, parameter);
        });
        const before = machine.context;
        runBody(machine, callable, (_, index) => values[index] ?? unknown);
        machine.context = before;
        this.runPending();
        return undefined;
      });
      machine.modules.length = moduleCount;
    }
  }

  /** Nested functions that were handed on or never called. When they run is unknown, so where modules are is too. */
  private runPending(): void {
    const { machine } = this;
    const done = new Set<FunctionDefinition | Lambda>();
    forgetWeights(machine);
    for (let node = machine.pending.shift(); node; node = machine.pending.shift()) {
      const definition = machine.definitions.get(node);
      if (!definition || done.has(node) || machine.usage.isCovered(node)) continue;
      done.add(node);
      const { callable, owner } = definition;
      const self = owner && this.sketchOf(owner);
      const path = machine.fork(
        contextWith(siteOfUse(machine, definition), { transfer: machine.context.transfer, moduleCall: undefined }),
        () => {
          runBody(machine, callable, (parameter, index) =>
            index === 0 && self && parameter.name === "self" ? self : guess(callable, parameter),
          );
          return undefined;
        },
      );
      // Functions nested deeper still need its variables.
      for (const [key, value] of path.changes) if (!machine.store.get(key)) machine.store.set(key, value);
    }
  }
}
