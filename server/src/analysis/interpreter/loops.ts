import type { Clause, Compound, Comprehension, Expression, Node } from "../../syntax/ast";
import { flagOf } from "../domain/flags";
import { elementOf, grown, join, listOf, same, widen } from "../domain/join";
import { Inputs, type Key, Scope, Variable } from "../domain/store";
import { mapping, optionsOf, sequenceOf, text, unknown, type Value } from "../domain/values";
import { contextWith, type ExecutionContext } from "../flow";
import { assign } from "./assignment";
import { evaluate } from "./expressions";
import type { Interpreter } from "./interpreter";
import { Junction, merge, type Outcome } from "./outcomes";
import { runBlock } from "./statements";

/** Runs a loop's body once, and gives the paths that reach its end or leave it by `break`. */
function iterate(
  interpreter: Interpreter,
  context: ExecutionContext,
  body: () => void,
  inputs?: Inputs,
): { readonly ends: Outcome[]; readonly breaks: Outcome[] } {
  const junction = new Junction(interpreter.store);
  const end = interpreter.withFrame({ loop: junction }, () => interpreter.fork(context, () => void body(), inputs));
  return {
    ends: [...(end.exit ? [] : [end]), ...junction.arrivals("continue", end)],
    breaks: junction.arrivals("break", end),
  };
}

function afterAnyIteration(key: Key, before: Value, after: Value): Value {
  return key instanceof Variable ? join([before, after]) : grown(key, before, after);
}

/** One iteration stands for all, but a list that it added to has no known length. */
function repeated(interpreter: Interpreter, path: Outcome, { used, carried }: Inputs): Outcome {
  const changes = new Map(path.changes);
  for (const [key, after] of path.changes) {
    if (key instanceof Variable || !(carried.has(key) || used.has(key))) continue;
    changes.set(key, grown(key, interpreter.before(key, "carried") ?? key, after));
  }
  return { ...path, changes };
}

