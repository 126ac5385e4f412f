import { deviceWords, setsDefaultDevice } from "../facts/operations";
import { isTest } from "../semantic/tests";
import { groupedBy } from "../text/grouping";
import { remembered } from "../text/remembered";
import type { Task } from "../text/task";
import { type Callable, type Class, newInstance, unknown, type Value } from "./domain/values";
import { contextWith, type ExecutionContext, withMocks } from "./flow";
import { boundTo, memberOf } from "./interpreter/attributes";
import type { Interpreter } from "./interpreter/interpreter";
import { Fixtures } from "./models/testing/fixtures";
import { giveDevice, runRoot, runSetUp, setUpMethods, sketchOf } from "./models/testing/roots";
import { forgetWeights } from "./models/torch/modules";
import { forgetDefaultDevice } from "./models/torch/placing";
import { isKernel } from "./models/triton";
import type { Parts } from "./parts";

/** Plays the part of unittest and pytest: sets up each class, runs each test, and then the helpers that none reached. */
export class Runner {
  private readonly testsByOwner: ReadonlyMap<Class | undefined, readonly Callable[]>;
  private readonly functions: readonly Callable[];
  private readonly choosesDevice = remembered((type: Class) =>
    type.node.body.some(
      (each) => !(each.kind === "function" && isTest(each)) && this.parts.mentions(each, deviceWords),
    ),
  );

  constructor(
    private readonly topLevel: Interpreter,
    private readonly parts: Parts,
    private readonly isWanted: (callable: Callable) => boolean,
  ) {
    this.functions = parts.functions.filter(isWanted);
    this.testsByOwner = groupedBy(
      this.functions.filter(({ node }) => isTest(node)),
      ({ owner }) => owner,
    );
  }

  *run(): Task {
    const { topLevel, parts } = this;
    const setsDefault = ({ node }: Callable): boolean => !isTest(node) && parts.mentions(node, setsDefaultDevice);
    const [module, fixtures] = parts.runShared(topLevel, (interpreter) => {
      // Any function may have moved a module that lives at the top level, or changed the default device.
      forgetWeights(interpreter);
      if (topLevel.process.maySetDefaultDevice || parts.functions.some(setsDefault)) forgetDefaultDevice(interpreter);
      for (const name of ["setUpModule", "setup_module"]) runSetUp(interpreter, interpreter.lookUp(name));
      return Fixtures.of(interpreter);
    });
    for (const [index, test] of (this.testsByOwner.get(undefined) ?? []).entries()) {
      yield parts.add(`test ${index}`, module, (interpreter) =>
        runRoot(interpreter, test, test.decoration.context, { self: undefined, fixtures }),
      );
    }
    const classes = [...topLevel.classes.values()];
    const heirs = groupedBy(
      classes.flatMap((heir) => heir.bases.map((base) => ({ base, heir }))),
      ({ base }) => base,
    );
    for (const [index, type] of classes.entries()) {
      const mayBeMixin = type.bases.length === 0 && !type.node.name.id.startsWith("Test");
      // Its tests run with each subclass, and with that one's device.
      if (!(mayBeMixin && heirs.get(type)?.every(({ heir }) => this.choosesDevice(heir))))
        yield* this.runClass(module, fixtures, type, `class ${index}`);
    }
    for (const [index, helper] of this.functions.entries()) {
      if (isTest(helper.node) || isKernel(helper) || parts.usage.isCovered(helper.node)) continue;
      const context = parts.usage.contextOf(helper);
      // A context that another part handed it is none of the things that a part records.
      const key = context === helper.decoration.context ? `helper ${index}` : undefined;
      yield parts.add(key, module, (interpreter) =>
        runRoot(interpreter, helper, context, { self: helper.owner && sketchOf(interpreter, helper.owner), fixtures }),
      );
    }
  }

  /** They run again only where the subclass may give them another device. */
  private inheritedTests(module: Interpreter, type: Class): Callable[] {
    if (type.lineage.length === 1 || !(this.choosesDevice(type) || module.genericClasses.has(type.node))) return [];
    const names = new Set(type.lineage.flatMap(({ members }) => [...members.variables.keys()]));
    return [...names].flatMap((name) => {
      const member = memberOf(module, type, name);
      return member?.kind === "function" && isTest(member.node) && member.owner !== type && this.isWanted(member)
        ? [member]
        : [];
    });
  }

  /** Runs a class's set-up once, and each of its tests from there. */
  private *runClass(module: Interpreter, outer: Fixtures, type: Class, key: string): Task {
    const { parts } = this;
    const own = this.testsByOwner.get(type) ?? [];
    const inherited = this.inheritedTests(module, type);
    if (own.length + inherited.length === 0) return;
    const generic = module.genericClasses.get(type.node);
    const [setUp, surroundings] = parts.runShared(module, (interpreter) => {
      const { transfer, mocked } = interpreter.context;
      interpreter.context = behind(generic, withMocks(contextWith(type.decoration.context, { transfer }), mocked));
      const self = newInstance(type);
      const device: Value | undefined = generic && giveDevice(interpreter, self);
      for (const name of setUpMethods)
        runSetUp(interpreter, boundTo(self, memberOf(interpreter, type, name) ?? unknown), type);
      return { self, device, fixtures: outer.within(interpreter, type) };
    });
    const gate = setUp.exit ? contextWith(setUp.context, { reach: "unreachable" }) : setUp.context;
    for (const [index, test] of [...own, ...inherited].entries()) {
      if (index >= own.length && !parts.hasBudget)
        return parts.noteLimit({ node: type.node.name, budget: "file", context: gate });
      yield parts.add(`${key} ${index}`, setUp, (interpreter) =>
        runRoot(interpreter, test, behind(gate, test.decoration.context), surroundings),
      );
    }
  }
}

/** A context, behind whatever keeps its class from running. */
function behind(gate: ExecutionContext | undefined, context: ExecutionContext): ExecutionContext {
  if (!gate) return context;
  const isSkipped = gate.reach === "unreachable" || (gate.reach !== "live" && context.reach === "live");
  const { reach, guard } = isSkipped ? gate : context;
  const [isOffNpu, mayBeSkipped] = [gate.isOffNpu || context.isOffNpu, gate.mayBeSkipped || context.mayBeSkipped];
  return withMocks(contextWith(context, { reach, guard, isOffNpu, mayBeSkipped }), gate.mocked);
}
