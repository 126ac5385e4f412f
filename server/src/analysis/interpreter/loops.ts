import type { Clause, Compound, Comprehension, Expression } from "../../syntax/ast";
import { isCudaName, nameOf, placeNamed } from "../device-names";
import { flagOf } from "../domain/flags";
import { elementOf, join, listOf, same, widen } from "../domain/join";
import { type Key, Scope } from "../domain/store";
import { contentsOf, mapping, optionsOf, sequenceOf, text, unknown, type Value } from "../domain/values";
import { contextWith, type ExecutionContext } from "../flow";
import { noteProbes } from "../models/guards";
import { assign } from "./assignment";
import { evaluate } from "./expressions";
import { type Interpreter, type Path, resumed } from "./interpreter";
import { runBlock } from "./statements";

const maxTurns = 8;

function placesIn(value: Value): string {
  const places = contentsOf(value).map((each) => (each.kind === "tensor" ? each.at?.place : placeNamed(nameOf(each))));
  return places.filter((place) => place !== undefined).join();
}

/** Items that differ in device each get a turn, so that `if device == "cpu"` is decided for each. */
export function differInDevice(items: readonly Value[]): boolean {
  if (items.length < 2 || items.length > maxTurns) return false;
  const places = new Set(items.map(placesIn));
  return places.size > (places.has("") && !places.has("cuda") ? 2 : 1);
}

/** The context for one item's turn among others. */
export function siteForTurn(context: ExecutionContext, item: Value, all: readonly Value[]): ExecutionContext {
  const cuda = contentsOf(item).map(nameOf).find(isCudaName);
  if (!cuda || context.reach === "unreachable") return context;
  if (cuda.awaits) return contextWith(context, { reach: "dormant", guard: cuda.awaits });
  return all.some((other) => placesIn(other).includes("npu") && !placesIn(other).includes("cuda"))
    ? contextWith(context, { hasNpuTwin: true })
    : context;
}

/** Runs a loop's body once, and gives the paths that reach its end or leave it by `break`. */
function turn(
  machine: Interpreter,
  context: ExecutionContext,
  body: () => void,
  reads?: Set<Key>,
): { readonly ends: Path[]; readonly breaks: Path[] } {
  const outer = machine.loop;
  const junction = { base: machine.store, paths: [] as Path[] };
  machine.loop = junction;
  const end = machine.fork(context, () => void body(), reads);
  machine.loop = outer;
  const going = (exit: Path["exit"]): Path[] => junction.paths.filter((path) => path.exit === exit).map(resumed);
  return { ends: [...(end.exit ? [] : [end]), ...going("continue")], breaks: going("break") };
}

/** Takes in what a turn changed, and says whether that was anything which the turn had read. */
function absorb(machine: Interpreter, paths: readonly Path[], reads: ReadonlySet<Key>, widen: boolean): boolean {
  let changed = false;
  for (const { changes } of paths) {
    for (const [key, value] of changes) {
      const before = reads.has(key) ? machine.before(key) : undefined;
      if (!before) continue;
      const joined = join([before, value]);
      if (same(joined, before) || optionsOf(before).includes(unknown)) continue;
      changed ||= !same(summary(before), summary(joined));
      machine.store.set(key, widen ? join([joined, unknown]) : joined);
    }
  }
  return changed;
}

/** All that can change a finding: a tensor's place and rank, but not which line put it there. */
function summary(value: Value): Value {
  const blurred = optionsOf(value).map((option): Value => {
    if (option.kind !== "tensor") return option;
    return text(`${option.type} ${option.at?.place} ${Math.min(3, option.rank)}`);
  });
  return join(blurred);
}

const maxRounds = 3;

