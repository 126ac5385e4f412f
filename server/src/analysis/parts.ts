import { Reads } from "../semantic/reads";
import type { Node } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { observingBodies } from "../syntax/lazy-function";
import { contains, indexAt, type Span } from "../text/edits";
import { groupedBy } from "../text/grouping";
import type { Task } from "../text/task";
import type { Callable } from "./domain/values";
import { type Events, type EventTypes, type Limit, type Mention, noEvents, startingContext } from "./flow";
import { Interpreter, type Program, type State, stepsPerTest } from "./interpreter/interpreter";
import { runBlock } from "./interpreter/statements";
import { remotenessOf, Usage, type Use } from "./interpreter/usage";
import { applyConftests } from "./models/testing/conftest";
import { functionMentions, type Query, type Version } from "./version";

/** Steps for all of a file's tests, and as many again for its set-ups. This bounds the memory that their events take. */
const stepsPerFile = 150_000;
/** What a run costs before its first statement, in steps. */
const stepsPerRun = 15;

const eventKinds = Object.keys(noEvents()) as (keyof EventTypes)[];

/** What is kept of a part's run for later versions of the file. It holds no node. */
interface Summary {
  readonly reads: Reads<Query>;
  readonly allowance: number;
  readonly steps: number;
  /** What it did with the functions that may yet have to run on their own, by their indexes. */
  readonly uses: readonly (readonly [number, Use["how"]])[];
  /** The kinds of event that it has. */
  readonly kinds: readonly string[];
}

/** What one version's run leaves for the next. */
export interface Memo {
  /** What the top level and the set-ups read, on which every part rests. */
  readonly shared: Reads<Query>;
  readonly summaries: Map<string, Summary>;
  /** For each kind of event and each predicate, the runs in which it selected none. */
  readonly misses: { [Kind in keyof EventTypes]?: WeakMap<object, WeakSet<Summary>> };
}

interface Part {
  readonly summary?: Summary | undefined;
  /** The functions that it read. Those of a shared part are in the memo. */
  readonly reads?: Reads<Query>;
  /** Runs it, the first time. */
  events(): Events;
}

/**
 * A file's run, in parts: the top level and the set-ups, which are shared, and one for each test or leftover helper.
 * No part can affect another but through its summary. So one whose summary from an earlier version still stands is
 * run only if a rule asks for events of a kind that it may have.
 */
export class Parts {
  readonly memo: Memo;
  readonly usage = new Usage();
  private readonly parts: Part[] = [];
  private readonly earlier: Memo["summaries"] | undefined;
  /** Those that the top level has defined. */
  functions: readonly Callable[] = [];
  private indexes: ReadonlyMap<Node, number> = new Map();
  private readers: ReadonlyMap<Query, readonly { readonly part: Part }[]> | undefined;
  private steps = 0;
  private sharedSteps = 0;

  constructor(
    private readonly program: Program,
    private readonly version: Version,
    earlier: Memo | undefined,
  ) {
    this.earlier = earlier && this.isValid(earlier.shared) ? earlier.summaries : undefined;
    this.memo = { shared: new Reads(), summaries: new Map(), misses: earlier?.misses ?? {} };
  }

  get hasBudget(): boolean {
    return this.steps < stepsPerFile;
  }

  /** Asks about the text on behalf of all parts. */
  ask(query: Query): string | undefined {
    const answer = this.version.answer(query);
    this.memo.shared.note(query, answer);
    return answer;
  }

  /** Whether a node's text has a match, asked on behalf of all parts. A change that keeps the answer disturbs none. */
  mentions(node: Node, pattern: RegExp): boolean {
    const index = this.version.indexes.get(node);
    if (index !== undefined) return this.ask(functionMentions(index, pattern)) === "true";
    for (const [each, { start, end }] of this.version.functions.entries())
      if (node.kind !== "assignment" && start < node.end && node.start < end) this.ask(each);
    return pattern.test(textOf(this.version.module, node));
  }

  /** Runs the top level. */
  runTopLevel(start: State): Interpreter {
    const [interpreter] = this.runShared(start, (each) => {
      applyConftests(each);
      runBlock(each, start.globals.module.body);
    });
    this.functions = [...interpreter.pending.values()];
    this.indexes = new Map(this.functions.map(({ node }, index) => [node, index]));
    return interpreter;
  }

  /** Runs code whose effects stay for the parts that start from it. */
  runShared<T>(start: State, run: (interpreter: Interpreter) => T): [Interpreter, T] {
    const allowance = this.sharedSteps < stepsPerFile ? stepsPerTest : 0;
    const [interpreter, result] = this.run(start, allowance, this.memo.shared, run);
    const { events, usage, steps } = interpreter;
    this.sharedSteps += steps;
    for (const { node, how } of usage.uses) this.usage.add(node, how);
    if (steps > 0) this.parts.push({ events: () => events });
    return [interpreter, result];
  }

