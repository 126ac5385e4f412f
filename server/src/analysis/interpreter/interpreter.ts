import type { Source } from "../../semantic/sources";
import type { ClassDefinition, Node } from "../../syntax/ast";
import { join, widen } from "../domain/join";
import { type Key, ModuleScope, type Scope, Store, Variable } from "../domain/store";
import { type Callable, type Class, type Instance, optionsOf, unknown, type Value } from "../domain/values";
import { contextWith, type Events, type ExecutionContext, type Limit, noEvents, startingContext } from "../flow";
import { DottedPaths } from "./dotted-paths";
import { LoadedModules } from "./imports";
import { Models } from "./models";
import { type Exit, type Junction, type Outcome, withEffectsOf } from "./outcomes";
import { Usage } from "./usage";

/** Statements that one test may spend on following calls and repeating loops, so that time stays linear. */
export const stepsPerTest = 20_000;

/** The state of a run through Python code in which nothing is executed, and values stand for what they may be. */
export abstract class Interpreter extends Models {
  readonly globals: ModuleScope;
  readonly loaded = new LoadedModules(this);
  /** The classes that the checked file defines outside its functions. */
  readonly classes = new Map<ClassDefinition, Class>();
  readonly paths = new DottedPaths();

  events: Events = noEvents();
  usage = new Usage();
  /** The checked file's functions that were defined lately, which run on their own if nothing calls them. */
  pending = new Map<Callable["node"], Callable>();
  callStack: Callable[] = [];
  store = new Store(this.loaded.store);
  scope: Scope;
  context: ExecutionContext = startingContext;
  exit: Exit | undefined;
  classBeingDefined: Class | undefined;
  returns: Junction | undefined;
  yields: Junction | undefined;
  loop: Junction | undefined;
  steps = 0;
  /** None once the file as a whole has spent its budget. */
  allowance = stepsPerTest;

  constructor(readonly checked: Source) {
    super();
    this.globals = new ModuleScope(checked);
    this.scope = this.globals;
  }

  /** The globals of the file whose code is running. */
  get moduleScope(): ModuleScope {
    let { scope } = this;
    while (scope.parent) scope = scope.parent;
    return scope as ModuleScope;
  }

  /** Whether a node is in the checked file. */
  isOwn({ start }: Node): boolean {
    return start <= this.checked.module.end;
  }

  /** Whether there is time to look into this node. If not, the user is told. */
  canAfford(node: Node): boolean {
    if (this.steps < this.allowance) return true;
    this.noteLimit(node, this.allowance > 0 ? "test" : "file");
    return false;
  }

  /** Once for each test, or for the top level, at the first place. */
  noteLimit(node: Node, budget: Limit["budget"]): void {
    const { events, context } = this;
    if (context.reach === "unreachable" || events.limits.length > 0) return;
    events.limits.push({ node: context.entry ?? node, budget, context });
  }

  lookUp(name: string, from: Scope = this.scope): Value | undefined {
    for (let scope: Scope | undefined = from; scope; scope = scope.parent?.visible) {
      const variable = scope.variables.get(name);
      if (!variable) continue;
      if (scope instanceof ModuleScope) return this.globalOf(scope, name, variable);
      // A closure may run at any time, so it cannot count on the last of several assignments.
      const isUnsure = variable.isVolatile || (!scope.isActive && variable.writes > 1);
      return isUnsure ? widen(this.read(variable)) : this.read(variable);
    }
    return undefined;
  }

  private globalOf(scope: ModuleScope, name: string, variable: Variable): Value | undefined {
    const value = this.store.get(variable);
    if (!value) return undefined;
    // A mock may name another file's global by any path that leads to it.
    if (scope !== this.globals && this.context.mocked.some((path) => path.endsWith(`.${name}`))) return unknown;
    return scope !== this.scope && scope.rebound.has(name) ? widen(this.current(value)) : this.current(value);
  }

  read(variable: Variable): Value {
    return this.current(this.store.get(variable) ?? unknown);
  }