/** Repeats a body until what it starts from holds for every turn, and keeps only the last run's events. */
function settle(machine: Interpreter, context: ExecutionContext, body: () => void): Path[] {
  for (let round = 0; ; round++) {
    const isLast = round === maxRounds || !machine.hasBudget;
    // With no time left to find out what the body changes, nothing of the function's is counted on.
    if (isLast)
      for (const variable of machine.scope.variables.values())
        machine.store.set(variable, widen(machine.read(variable)));
    const takeBack = machine.journal.mark();
    const reads = new Set<Key>();
    const { ends, breaks } = turn(machine, context, body, reads);
    if (isLast || !absorb(machine, ends, reads, round > 0)) return [...ends, ...breaks];
    takeBack();
  }
}

function repeat(machine: Interpreter, mayNotRun: boolean, body: () => void): void {
  const { context } = machine;
  const skipped = machine.fork(context, () => undefined);
  const last = machine.fork(context, () => {
    const paths = settle(machine, context, body);
    machine.merge(paths.length > 0 ? paths : [skipped]);
    return undefined;
  });
  machine.merge(mayNotRun ? [last, skipped] : [last]);
}

function loopOver(machine: Interpreter, target: Expression, source: Value, body: () => void): void {
  const items = source.kind === "sequence" && source.isWhole ? source.items : optionsOf(elementOf(source));
  const isWhole = source.kind === "sequence" && source.isWhole;
  const withItem = (item: Value) => (): void => {
    assign(machine, target, item);
    body();
  };
  if (!differInDevice(items) || !machine.hasBudget) {
    repeat(machine, !isWhole || items.length === 0, withItem(elementOf(source)));
    return;
  }
  for (const item of items) {
    const { context } = machine;
    const { ends, breaks } = turn(machine, siteForTurn(context, item, items), withItem(item));
    const isSure = isWhole && breaks.length === 0 && ends.some((path) => path.context.guard === context.guard);
    machine.merge([...ends, ...breaks, ...(isSure ? [] : [machine.fork(context, () => undefined)])]);
  }
}

export function runLoop(machine: Interpreter, { kind, arms: [arm, otherwise] }: Compound): undefined {
  if (!arm) return;
  const { test, target, body } = arm;
  if (kind === "for" && test && target)
    loopOver(machine, target, evaluate(machine, test), () => runBlock(machine, body));
  else {
    repeat(machine, true, () => {
      if (test) noteProbes(machine, flagOf(evaluate(machine, test)));
      runBlock(machine, body);
    });
  }
  if (!otherwise) return;
  const { context } = machine;
  const paths = [
    machine.fork(context, () => runBlock(machine, otherwise.body)),
    machine.fork(context, () => undefined),
  ];
  machine.merge(paths);
}

export function evaluateComprehension(machine: Interpreter, { element, clauses }: Comprehension): Value {
  const keys: Value[] = [];
  const results: Value[] = [];
  let isWhole = clauses.length === 1;
  const run = ([clause, ...rest]: readonly Clause[]): void => {
    if (!clause) {
      if (element.kind === "entry" && element.key) keys.push(evaluate(machine, element.key));
      results.push(evaluate(machine, element.kind === "entry" ? element.value : element));
      return;
    }
    const source = evaluate(machine, clause.source);
    if (!clause.target) {
      const condition = flagOf(source);
      noteProbes(machine, condition);
      if (condition.here === false) machine.aside(() => run(rest));
      else run(rest);
      return;
    }
    // A short list of tensors keeps its order, as in `data, sizes = [t.npu() for t in (data, sizes)]`.
    const items = source.kind === "sequence" && source.isWhole ? source.items : [];
    const takesTurns = machine.hasBudget && items.length <= maxTurns && items.some((item) => placesIn(item) !== "");
    isWhole &&= takesTurns;
    for (const item of takesTurns ? items : [elementOf(source)]) {
      assign(machine, clause.target, item);
      machine.under(siteForTurn(machine.context, item, items), () => run(rest));
    }
  };
  const outer = machine.scope;
  machine.scope = new Scope(outer.isClassBody ? outer.visible : outer);
  run(clauses);
  machine.scope = outer;
  if (element.kind !== "entry") return results.length > 0 ? listOf(results, isWhole) : sequenceOf();
  return mapping([{ key: join([...keys, unknown]), value: elementOf(listOf(results)) }], false);
}