/** Takes in what an iteration changed, and says whether that was anything which it had used. */
function joinIteration(
  interpreter: Interpreter,
  paths: readonly Outcome[],
  { used }: Inputs,
  isWidening: boolean,
): boolean {
  let changed = false;
  for (const { changes } of paths) {
    for (const [key, value] of changes) {
      const isInput = used.has(key) && (key instanceof Variable || interpreter.store.has(key));
      const before = isInput ? interpreter.before(key) : undefined;
      if (!before) continue;
      const joined = afterAnyIteration(key, before, value);
      if (same(joined, before) || optionsOf(before).includes(unknown)) continue;
      changed ||= !same(summary(before), summary(joined));
      interpreter.store.set(key, isWidening ? join([joined, unknown]) : joined);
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

/** Repeats a body until what it starts from holds for every iteration, and keeps only the last run's events. */
function runToFixpoint(interpreter: Interpreter, node: Node, context: ExecutionContext, body: () => void): Outcome[] {
  for (let round = 0; ; round++) {
    const isLast = round === maxRounds || !interpreter.canAfford(node);
    // With no time left to find out what the body changes, nothing of the function's is counted on.
    if (isLast)
      for (const variable of interpreter.scope.variables.values())
        interpreter.store.set(variable, widen(interpreter.read(variable)));
    const takeBack = interpreter.mark();
    const inputs = new Inputs();
    const { ends, breaks } = iterate(interpreter, context, body, inputs);
    if (isLast || !joinIteration(interpreter, ends, inputs, round > 0))
      return [...ends, ...breaks].map((path) => repeated(interpreter, path, inputs));
    takeBack();
  }
}

function repeat(interpreter: Interpreter, node: Node, mayNotRun: boolean, body: () => void): void {
  const { context, frame } = interpreter;
  const returns = frame.returns?.count;
  const skipped = interpreter.fork(context, () => undefined);
  const last = interpreter.fork(context, () => {
    const paths = runToFixpoint(interpreter, node, context, body);
    merge(interpreter, paths.length > 0 ? paths : [skipped]);
    return undefined;
  });
  merge(interpreter, mayNotRun ? [last, skipped] : [last]);
  if (frame.returns?.count !== returns) interpreter.context = contextWith(interpreter.context, { undecided: node });
}

function loopOver(interpreter: Interpreter, target: Expression, source: Value, body: () => void): void {
  const items = source.kind === "sequence" && source.isWhole ? source.items : optionsOf(elementOf(source));
  const isWhole = source.kind === "sequence" && source.isWhole;
  const withItem = (item: Value) => (): void => {
    assign(interpreter, target, item);
    body();
  };
  if (!interpreter.models.contextsPerItem(interpreter.context, items) || !interpreter.canAfford(target)) {
    repeat(interpreter, target, !isWhole || items.length === 0, withItem(elementOf(source)));
    return;
  }
  for (const [index, item] of items.entries()) {
    const { context } = interpreter;
    // An earlier iteration may have left a guard or a mock in force.
    const { ends, breaks } = iterate(
      interpreter,
      interpreter.models.contextsPerItem(interpreter.context, items)?.[index] ?? context,
      withItem(item),
    );
    const isSure = isWhole && breaks.length === 0 && ends.some((path) => path.context.guard === context.guard);
    merge(interpreter, [...ends, ...breaks, ...(isSure ? [] : [interpreter.fork(context, () => undefined)])]);
  }
}

export function runLoop(interpreter: Interpreter, { kind, arms: [arm, otherwise] }: Compound): undefined {
  if (!arm) return;
  const { test, target, body } = arm;
  if (kind === "for" && test && target)
    loopOver(interpreter, target, evaluate(interpreter, test), () => runBlock(interpreter, body));
  else {
    repeat(interpreter, test ?? arm, true, () => {
      if (test) interpreter.models.noteCondition(interpreter, test, flagOf(evaluate(interpreter, test)));
      runBlock(interpreter, body);
    });
  }
  if (!otherwise) return;
  const { context } = interpreter;
  const paths = [
    interpreter.fork(context, () => runBlock(interpreter, otherwise.body)),
    interpreter.fork(context, () => undefined),
  ];
  merge(interpreter, paths);
}

export function evaluateComprehension(interpreter: Interpreter, { element, clauses }: Comprehension): Value {
  const keys: Value[] = [];
  const results: Value[] = [];
  let isWhole = clauses.length === 1;
  const run = ([clause, ...rest]: readonly Clause[]): void => {
    if (!clause) {
      if (element.kind === "entry" && element.key) keys.push(evaluate(interpreter, element.key));
      results.push(evaluate(interpreter, element.kind === "entry" ? element.value : element));
      return;
    }
    const source = evaluate(interpreter, clause.source);
    if (!clause.target) {
      const condition = flagOf(source);
      interpreter.models.noteCondition(interpreter, clause.source, condition);
      const counts = [keys.length, results.length] as const;
      if (condition.actual === false) interpreter.runUnreachable(() => run(rest));
      else interpreter.withContext(condition.actual ? {} : { undecided: clause.source }, () => run(rest));
      if (condition.actual === false && interpreter.context.hasNpuTwin) [keys.length, results.length] = counts;
      return;
    }
    const items = source.kind === "sequence" && source.isWhole ? source.items : [];
    const contexts = interpreter.models.contextsPerItem(interpreter.context, items, true);
    const isUnrolled = contexts !== undefined && interpreter.canAfford(clause);
    isWhole &&= isUnrolled;
    for (const [index, item] of (isUnrolled ? items : [elementOf(source)]).entries()) {
      interpreter.steps++;
      assign(interpreter, clause.target, item);
      interpreter.withContext((isUnrolled && contexts[index]) || interpreter.context, () => run(rest));
    }
  };
  interpreter.withFrame({ scope: new Scope("comprehension", interpreter.scope.visible) }, () => run(clauses));
  if (element.kind !== "entry") return results.length > 0 ? listOf(results, isWhole) : sequenceOf();
  return mapping([{ key: join([...keys, unknown]), value: elementOf(listOf(results)) }], false);
}