  noteLimit(limit: Limit): void {
    const events = { ...noEvents(), limits: [limit] };
    this.parts.push({ events: () => events });
  }

  /** Adds the run of a function. `key` names it in every version, if it can be reused. */
  add(key: string | undefined, state: State, run: (interpreter: Interpreter) => void): void {
    const allowance = this.hasBudget ? stepsPerTest : 0;
    const start = (reads: Reads<Query>): Interpreter => this.run(state, allowance, reads, run)[0];
    let summary = key === undefined ? undefined : this.earlier?.get(key);
    let events: Events | undefined;
    const reads = summary && this.isReusable(summary, allowance) ? summary.reads : new Reads<Query>();
    if (summary?.reads === reads) {
      for (const [index, how] of summary.uses) this.usage.add((this.functions[index] as Callable).node, how);
      this.steps += summary.steps + stepsPerRun;
    } else {
      const ran = start(reads);
      const { usage, steps } = ran;
      events = ran.events;
      for (const { node, how } of usage.uses) if (this.indexes.has(node)) this.usage.add(node, how);
      this.steps += steps + stepsPerRun;
      const uses = this.portable(usage.uses);
      const kinds = eventKinds.filter((kind) => ran.events[kind].length > 0);
      summary = uses && { reads, allowance, steps, uses, kinds };
    }
    if (key !== undefined && summary) this.memo.summaries.set(key, summary);
    this.parts.push({ summary, reads, events: () => (events ??= start(new Reads()).events) });
  }

  where<Kind extends keyof EventTypes>(kind: Kind, selects: (event: EventTypes[Kind]) => boolean): EventTypes[Kind][] {
    const selected: EventTypes[Kind][] = [];
    const byPredicate = this.memo.misses[kind] ?? new WeakMap();
    const missed: WeakSet<Summary> = byPredicate.get(selects) ?? new WeakSet();
    this.memo.misses[kind] = byPredicate.set(selects, missed);
    for (const { summary, events } of this.parts) {
      if (summary && (!summary.kinds.includes(kind) || missed.has(summary))) continue;
      const count = selected.length;
      const list: readonly EventTypes[Kind][] = events()[kind];
      for (const event of list) if (selects(event)) selected.push(event);
      if (summary && selected.length === count) missed.add(summary);
    }
    return selected;
  }

  /** Runs the parts that were spared, for a caller that will read all events. */
  *runAll(): Task {
    for (const { events } of this.parts) yield void events();
  }

  mentionsIn(code: Span): Mention[] {
    const { functions } = this.version;
    const index = indexAt(functions, code.end);
    const owner = functions[index];
    // A function's name and decorators are read outside it, and what a set-up defines may be called by any test.
    const isLocal = owner && owner.name.end < code.start && !this.memo.shared.answers.has(index);
    this.readers ??= groupedBy(
      this.parts.flatMap((part) => [...(part.reads?.answers.keys() ?? [])].map((query) => ({ query, part }))),
      ({ query }) => query,
    );
    const parts = isLocal ? (this.readers.get(index) ?? []).map(({ part }) => part) : this.parts;
    return parts.flatMap((part) => part.events().mentions.filter(({ node }) => contains(code, node)));
  }

  private isReusable(summary: Summary, allowance: number): boolean {
    return summary.allowance === allowance && this.isValid(summary.reads);
  }

  /** Undefined if a function was handed on in a context that matters, since a context holds nodes. */
  private portable(uses: readonly Use[]): Summary["uses"] | undefined {
    const kept: [number, Use["how"]][] = [];
    for (const { node, how } of uses) {
      const index = this.indexes.get(node);
      if (index === undefined) continue;
      if (typeof how === "object" && remotenessOf(how) > 0) return undefined;
      kept.push([index, typeof how === "object" ? startingContext : how]);
    }
    return kept;
  }

  private isValid(reads: Reads<Query>): boolean {
    return reads.isValid((query) => this.version.answer(query));
  }

  private run<T>(
    state: State,
    allowance: number,
    reads: Reads<Query>,
    run: (each: Interpreter) => T,
  ): [Interpreter, T] {
    const { version } = this;
    const noteRead = (node: Node): void => {
      const index = version.indexes.get(node);
      if (index !== undefined && !reads.answers.has(index)) reads.note(index, version.answer(index));
    };
    return observingBodies(noteRead, () => Interpreter.runIsolated({ program: this.program, state, allowance }, run));
  }
}
