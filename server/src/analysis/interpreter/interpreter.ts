import type { Neighbours } from "../../semantic/project";
import type { ClassDefinition, Expression, Node, Section } from "../../syntax/ast";
import { join, widen } from "../domain/join";
import { type Inputs, type Key, ModuleScope, type Scope, Store, Variable } from "../domain/store";
import { type Callable, type Class, type Instance, unknown, type Value } from "../domain/values";
import { contextWith, type Events, type ExecutionContext, isMockedAs, type Limit, noEvents } from "../flow";
import type { Process } from "../process/process";
import { Evidence } from "./evidence";
import type { Models } from "./models";
import { type Exit, type Junction, type Outcome, withEffectsOf } from "./outcomes";
import { summarized } from "./summaries";
import { Usage } from "./usage";

/** Statements that one test may spend on following calls and repeating loops, so that time stays linear. */
export const stepsPerTest = 20_000;

/** What is the same for all the runs of one check. */
export interface Program {
  readonly models: Models;
  readonly neighbours: Neighbours | undefined;
}

/** Where a run starts. Any number of runs can start from one state, and none changes it. */
export interface State {
  /** Those of the checked file or, for a summary, of the file that it is of. */
  readonly globals: ModuleScope;
  readonly store: Store | undefined;
  readonly context: ExecutionContext;
  readonly process: Process;
  /** The modules of `torch.nn` that are alive. */
  readonly modules: readonly Instance[];
  /** The context in which each device-generic class runs. */
  readonly genericClasses: ReadonlyMap<ClassDefinition, ExecutionContext>;
}

/** Where in the code a run is, and where its ways out lead. */
export interface Frame {
  readonly scope: Scope;
  /** The function that is running, and the frame that called it. */
  readonly callable: Callable | undefined;
  readonly caller: Frame | undefined;
  /** How many calls are under way. */
  readonly depth: number;
  /** The class whose body is running. */
  readonly type: Class | undefined;
  readonly returns: Junction | undefined;
  readonly yields: Junction | undefined;
  readonly loop: Junction | undefined;
}

/** As `{ ...frame, ...change }`, but every frame has one layout in V8. */
function frameWith(
  { scope, callable, caller, depth, type, returns, yields, loop }: Frame,
  change: Partial<Frame>,
): Frame {
  return Object.assign({ scope, callable, caller, depth, type, returns, yields, loop }, change);
}

/** One run through Python code in which nothing is executed, and values stand for what they may be. */
export class Interpreter implements State {
  readonly models: Models;
  readonly globals: ModuleScope;
  readonly events: Events = noEvents();
  readonly usage = new Usage();
  readonly evidence: Evidence;
  /** The target of each mock that it has made, in order. */
  readonly mocks: string[] = [];
  /** The classes that it has defined in the checked file, outside any function. */
  readonly classes = new Map<ClassDefinition, Class>();
  /** The checked file's functions that it has defined lately, which run on their own if nothing calls them. */
  pending = new Map<Callable["node"], Callable>();
  steps = 0;

  frame: Frame;
  store: Store;
  context: ExecutionContext;
  exit: Exit | undefined = undefined;
  process: Process;
  readonly modules: Instance[];
  genericClasses: State["genericClasses"];
  private useOfContents: keyof Inputs = "used";

  private constructor(
    readonly program: Program,
    state: State,
    readonly allowance: number,
    readonly section: Section | undefined,
    otherSides?: Evidence["otherSides"],
  ) {
    this.evidence = new Evidence(otherSides);
    this.models = program.models;
    this.globals = state.globals;
    this.store = new Store(state.store);
    this.context = state.context;
    this.process = state.process;
    this.modules = [...state.modules];
    this.genericClasses = state.genericClasses;
    const [callable, caller, type, returns, yields, loop] = [] as undefined[];
    this.frame = { scope: state.globals, callable, caller, depth: 0, type, returns, yields, loop };
  }

  /**
   * Runs code as if nothing else were under way. `allowance` is in steps, and `section` is given for a part of an
   * imported file's summary. If later code shows that a branch was only for other devices, all runs once more.
   */
  static runIsolated<T>(
    { program, state, allowance, section }: { program: Program; state: State; allowance: number; section?: Section },
    run: (interpreter: Interpreter) => T,
  ): [Interpreter, T] {
    const first = new Interpreter(program, state, allowance, section);
    const result = run(first);
    const otherSides = first.evidence.conclude();
    if (otherSides.size === 0) return [first, result];
    const second = new Interpreter(program, state, allowance, section, otherSides);
    return [second, run(second)];
  }

  get scope(): Scope {
    return this.frame.scope;
  }

  /** The globals of the file whose code is running. */
  get moduleScope(): ModuleScope {
    return this.frame.scope.moduleScope;
  }

  /** The project, as the file whose code is running sees it. */
  get neighbours(): Neighbours | undefined {
    const { imported } = this.moduleScope;
    return imported ? this.program.neighbours?.at(imported.file) : this.program.neighbours;
  }

  /** Whether a node is in the checked file. */
  isOwn({ start }: Node): boolean {
    return !this.section && start <= this.globals.module.end;
  }

  /** Whether there is time to look into this node. If not, the user is told. */
  canAfford(node: Node): boolean {
    if (this.steps < this.allowance) return true;
    this.noteLimit(node, this.allowance > 0 ? "test" : "file");
    return false;
  }

