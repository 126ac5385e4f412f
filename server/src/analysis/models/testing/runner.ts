import { deviceWords, setsDefaultDevice } from "../../../facts/operations";
import { isTest } from "../../../semantic/tests";
import { groupedBy } from "../../../text/grouping";
import { type Callable, type Class, newInstance, tensor, unknown } from "../../domain/values";
import { contextWith, type ExecutionContext } from "../../flow";
import { boundTo, memberOf } from "../../interpreter/attributes";
import type { Parts } from "../../parts";
import type { Host } from "../host";
import { forgetWeights } from "../torch/modules";
import { Fixtures } from "./fixtures";
import { giveDevice, runRoot, runSetUp, type Surroundings, setUpMethods, sketchOf } from "./roots";

/** Plays the part of unittest and pytest: sets up each class, runs each test, and then the helpers that none reached. */
export class Runner {
  private readonly testsByOwner: ReadonlyMap<Class | undefined, readonly Callable[]>;
  private readonly choosers = new Map<Class, boolean>();

  /** `functions` are those that the file's top level has defined. */
  constructor(
    private readonly host: Host,
    private readonly parts: Parts,
    private readonly functions: readonly Callable[],
  ) {
    this.testsByOwner = groupedBy(
      functions.filter(({ node }) => isTest(node)),
      ({ owner }) => owner,
    );
  }

  run(): void {
    const { host, parts } = this;
    // Any function may have moved a module that lives at the top level, or changed the default device.
    forgetWeights(host);
    const setsDefault = ({ node }: Callable): boolean => !isTest(node) && parts.mentions(node, setsDefaultDevice);
    if (host.process.maySetDefaultDevice || this.functions.some(setsDefault))
      host.store.set(host.defaultDevice, tensor(undefined));
    parts.runShared(() => runSetUp(host, host.lookUp("setUpModule")));

    const fixtures = new Fixtures(host, undefined);
    for (const [index, test] of (this.testsByOwner.get(undefined) ?? []).entries())
      this.plan(`test ${index}`, test, test.decoration.context, { self: undefined, fixtures });
    const classes = [...host.classes.values()];
    const heirs = groupedBy(
      classes.flatMap((heir) => heir.bases.map((base) => ({ base, heir }))),
      ({ base }) => base,
    );
    for (const [index, type] of classes.entries()) {
      const mayBeMixin = type.bases.length === 0 && !type.node.name.id.startsWith("Test");
      // Its tests run with each subclass, and with that one's device.
      if (!(mayBeMixin && heirs.get(type)?.every(({ heir }) => this.choosesDevice(heir))))
        this.runClass(type, `class ${index}`);
    }
    this.runHelpers(fixtures);
  }

  private plan(key: string, test: Callable, context: ExecutionContext, surroundings: Surroundings): void {
    this.parts.add(key, () => runRoot(this.host, test, context, surroundings));
  }

  private choosesDevice(type: Class): boolean {
    const chooses =
      this.choosers.get(type) ??
      type.node.body.some(
        (each) => !(each.kind === "function" && isTest(each)) && this.parts.mentions(each, deviceWords),
      );
    this.choosers.set(type, chooses);
    return chooses;
  }

  /** They run again only where the subclass may give them another device. */
  private inheritedTests(type: Class): Callable[] {
    const { host } = this;
    if (type.lineage.length === 1 || !(this.choosesDevice(type) || host.genericClasses.has(type.node))) return [];
    const names = new Set(type.lineage.flatMap(({ members }) => [...members.variables.keys()]));
    return [...names].flatMap((name) => {
      const member = memberOf(host, type, name);
      return member?.kind === "function" && isTest(member.node) && member.owner !== type ? [member] : [];
    });
  }

  /** Runs a class's set-up once, and each of its tests from there. */
  private runClass(type: Class, key: string): void {
    const { host, parts } = this;
    const own = this.testsByOwner.get(type) ?? [];
    const inherited = this.inheritedTests(type);
    if (own.length + inherited.length === 0) return;
    const generic = host.genericClasses.get(type.node);
    const decorated = contextWith(type.decoration.context, { transfer: host.context.transfer });
    const { process, modules } = host;
    host.modules = [...modules];
    host.fork(behind(generic, decorated), () => {
      const self = newInstance(type);
      const device = generic && giveDevice(host, self);
      for (const name of setUpMethods)
        parts.runShared(() => runSetUp(host, boundTo(self, memberOf(host, type, name) ?? unknown), type));
      const gate = host.exit ? contextWith(host.context, { reach: "unreachable" }) : host.context;
      const surroundings = { self, device, fixtures: new Fixtures(host, type) };
      for (const [index, test] of [...own, ...inherited].entries()) {
        if (index >= own.length && !parts.hasBudget)
          return void parts.noteLimit({ node: type.node.name, budget: "file", context: gate });
        this.plan(`${key} ${index}`, test, behind(gate, test.decoration.context), surroundings);
      }
      return undefined;
    });
    [host.process, host.modules] = [process, modules];
  }

  private runHelpers(fixtures: Fixtures): void {
    const { host, parts } = this;
    for (const [index, helper] of this.functions.entries()) {
      if (isTest(helper.node) || parts.usage.isCovered(helper.node)) continue;
      const context = parts.usage.contextOf(helper);
      const run = (): void => {
        host.fork(
          host.context,
          () => void runRoot(host, helper, context, { self: helper.owner && sketchOf(host, helper.owner), fixtures }),
        );
      };
      // A context that another part handed it is none of the things that a part records.
      parts.add(context === helper.decoration.context ? `helper ${index}` : undefined, run);
    }
  }
}

/** A context, behind whatever shuts a gate. */
function behind(gate: ExecutionContext | undefined, context: ExecutionContext): ExecutionContext {
  if (!gate) return context;
  const mocked = [...new Set([...context.mocked, ...gate.mocked])];
  const isShut = gate.reach === "unreachable" || (gate.reach !== "live" && context.reach === "live");
  return contextWith(context, isShut ? { mocked, reach: gate.reach, guard: gate.guard } : { mocked });
}
