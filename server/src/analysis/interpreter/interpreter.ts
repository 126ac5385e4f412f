import type { ClassDefinition, FunctionDefinition, Lambda, Module } from "../../syntax/ast";
import { globalsDeclaredIn } from "../../syntax/words";
import { join, joinAcross, widen } from "../domain/join";
import { type Changes, type Key, Scope, Store, Variable } from "../domain/store";
import { type Callable, type Class, type Instance, type Setting, unknown, type Value } from "../domain/values";
import { contextWith, type Events, type ExecutionContext } from "../flow";
import type { Neighbours } from "../neighbours";
import { Paths } from "../paths";
import type { Process } from "../process";
import { Journal, Usage, type Use } from "./journal";

export type Exit = "return" | "raise" | "skip" | "break" | "continue";

/** One way through some code, and how it left things. */
export interface Path {
  readonly changes: Changes;
  readonly context: ExecutionContext;
  readonly exit: Exit | undefined;
  readonly value: Value;
}

/** A path that left, at the place that it left for. */
export function resumed({ changes, context, value }: Path): Path {
  return { changes, context, exit: undefined, value };
}

/** Paths that leave a function or a loop early wait here until its end. */
export interface Junction {
  readonly base: Store;
  readonly paths: Path[];
}

/** A function as defined: its value, and the context that its decorators leave it. */
export interface Definition {
  readonly callable: Callable;
  readonly context: ExecutionContext;
  readonly owner: Class | undefined;
  readonly cases: NonNullable<Setting["cases"]>[];
  /** A fixture's `params`. */
  readonly fixture: { readonly param: Value } | undefined;
  /** No decorator may have changed what calling it does. */
  readonly isPlain: boolean;
}

/** Statements that one test may spend on following calls and repeating loops, so that time stays linear. */
const stepsPerRoot = 4000;

/** The state of a run through a file on an imagined NPU host. */
export class Interpreter {
  readonly definitions = new Map<FunctionDefinition | Lambda, Definition>();
  /** Functions defined since the current root began, which run on their own if nothing called them. */
  pending: (FunctionDefinition | Lambda)[] = [];
  readonly classes = new Map<ClassDefinition, Class>();
  /** What a class's decorators do to each of its tests. */
  readonly classMarks = new Map<ClassDefinition, Pick<Definition, "context" | "cases">>();
  /** The context at which each device-generic class runs. */
  readonly genericClasses = new Map<ClassDefinition, ExecutionContext>();
  /** The modules made since the current root began. */
  readonly modules: Instance[] = [];
  readonly starImports: string[] = [];
  readonly paths = new Paths();
  readonly globals = new Scope();
  readonly defaultDevice = new Variable();
  readonly callStack: (FunctionDefinition | Lambda)[] = [];
  /** Globals that some function rebinds. */
  private readonly volatile: ReadonlySet<string>;

  journal = new Journal();
  usage = new Usage();
  /** A guard from an earlier journal has taken in something from a later one. */
  isEntangled = false;
  store = new Store();
  scope = this.globals;
  context: ExecutionContext;
  exit: Exit | undefined;
  classBeingDefined: Class | undefined;
  returns: Junction | undefined;
  loop: Junction | undefined;
  /** What the running function has yielded. */
  yields: Value[] | undefined;
  steps = 0;

  constructor(
    readonly module: Module,
    readonly process: Process,
    readonly neighbours: Neighbours | undefined,
    /** Whether to fill `events.mentions`. */
    readonly notesNames: boolean,
  ) {
    this.volatile = new Set(globalsDeclaredIn(module.text));
    this.context = {
      reach: "live",
      guard: undefined,
      tolerates: [],
      mocked: [],
      transfer: process.transfer !== undefined,
      root: undefined,
      moduleCall: undefined,
      hasNpuTwin: false,
      isOffNpu: false,
    };
  }

  get events(): Events {
    return this.journal.events;
  }

  noteUse(node: Use["node"], how: Use["how"]): void {
    const use = { node, how };
    this.journal.uses.push(use);
    this.usage.add(use);
  }

  get hasBudget(): boolean {
    return this.steps < stepsPerRoot;
  }

  lookUp(name: string): Value | undefined {
    for (let scope: Scope | undefined = this.scope; scope; scope = scope.parent?.visible) {
      const variable = scope.variables.get(name);
      if (!variable) continue;
      const value = this.read(variable);
      // A closure may run at any time, so it cannot count on the last of several assignments.
      const isUnsure =
        scope === this.globals
          ? this.volatile.has(name) && scope !== this.scope
          : !scope.isActive && variable.writes > 1;
      return isUnsure ? widen(value) : value;
    }
    return undefined;
  }

  read(variable: Variable): Value {
    const value = this.store.get(variable) ?? unknown;
    if (value.kind !== "sequence" && value.kind !== "mapping") return value;
    return this.store.get(value.identity ?? value) ?? value;
  }