  /** Once for each run, at the first place. */
  noteLimit(node: Node, budget: Limit["budget"]): void {
    const { events, context } = this;
    if (context.reach === "unreachable" || events.limits.length > 0) return;
    events.limits.push({ node: context.entry ?? node, budget, context });
  }

  lookUp(name: string, from: Scope = this.frame.scope): Value | undefined {
    for (let scope: Scope | undefined = from; scope; scope = scope.parent?.visible) {
      if (scope.kind === "module") return this.globalOf(scope as ModuleScope, name);
      const variable = scope.variables.get(name);
      if (!variable) continue;
      // A closure may run at any time, so it cannot count on the last of several assignments.
      const isUnsure = variable.isVolatile || (!variable.scope.isActive && variable.writes > 1);
      return isUnsure ? widen(this.read(variable)) : this.read(variable);
    }
    return undefined;
  }

  /** `reader` is told if working out an imported file's global took too long. */
  globalOf(scope: ModuleScope, name: string, reader?: Node): Value | undefined {
    const variable = scope.variables.get(name);
    const value = (variable && this.store.get(variable)) ?? summarized(this, scope, name, reader);
    if (!value) return undefined;
    // A mock may name another file's global by any path that leads to it.
    if (scope.imported && isMockedAs(this.context, name)) return unknown;
    return scope !== this.frame.scope && scope.rebound.has(name) ? widen(this.current(value)) : this.current(value);
  }

  read(variable: Variable): Value {
    return this.current(this.before(variable) ?? unknown);
  }

  /** A list or a dict may have changed since this value was taken. */
  current(value: Value): Value {
    if (value.kind === "sequence" || value.kind === "mapping")
      return this.store.get(value.identity ?? value, this.useOfContents) ?? value;
    if (value.kind !== "union" || value.options.every((option) => this.current(option) === option)) return value;
    return join(value.options.map((option) => this.current(option)));
  }

  /** Evaluates the list or dict that something is added to. What it holds already makes no difference to that. */
  accumulating<T>(node: Expression, evaluate: () => T): T {
    let root = node;
    while (root.kind === "attribute") root = root.object;
    this.useOfContents = root.kind === "name" ? "carried" : "used";
    const result = evaluate();
    this.useOfContents = "used";
    return result;
  }

  /** The attributes that an instance has on this path. Other tests may have given it more. */
  attributesOf({ attributes }: Instance): Variable[] {
    return [...attributes.variables.values()].filter((variable) => this.store.has(variable));
  }

  write(variable: Variable, value: Value): void {
    if (variable.scope.isActive) variable.writes++;
    this.noteContainers(value);
    this.store.set(variable, value);
  }

  /** A list is in the store from when it first has a name, so a loop can tell an older one from those that it makes. */
  private noteContainers(value: Value): void {
    if ((value.kind !== "sequence" && value.kind !== "mapping") || value.identity || this.store.has(value)) return;
    this.store.set(value, value);
    if (value.kind === "sequence") for (const item of value.items) this.noteContainers(item);
    else for (const entry of value.entries) this.noteContainers(entry.value);
  }

  /** Undefined for a name that is not bound yet: a path that leaves it so cannot go on to use it. */
  before(key: Key, use?: keyof Inputs): Value | undefined {
    const value = this.store.get(key, use);
    if (value || !(key instanceof Variable)) return value ?? (key as Value);
    return key.scope instanceof ModuleScope ? summarized(this, key.scope, key.name) : undefined;
  }

  withFrame<T>(change: Partial<Frame>, run: () => T): T {
    const outer = this.frame;
    this.frame = frameWith(outer, change);
    const result = run();
    this.frame = outer;
    return result;
  }

  /** Runs code in another context, and keeps any guard or mock that it puts before what follows. */
  withContext<T>(change: Partial<ExecutionContext>, run: () => T): T {
    const outer = this.context;
    this.context = contextWith(outer, change);
    const result = run();
    const inner = change.mocked ? contextWith(this.context, { mocked: outer.mocked }) : this.context;
    this.context = change.reach ? outer : withEffectsOf(outer, inner, inner.isOffNpu);
    return result;
  }

  /** Runs one alternative, and leaves the interpreter as it was. */
  fork(context: ExecutionContext, run: () => Value | undefined, inputs?: Inputs): Outcome {
    const { store, context: outer, exit } = this;
    this.store = new Store(store, inputs);
    this.context = context;
    this.exit = undefined;
    const value = run() ?? unknown;
    const outcome = { changes: this.store.own, context: this.context, exit: this.exit, value };
    this.store = store;
    this.context = outer;
    this.exit = exit;
    return outcome;
  }

  /** Runs code that this host does not reach, only so that its names resolve. */
  runUnreachable(run: () => unknown, context = contextWith(this.context, { reach: "unreachable" })): void {
    this.withFrame(nowhere, () => this.fork(context, () => void run()));
  }

  leave(exit: Exit, value: Value = unknown): undefined {
    const { returns, loop } = this.frame;
    const junction = exit === "return" ? returns : exit === "break" || exit === "continue" ? loop : undefined;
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
}

const nowhere = { returns: undefined, loop: undefined };
