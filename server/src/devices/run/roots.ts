import type { FunctionDefinition, Lambda, Parameter } from "../../python/ast";
import { enclosing } from "../../python/walk";
import { isCudaName, nameOf } from "../device-names";
import type { Site } from "../flow";
import { join, loosened } from "../join";
import { deviceCues, isTestName, setsDefaultDevice } from "../relevance";
import {
  type Callable,
  type Class,
  contentsOf,
  type Instance,
  type Text,
  tensor,
  unknown,
  type Value,
} from "../values";
import { boundTo, lineageOf, memberOf } from "./attributes";
import { siteOfUse } from "./definitions";
import { runBody } from "./functions";
import { differInDevice, siteForTurn } from "./loops";
import type { Definition, Machine } from "./machine";
import { forgetWeights, newInstance } from "./modules";

const setUpMethods = ["setUpClass", "setup_class", "setUp", "setup_method"];

/** Runs the functions that nothing in the module's own code calls: tests first, then helpers that no test reached. */
export class RootRunner {
  private readonly outer: readonly Definition[];

  constructor(
    private readonly machine: Machine,
    private readonly isRelevant: (node: FunctionDefinition) => boolean,
  ) {
    this.outer = [...new Set(machine.pending)].flatMap((node) => machine.definitions.get(node) ?? []);
    machine.pending = [];
  }

  run(): void {
    const { machine } = this;
    // Any function may have moved a module that lives at the top level, or changed the default device.
    forgetWeights(machine);
    const setsDefault = ({ callable: { node } }: Definition): boolean =>
      !this.isTest(node) && setsDefaultDevice.test(machine.module.text.slice(node.start, node.end));
    if (this.outer.some(setsDefault)) machine.store.set(machine.defaultDevice, tensor(undefined));
    this.setUp(machine.lookUp("setUpModule"));

    const tests = this.outer.filter(({ callable }) => this.isTest(callable.node) && this.matters(callable.node));
    for (const test of tests) if (!test.owner) this.runRoot(test, undefined, test.site);
    for (const type of [...machine.classes.values()]) this.runClass(type, tests);
    for (const helper of this.outer) {
      const { node } = helper.callable;
      if (this.isTest(node) || !this.matters(node) || (helper.wasFollowed && helper.escapes.length === 0)) continue;
      machine.fork(
        machine.site,
        () => void this.runRoot(helper, helper.owner && this.sketchOf(helper.owner), siteOfUse(helper)),
      );
    }
  }

  private isTest(node: FunctionDefinition | Lambda): boolean {
    return node.kind === "function" && isTestName(node.name.id);
  }

  private matters(node: FunctionDefinition | Lambda): boolean {
    return node.kind === "lambda" || enclosing(node, "function") !== undefined || this.isRelevant(node);
  }

  private choosesDevice({ node }: Class): boolean {
    const { text } = this.machine.module;
    return node.body.some(
      (each) => !(each.kind === "function" && this.isTest(each)) && deviceCues.test(text.slice(each.start, each.end)),
    );
  }

  /** Runs a class's set-up once, and each of its tests from there. */
  private runClass(type: Class, tests: readonly Definition[]): void {
    const { machine } = this;
    const lineage = lineageOf(type);
    const mayBeMixin =
      type.bases.length === 0 && !type.node.name.id.startsWith("Test") && tests.some(({ owner }) => owner === type);
    const heirs = mayBeMixin ? [...machine.classes.values()].filter(({ bases }) => bases.includes(type)) : [];

    if (heirs.length > 0 && heirs.every((heir) => this.choosesDevice(heir))) return;
    // Inherited tests run again only where the subclass may give them another device.
    const runsInherited = (lineage.length > 1 && this.choosesDevice(type)) || machine.genericClasses.has(type.node);
    const own = tests.filter(({ owner }) => owner === type || (runsInherited && owner && lineage.includes(owner)));
    if (own.length === 0) return;
    const classSite = machine.genericClasses.get(type.node);
    machine.fork(
      this.withGate(
        { ...(machine.classMarks.get(type.node)?.site ?? machine.site), transfer: machine.site.transfer },
        classSite,
      ),
      () => {
        const self = newInstance(type);
        const device = classSite && this.genericDevice(self);
        for (const name of setUpMethods) this.setUp(boundTo(self, memberOf(machine, type, name) ?? unknown));
        const gate = machine.exit ? { ...machine.site, reach: "foreign" as const } : machine.site;
        for (const test of own) this.runRoot(test, self, this.withGate(test.site, gate), device);
        return undefined;
      },
    );
  }

  /** A site, behind whatever shuts another. */
  private withGate(site: Site, gate: Site | undefined): Site {
    if (!gate) return site;
    const mocked = [...new Set([...site.mocked, ...gate.mocked])];
    const isShut = gate.reach === "foreign" || (gate.reach !== "live" && site.reach === "live");
    return isShut ? { ...site, mocked, reach: gate.reach, guard: gate.guard } : { ...site, mocked };
  }

  private genericDevice(self: Instance): Text {
    const device: Text = { kind: "text", text: "npu", isWhole: false, isObserved: true };
    this.machine.write(self.attributes.own("device_type"), { ...device, isWhole: true });
    return device;
  }

