import { setsDefaultDevice } from "../../facts/operations";
import { declaredGlobals } from "../../semantic/scopes";
import type { Module } from "../../syntax/ast";
import type { History } from "../process/process";
import type { Value } from "./values";

/** A variable or an attribute. Its value is in the store. */
export class Variable {
  /** How often it was assigned while its function ran. */
  writes = 0;
  /** Code that may run at any time assigns to it. */
  isVolatile = false;
  /** What it holds beneath every store, as a part of a module's summary. */
  initial: Value | undefined = undefined;

  constructor(
    readonly name: string,
    readonly scope: Scope,
  ) {}
}

export class Scope {
  readonly variables = new Map<string, Variable>();
  /** Its function is running, so its variables hold what was last put in them. */
  isActive: boolean;
  /** It is part of a module's summary, and so of every check. */
  isShared = false;
  private readonly globals: ModuleScope | undefined;

  constructor(
    readonly kind: "module" | "class" | "function" | "comprehension" | "object",
    readonly parent?: Scope,
  ) {
    this.isActive = kind === "function";
    this.globals = parent?.moduleScope;
  }

  /** The variable of that name in this very scope, made if need be. */
  own(name: string): Variable {
    let variable = this.variables.get(name);
    if (!variable) {
      variable = new Variable(name, this);
      this.variables.set(name, variable);
    }
    return variable;
  }

  /** The globals of the file that it is in. */
  get moduleScope(): ModuleScope {
    return this.globals ?? (this as Scope as ModuleScope);
  }

  /** The nearest scope that a function defined here can see: Python skips class bodies. */
  get visible(): Scope {
    return this.kind === "class" && this.parent ? this.parent.visible : this;
  }
}

/** What tells one summary of an imported file from another. */
export interface Imported {
  /** Absolute. */
  readonly file: string;
  /** It is the project's product. Tests call it, and are not to blame for what it does inside. */
  readonly isUnderTest: boolean;
  readonly history: History;
}

/** A file's globals. Those of an imported file are worked out name by name: see `summaries.ts`. */
export class ModuleScope extends Scope {
  /** The names that some function may rebind. */
  readonly rebound: ReadonlySet<string>;
  readonly maySetDefaultDevice: boolean;

  constructor(
    readonly module: Module,
    readonly imported?: Imported,
  ) {
    super("module");
    this.rebound = new Set(declaredGlobals(module));
    this.maySetDefaultDevice = imported !== undefined && setsDefaultDevice.test(module.text);
  }
}

/** A variable, or a list or dict, which is the key to its own later states. */
export type Key = Variable | Value;
export type Changes = ReadonlyMap<Key, Value>;

const noChanges: Changes = new Map();

/** What one iteration of a loop took from before it. */
export class Inputs {
  /** What it did may depend on these. */
  readonly used = new Set<Key>();
  /** These it only added to, or left as they were on some path. */
  readonly carried = new Set<Key>();
}

/** What holds at one point of one path. A branch is a layer over the store before it, so branching copies nothing. */
export class Store {
  /** Most branches set nothing. */
  private changes: Map<Key, Value> | undefined = undefined;
  /** The nearest layer with `inputs`: this one or one beneath. */
  private readonly iteration: Store | undefined;

  /** With `inputs`, the layer notes each key that is looked up beneath it. */
  constructor(
    private readonly below?: Store,
    private readonly inputs?: Inputs,
  ) {
    this.iteration = inputs ? this : below?.iteration;
  }

  /** `use` is "carried" if the value goes only into the same key's next value. */
  get(key: Key, use: keyof Inputs = "used"): Value | undefined {
    for (let layer: Store | undefined = this; layer; layer = layer.below) {
      const value = layer.changes?.get(key);
      if (value && use === "used") layer.noteUseOfCarried(key);
      if (value) return value;
      layer.inputs?.[use].add(key);
    }
    return key instanceof Variable ? key.initial : undefined;
  }

  /** What was set in an iteration may hold what it carried. */
  private noteUseOfCarried(key: Key): void {
    for (let layer = this.iteration; layer; layer = layer.below?.iteration)
      if (layer.inputs?.carried.has(key)) layer.inputs.used.add(key);
  }

  has(key: Key): boolean {
    return this.changes?.has(key) || (this.below?.has(key) ?? (key instanceof Variable && key.initial !== undefined));
  }

  set(key: Key, value: Value): void {
    this.changes ??= new Map();
    this.changes.set(key, value);
  }

  setAll(changes: Changes): void {
    changes.forEach((value, key) => void this.set(key, value));
  }

  /** All that was set in this layer. */
  get own(): Changes {
    return this.changes ?? noChanges;
  }

  /** All that was set since an earlier layer. */
  since(base: Store): Changes {
    if (this.below === base) return this.own;
    const changes = new Map<Key, Value>();
    for (let layer: Store | undefined = this; layer && layer !== base; layer = layer.below) {
      for (const [key, value] of layer.changes ?? noChanges) if (!changes.has(key)) changes.set(key, value);
    }
    return changes;
  }
}
