import { join, joinAcross, mapCudaNames } from "../domain/join";
import type { Changes, Key, Store } from "../domain/store";
import { unknown, type Value } from "../domain/values";
import { contextWith, type ExecutionContext, withMocks } from "../flow";
import type { Interpreter } from "./interpreter";

export type Exit = "return" | "raise" | "skip" | "break" | "continue" | "yield";

/** One way through some code, and how it left things. */
export interface Outcome {
  readonly changes: Changes;
  readonly context: ExecutionContext;
  readonly exit: Exit | undefined;
  readonly value: Value;
}

/** Each one costs as much as all that was set before it, so more are summed up. */
const maxEarlyExits = 32;

/** The paths that leave a function or a loop early wait here until its end. */
export class Junction {
  private readonly outcomes: Outcome[] = [];
  /** For those past the limit: how they left, and what their last branches set. */
  private rest: { readonly exits: Map<Exit, ExecutionContext>; readonly keys: Set<Key> } | undefined = undefined;

  /** How many have left for good. */
  count = 0;

  constructor(private readonly base: Store) {}

  add(store: Store, context: ExecutionContext, exit: Exit, value: Value): void {
    if (exit !== "yield") this.count++;
    if (this.outcomes.length < maxEarlyExits) {
      const changes = store.since(this.base);
      // After a yield the function goes on, and so does its layer of the store.
      this.outcomes.push({ changes: exit === "yield" ? new Map(changes) : changes, context, exit, value });
      return;
    }
    this.rest ??= { exits: new Map(), keys: new Set() };
    if (this.rest.exits.get(exit)?.reach !== "live") this.rest.exits.set(exit, context);
    for (const key of store.own.keys()) this.rest.keys.add(key);
  }

  /** The paths that left in this way, at the place that they left for. `end` is the path that ran to the end. */
  arrivals(exit: Exit, end: Outcome): Outcome[] {
    const arrivals = this.outcomes
      .filter((outcome) => outcome.exit === exit)
      .map(({ changes, context, value }): Outcome => ({ changes, context, exit: undefined, value }));
    const context = this.rest?.exits.get(exit);
    if (!this.rest || !context) return arrivals;
    const changes = new Map([...this.rest.keys, ...end.changes.keys()].map((key) => [key, unknown]));
    return [...arrivals, { changes, context, exit: undefined, value: unknown }];
  }
}

/** Continues from the paths that did not leave, and gives the value that they came to. */
export function merge(interpreter: Interpreter, outcomes: readonly Outcome[]): Value {
  const { context: outer, store } = interpreter;
  const going = outcomes.filter(({ exit }) => !exit);
  const open = going.filter(({ context }) => context.guard === outer.guard && context.reach === outer.reach);
  const main = open.length > 0 ? open : going;
  const [first] = main;
  if (!first) {
    const other = outcomes.find(({ exit }) => exit !== "skip");
    interpreter.exit = other ? (other.exit ?? "raise") : "skip";
    return unknown;
  }
  const isOffNpu = main.every(({ context }) => context.isOffNpu);
  let after = withEffectsOf(outer, first.context, isOffNpu);
  for (const { context } of going.length > 1 ? going : []) {
    const { transfer, mayBeSkipped } = context;
    if (transfer && !after.transfer) after = contextWith(after, { transfer });
    if (mayBeSkipped && !after.mayBeSkipped) after = contextWith(after, { mayBeSkipped });
    after = withMocks(after, context.mocked);
  }
  interpreter.context = after;
  if (going.length === 1) {
    store.setAll(first.changes);
    return first.value;
  }
  const guarded = going.length > main.length ? going.filter((outcome) => !main.includes(outcome)) : [];
  const keys = new Set<Key>();
  for (const { changes } of going) for (const key of changes.keys()) keys.add(key);
  for (const key of keys) {
    const valueOn = ({ changes }: Outcome): Value | undefined => changes.get(key) ?? interpreter.before(key, "carried");
    store.set(key, across(interpreter, main, guarded, valueOn));
  }
  return across(interpreter, main, guarded, ({ value }) => value);
}

/** A context, with what some code under it has left in force. It is shared for as long as nothing changes. */
export function withEffectsOf(
  context: ExecutionContext,
  { reach, guard, transfer, mocked, mayBeSkipped }: ExecutionContext,
  isOffNpu: boolean,
): ExecutionContext {
  const isSame =
    reach === context.reach &&
    guard === context.guard &&
    transfer === context.transfer &&
    mocked === context.mocked &&
    mayBeSkipped === context.mayBeSkipped &&
    isOffNpu === context.isOffNpu;
  return isSame ? context : contextWith(context, { reach, guard, transfer, mocked, mayBeSkipped, isOffNpu });
}

/** What something is on any of the open paths, or would be on those behind a guard. */
function across(
  { events, context }: Interpreter,
  open: readonly Outcome[],
  guarded: readonly Outcome[],
  valueOn: (outcome: Outcome) => Value | undefined,
): Value {
  let joined: Value | undefined;
  for (const outcome of open) {
    let value = valueOn(outcome);
    // What another host's branch chooses is no device of this one's.
    if (value && outcome.context.isOffNpu && !context.isOffNpu) value = mapCudaNames(value, () => unknown);
    if (value && value !== joined) joined = joined ? join([joined, value]) : value;
  }
  for (const outcome of guarded) {
    const value = valueOn(outcome);
    const { guard } = outcome.context;
    if (value && guard) joined = joined ? joinAcross(guard, joined, value, events.heldLiterals) : value;
  }
  return joined ?? unknown;
}