  private setUp(method: Value | undefined): void {
    const { machine } = this;
    if (method?.kind !== "function" || method.node.kind !== "function" || machine.exit) return;
    const definition = machine.definitions.get(method.node);
    if (definition) definition.wasFollowed = true;
    machine.steps = 0;
    machine.under({ root: method.node }, () => {
      runBody(machine, method, (_, index) => (index === 0 && method.receiver ? method.receiver : unknown));
      machine.fork(machine.site, () => void this.runPending());
    });
  }

  /** An instance for a method whose caller we do not know: it may hold what the set-up gave it, or anything. */
  private sketchOf(type: Class): Instance {
    const { machine } = this;
    const self = newInstance(type);
    const takeBack = machine.mark();
    const pending = [...machine.pending];
    const { changes } = machine.fork({ ...machine.site, reach: "foreign" }, () => {
      machine.steps = 0;
      for (const name of ["__init__", ...setUpMethods]) {
        const method = memberOf(machine, type, name);
        if (method?.kind === "function")
          runBody(machine, method, (parameter, index) => (index === 0 ? self : this.guess(method, parameter)));
      }
      return undefined;
    });
    takeBack();
    machine.pending = pending;
    for (const slot of self.attributes.slots.values()) machine.store.set(slot, loosened(changes.get(slot) ?? unknown));
    if (machine.genericClasses.get(type.node)?.reach === "live") this.genericDevice(self);
    return self;
  }

  /** A parameter whose caller we do not know may be its default, which matters only if that is CUDA. */
  private guess(callable: Callable, { name }: Parameter): Value {
    const fallback = callable.defaults.get(name);
    return fallback && contentsOf(fallback).some((each) => isCudaName(nameOf(each))) ? loosened(fallback) : unknown;
  }

  private runRoot(definition: Definition, self: Instance | undefined, site: Site, device?: Text): void {
    const { machine } = this;
    const { callable, owner } = definition;
    const root = callable.node.kind === "function" ? callable.node : undefined;
    const method = self ? boundTo(self, callable) : callable;
    const takesSelf = self && (method.kind !== "function" || method.receiver);
    const cases = [...definition.cases, ...((owner && machine.classMarks.get(owner.node)?.cases) ?? [])];
    const rowOf = (each: ReadonlyMap<string, Value>): Value => ({
      kind: "sequence",
      items: [...each.values()],
      isWhole: true,
    });
    const varied = cases.find((rows) => differInDevice(rows.map(rowOf)));
    for (const row of varied ?? [undefined]) {
      const start = { ...site, root, transfer: machine.site.transfer, moduleCall: undefined };
      machine.steps = 0;
      const modules = machine.modules.length;
      machine.fork(row && varied ? siteForTurn(start, rowOf(row), varied.map(rowOf)) : start, () => {
        const parameters = new Map(
          callable.node.parameters.map((parameter, index) => {
            const listed = cases.flatMap((rows) => rows.flatMap((each) => each.get(parameter.name) ?? []));
            const given =
              row?.get(parameter.name) ??
              (listed.length > 0 ? join(listed) : undefined) ??
              (parameter.name === "device" ? device : undefined);
            return [
              parameter,
              index === 0 && takesSelf
                ? self
                : (given ?? this.fixtureValue(definition, parameter) ?? this.guess(callable, parameter)),
            ];
          }),
        );
        const before = machine.site;
        runBody(machine, callable, (parameter) => parameters.get(parameter) ?? unknown);
        machine.site = before;
        this.runPending();
        return undefined;
      });
      machine.modules.length = modules;
    }
  }

  private fixtureValue(user: Definition, { name }: Parameter): Value | undefined {
    const { machine } = this;
    if (!user.fixture && !this.isTest(user.callable.node)) return undefined;
    const provider = (user.owner && memberOf(machine, user.owner, name)) ?? machine.lookUp(name);
    const definition = provider?.kind === "function" ? machine.definitions.get(provider.node) : undefined;
    if (!definition?.fixture) return undefined;
    definition.wasFollowed = true;
    const request = newInstance("pytest.FixtureRequest");
    machine.write(request.attributes.own("param"), definition.fixture.param);
    const { result, yields } = runBody(machine, definition.callable, (parameter) =>
      parameter.name === "request" ? request : unknown,
    );
    return yields[0] ?? result;
  }

  /** Nested functions that were handed on or never called. When they run is unknown, so where modules are is too. */
  private runPending(): void {
    const { machine } = this;
    const done = new Set<FunctionDefinition | Lambda>();
    forgetWeights(machine);
    for (let node = machine.pending.shift(); node; node = machine.pending.shift()) {
      const definition = machine.definitions.get(node);
      if (!definition || done.has(node) || (definition.wasFollowed && definition.escapes.length === 0)) continue;
      done.add(node);
      const { callable, owner } = definition;
      const self = owner && this.sketchOf(owner);
      const path = machine.fork(
        { ...siteOfUse(definition), transfer: machine.site.transfer, moduleCall: undefined },
        () => {
          runBody(machine, callable, (parameter, index) =>
            index === 0 && self && parameter.name === "self" ? self : this.guess(callable, parameter),
          );
          return undefined;
        },
      );
      // Functions nested deeper still need its variables.
      for (const [key, value] of path.changes) if (!machine.store.get(key)) machine.store.set(key, value);
    }
  }
}