  /** A list or a dict may have changed since this value was taken. */
  current(value: Value): Value {
    if (value.kind === "sequence" || value.kind === "mapping") return this.store.get(value.identity ?? value) ?? value;
    if (value.kind !== "union" || value.options.every((option) => this.current(option) === option)) return value;
    return join(optionsOf(value).map((option) => this.current(option)));
  }

  /** The attributes that an instance has on this path. Other tests of its class may have given it more. */
  attributesOf({ attributes }: Instance): Variable[] {
    return [...attributes.variables.values()].filter((variable) => this.store.has(variable));
  }

  write(variable: Variable, value: Value): void {
    if (variable.scope?.isActive) variable.writes++;
    // A list starts its life here, so a loop that makes one on each turn does not take it for an older one.
    const isContainer = value.kind === "sequence" || value.kind === "mapping";
    if (isContainer && !value.identity && !this.store.has(value)) this.store.set(value, value);
    this.store.set(variable, value);
  }

  /** Undefined for a name that is not bound yet: a path that leaves it so cannot go on to use it. */
  before(key: Key): Value | undefined {
    return this.store.get(key) ?? (key instanceof Variable ? undefined : key);
  }

  /** Runs code in another context, and keeps any guard or mock that it puts before what follows. */
  withContext<T>(change: Partial<ExecutionContext>, run: () => T): T {
    const outer = this.context;
    this.context = contextWith(outer, change);
    const result = run();
    const { reach, guard, transfer } = change.reach ? outer : this.context;
    this.context = withEffectsOf(outer, reach, guard, transfer, change.mocked ? outer.mocked : this.context.mocked);
    return result;
  }

  /** Runs one alternative, and leaves the interpreter as it was. */
  fork(context: ExecutionContext, run: () => Value | undefined, reads?: Set<Key>): Outcome {
    const { store, context: outer, exit } = this;
    this.store = new Store(store, reads);
    this.context = context;
    this.exit = undefined;
    const value = run() ?? unknown;
    const outcome = { changes: this.store.since(store), context: this.context, exit: this.exit, value };
    this.store = store;
    this.context = outer;
    this.exit = exit;
    return outcome;
  }

  /** Runs code that this host does not reach, only so that its names resolve. */
  runUnreachable(
    run: () => unknown,
    context: ExecutionContext = contextWith(this.context, { reach: "unreachable" }),
  ): void {
    const { returns, loop } = this;
    this.returns = undefined;
    this.loop = undefined;
    this.fork(context, () => void run());
    this.returns = returns;
    this.loop = loop;
  }

  leave(exit: Exit, value: Value = unknown): undefined {
    const junction = exit === "return" ? this.returns : exit === "break" || exit === "continue" ? this.loop : undefined;
    junction?.add(this.store, this.context, exit, value);
    this.exit = exit;
  }

  /** Gives a function that takes back the events from here on. */
  mark(): () => void {
    const lists: unknown[][] = Object.values(this.events);
    const lengths = lists.map((list) => list.length);
    return (): void => {
      for (const [index, list] of lists.entries()) list.length = lengths[index] ?? 0;
    };
  }

  /**
   * Runs code on a store as if nothing else were under way, with events of its own. The interpreter is left as it was,
   * so this can be done in the middle of any other run, or after all of them.
   */
  runIsolated<T>(store: Store, scope: Scope, context: ExecutionContext, run: () => T): T {
    const { store: outerStore, scope: outerScope, context: outerContext, events, usage, pending, callStack } = this;
    const { exit, classBeingDefined, returns, yields, loop, steps, allowance } = this;
    this.store = store;
    this.scope = scope;
    this.context = context;
    this.events = noEvents();
    this.usage = new Usage();
    this.pending = new Map();
    this.callStack = [];
    this.exit = this.classBeingDefined = this.returns = this.yields = this.loop = undefined;
    this.steps = 0;
    this.allowance = stepsPerTest;
    try {
      return run();
    } finally {
      Object.assign(this, {
        store: outerStore,
        scope: outerScope,
        context: outerContext,
        events,
        usage,
        pending,
        callStack,
      });
      Object.assign(this, { exit, classBeingDefined, returns, yields, loop, steps, allowance });
    }
  }
}