  /** The attributes that an instance has on this path. Other tests of its class may have given it more. */
  attributesOf({ attributes }: Instance): Variable[] {
    return [...attributes.variables.values()].filter((variable) => this.store.has(variable));
  }

  write(variable: Variable, value: Value): void {
    variable.writes++;
    // A list starts its life here, so a loop that makes one on each turn does not take it for an older one.
    const isContainer = value.kind === "sequence" || value.kind === "mapping";
    if (isContainer && !value.identity && !this.store.has(value)) this.store.set(value, value);
    this.store.set(variable, value);
  }

  /** Runs code at another context, and keeps any guard or mock that it puts before what follows. */
  under<T>(change: Partial<ExecutionContext>, run: () => T): T {
    const outer = this.context;
    this.context = contextWith(outer, change);
    const result = run();
    const { reach, guard, transfer } = change.reach ? outer : this.context;
    this.context = changed(outer, reach, guard, transfer, change.mocked ? outer.mocked : this.context.mocked);
    return result;
  }

  /** Runs one alternative, and leaves the machine as it was. */
  fork(context: ExecutionContext, run: () => Value | undefined, reads?: Set<Key>): Path {
    const { store, context: outer, exit } = this;
    this.store = new Store(store, reads);
    this.context = context;
    this.exit = undefined;
    const value = run() ?? unknown;
    const path = { changes: this.store.since(store), context: this.context, exit: this.exit, value };
    this.store = store;
    this.context = outer;
    this.exit = exit;
    return path;
  }

  /** Runs code that this host does not reach, only so that its names resolve. */
  aside(run: () => unknown, context: ExecutionContext = contextWith(this.context, { reach: "unreachable" })): void {
    const { returns, loop } = this;
    this.returns = undefined;
    this.loop = undefined;
    this.fork(context, () => void run());
    this.returns = returns;
    this.loop = loop;
  }

  leave(exit: Exit, value: Value = unknown): undefined {
    const junction = exit === "return" ? this.returns : exit === "break" || exit === "continue" ? this.loop : undefined;
    junction?.paths.push({ changes: this.store.since(junction.base), context: this.context, exit, value });
    this.exit = exit;
  }

  /** Continues from the paths that did not leave, and gives the value that they came to. */
  merge(paths: readonly Path[]): Value {
    const going = paths.filter((path) => !path.exit);
    const open = going.filter(
      ({ context }) => context.guard === this.context.guard && context.reach === this.context.reach,
    );
    const main = open.length > 0 ? open : going;
    const [first] = main;
    if (!first) {
      this.exit = paths.every((path) => path.exit === "skip")
        ? "skip"
        : (paths.find((path) => path.exit !== "skip")?.exit ?? "raise");
      return unknown;
    }
    const { reach, guard } = first.context;
    const mocked =
      going.find((path) => path.context.mocked !== this.context.mocked)?.context.mocked ?? this.context.mocked;
    this.context = changed(
      this.context,
      reach,
      guard,
      going.some((path) => path.context.transfer),
      mocked,
    );
    if (!this.context.isOffNpu && main.every((path) => path.context.isOffNpu))
      this.context = contextWith(this.context, { isOffNpu: true });
    if (going.length === 1) {
      this.store.setAll(first.changes);
      return first.value;
    }
    const shut = going.filter((path) => !main.includes(path));
    this.isEntangled ||= shut.some(({ context }) => context.guard && !this.events.guards.includes(context.guard));
    const keys = new Set<Key>();
    for (const path of going) for (const key of path.changes.keys()) keys.add(key);
    for (const key of keys)
      this.store.set(
        key,
        across(main, shut, (path) => path.changes.get(key) ?? this.before(key)),
      );
    return across(main, shut, (path) => path.value);
  }

  /** Undefined for a name that is not bound yet: a path that leaves it so cannot go on to use it. */
  before(key: Key): Value | undefined {
    return this.store.get(key) ?? (key instanceof Variable ? undefined : key);
  }
}

/** Sites are shared for as long as nothing in them changes. */
function changed(
  context: ExecutionContext,
  reach: ExecutionContext["reach"],
  guard: ExecutionContext["guard"],
  transfer: boolean,
  mocked: ExecutionContext["mocked"],
): ExecutionContext {
  const isSame =
    reach === context.reach && guard === context.guard && transfer === context.transfer && mocked === context.mocked;
  return isSame ? context : contextWith(context, { reach, guard, transfer, mocked });
}

/** What something is on any of the open paths, or would be on those behind a guard. */
function across(open: readonly Path[], shut: readonly Path[], valueOn: (path: Path) => Value | undefined): Value {
  let joined: Value | undefined;
  for (const path of open) {
    const value = valueOn(path);
    if (value && value !== joined) joined = joined ? join([joined, value]) : value;
  }
  for (const path of shut) {
    const value = valueOn(path);
    if (value && path.context.guard) joined = joined ? joinAcross(path.context.guard, joined, value) : value;
  }
  return joined ?? unknown;
}
