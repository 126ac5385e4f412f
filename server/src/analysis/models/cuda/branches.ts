import { calledName } from "../../../semantic/names";
import { isTestName } from "../../../semantic/tests";
import type { Expression, Name } from "../../../syntax/ast";
import { descendants, lastName } from "../../../syntax/walk";
import { rememberedWeakly } from "../../../text/remembered";
import { isCudaName, isNpuName, nameOf } from "../../domain/devices";
import { isForcedByCuda, negated } from "../../domain/flags";
import { widen } from "../../domain/join";
import { Variable } from "../../domain/store";
import { contentsOf, type Flag, tensorOf, unknown, type Value } from "../../domain/values";
import { contextWith, type ExecutionContext, type Guard } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { Side, Sides } from "../../interpreter/models";
import { merge, type Outcome } from "../../interpreter/outcomes";
import { mentionsNpu } from "./cards";
import { contextBehind, contextIfRun, givingUp, lastStatement } from "./guards";

/** A side of a condition that has run, and the devices that it used. */
interface Observed extends Outcome {
  readonly usesNpu: boolean;
  readonly usesCuda: boolean;
}

function observe(interpreter: Interpreter, context: ExecutionContext, side: Side): Observed {
  const { evidence } = interpreter;
  const { npu, cuda } = evidence;
  const { changes, context: after, exit, value } = interpreter.fork(context, side);
  // A function that the side defines has not run yet.
  if (interpreter.frame.depth === 0 && !interpreter.section && [...changes.values()].some(definesForNpu))
    evidence.noteNpu();
  return { changes, context: after, exit, value, usesNpu: evidence.npu > npu, usesCuda: evidence.cuda > cuda };
}

/** Takes the side that an NPU host takes. The other runs too, behind a guard if only CUDA keeps it from running. */
export function branch(interpreter: Interpreter, asked: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Value {
  const { context, events, evidence } = interpreter;
  const known = evidence.otherSides.get(sides.test);
  // A device that the file calls "cuda" is a fault of its own, and does not make the CUDA branch the NPU's.
  const condition =
    known && mayOnlyPretend(asked, sides, context) ? { ...asked, actual: false, ifNpuProbed: false } : asked;
  const run = condition.actual === undefined ? runUndecided : isForcedByCuda(condition) ? runGuarded : runDecided;
  const [value, otherSide = known] = run(interpreter, condition, sides, ifTrue, ifFalse);
  if (asked.probes.length > 0 || asked.asksForNpu || otherSide !== undefined)
    events.conditions.push({
      node: sides.test,
      value: asked,
      ifTrue: sides.ifTrue,
      ifFalse: sides.ifFalse,
      otherSide,
      context,
    });
  return value;
}

/** What the sides come to, and which of them is only for other devices. */
type Result = [value: Value, otherSide: boolean | undefined];

function mayOnlyPretend(
  { actual, probes, asksForNpu }: Flag,
  { test }: Sides,
  { transfer }: ExecutionContext,
): boolean {
  if (!actual || transfer || asksForNpu || probes.length === 0 || probes.some(({ about }) => about === "host"))
    return false;
  return test.kind === "comparison"
    ? !/!=|not/.test(test.operators.join())
    : test.kind !== "unary" && test.kind !== "logical";
}

function runDecided(interpreter: Interpreter, condition: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Result {
  const { context, evidence } = interpreter;
  const [taken, other] = condition.actual ? [ifTrue, ifFalse] : [ifFalse, ifTrue];
  const start = evidence.npu;
  // Nothing is asked of another file's dead code.
  if (interpreter.isOwn(sides.test))
    interpreter.runUnreachable(other, contextBehind(interpreter, condition, sides.test, undefined));
  const middle = evidence.npu;
  const value = taken() ?? unknown;
  const [otherUsesNpu, takenUsesNpu] = [middle > start, evidence.npu > middle];
  const hasProbes = condition.probes.length > 0;
  if (otherUsesNpu && mayOnlyPretend(condition, sides, context)) evidence.noteOtherSide(sides.test, true);
  if (hasProbes && (condition.actual ? otherUsesNpu : takenUsesNpu)) return [value, true];
  const isNpuBranch = (takenUsesNpu && !hasProbes && mayAskForNpu(condition, sides)) || condition.asksForNpu;
  if (isNpuBranch && (takenUsesNpu || !interpreter.exit)) noteNpuBranch(interpreter);
  return [value, isNpuBranch && !hasProbes ? !condition.actual : undefined];
}

function runGuarded(interpreter: Interpreter, condition: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Result {
  const { context, evidence } = interpreter;
  const side = !condition.actual;
  const [taken, other] = side ? [ifFalse, ifTrue] : [ifTrue, ifFalse];
  const live = observe(interpreter, context, taken);
  const isBesideNpu =
    live.usesNpu || evidence.otherSides.has(sides.test) || [live.value, ...live.changes.values()].some(namesNpu);
  const effect = isBesideNpu ? undefined : effectOf(interpreter, condition, sides, live);
  const behind = contextBehind(interpreter, condition, sides.test, effect);
  const outcomes: Outcome[] = [live];
  if (behind.guard !== context.guard) {
    const { copies } = evidence;
    const cuda = observe(interpreter, behind, other);
    outcomes.push(cuda);
    const hasFallback = (side ? sides.ifFalse : sides.ifTrue).length > 0 || cuda.usesNpu;
    const isChoice =
      evidence.copies > copies ||
      [cuda.value, ...cuda.changes.values()].every((each) => each === unknown || nameOf(each));
    const mayBeReference = hasFallback && isChoice && context.root !== undefined;
    if (effect === "falls-back") noteCudaSide(interpreter, sides, side, cuda, mayBeReference ? copies : undefined);
  } else if (interpreter.isOwn(sides.test)) interpreter.runUnreachable(other, behind);
  const value = merge(interpreter, outcomes);
  if (live.usesNpu) noteNpuBranch(interpreter);
  return [value, isBesideNpu ? side : undefined];
}

/** What a decided condition does to its test, or undefined if it only keeps out another device's code. */
function effectOf(interpreter: Interpreter, condition: Flag, sides: Sides, live: Outcome): Guard["effect"] | undefined {
  const [taken, untaken] = condition.actual ? [sides.ifTrue, sides.ifFalse] : [sides.ifFalse, sides.ifTrue];
  const effect = live.exit === "skip" ? "skips" : givingUp(taken);
  if (!effect && givingUp(untaken)) return undefined;
  if (condition.probes.some((probe) => probe.about === "host")) return effect ?? "falls-back";
  // Asking where one tensor is, is a guard only when the test itself gives up on the answer.
  const isInTest = interpreter.frame.depth === 1 && isTestName(interpreter.context.root?.name.id ?? "");
  const last = lastStatement(taken);
  const isSkip = effect === "skips" && (last?.kind !== "raise" || /Skip/.test(calledName(last.values[0])));
  return isSkip || (isInTest && last?.kind === "return" && effect) ? effect : undefined;
}

function runUndecided(interpreter: Interpreter, condition: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Result {
  const { context, evidence, scope } = interpreter;
  const { test } = sides;
  const known = evidence.otherSides.get(test);
  // A test such as `on_host(x)` may be about where x is, so neither side can count on that.
  const inspected = namesInspectedBy(test).flatMap(({ id }) => scope.variables.get(id) ?? []);
  const run = (truth: boolean, side: Side): Observed => {
    const isOffNpu = context.isOffNpu || condition.ifNpu === !truth || known === truth;
    return observe(interpreter, contextWith(context, { undecided: test, isOffNpu }), () => {
      for (const variable of inspected) {
        const value = interpreter.read(variable);
        if (tensorOf(value)) interpreter.store.set(variable, widen(value));
      }
      return side();
    });
  };
  const [yes, no] = [run(true, ifTrue), run(false, ifFalse)];
  const mayPart = !context.transfer && (yes.usesNpu || no.usesNpu || yes.usesCuda) && mayAskForNpu(condition, sides);
  let otherSide = condition.ifNpu === undefined || !condition.asksForNpu ? undefined : !condition.ifNpu;
  for (const [side, own, other] of mayPart
    ? ([
        [true, yes, no],
        [false, no, yes],
      ] as const)
    : []) {
    if (own.usesNpu || own.context.isOffNpu) continue;
    // With the NPU's branch done with, what follows it is the other side.
    const isOther =
      other.usesNpu && !other.usesCuda && (own.usesCuda || (other.exit === "return" && interpreter.isOwn(test)));
    if (isOther) evidence.noteOtherSide(test, side);
    else if (own.usesCuda && !other.usesCuda) noteCudaSide(interpreter, sides, side, own, undefined);
    if (other.usesNpu && !other.usesCuda) otherSide = side;
  }
  const value = merge(interpreter, [yes, no]);
  if (mayPart && (yes.usesNpu || no.usesNpu)) noteNpuBranch(interpreter);
  const gone = yes.exit ?? no.exit;
  if (gone && !(yes.exit && no.exit) && gone !== "raise") {
    const runs = yes.exit ? negated(condition) : condition;
    const givesUp = gone === "skip" || (condition.asksForModel && givingUp(yes.exit ? sides.ifTrue : sides.ifFalse));
    interpreter.context = givesUp
      ? contextIfRun(interpreter.context, runs)
      : contextWith(interpreter.context, { undecided: test });
  }
  return [value, otherSide];
}

/** A comparison of data, such as of a dtype or a size, does not choose between devices. */
function mayAskForNpu({ asksForNpu }: Flag, { test }: Sides): boolean {
  return asksForNpu || test.kind !== "comparison" || test.operands.some(({ kind }) => kind === "string");
}

function definesForNpu(value: Value): boolean {
  return value.kind === "function" && mentionsNpu([value.node]);
}

function namesNpu(value: Value): boolean {
  return contentsOf(value).some((each) => isNpuName(nameOf(each)));
}

function holdsNpu(interpreter: Interpreter, variable: Variable): boolean {
  const value = interpreter.read(variable);
  return (
    namesNpu(value) ||
    contentsOf(value).some((each) => interpreter.models.placementOf(interpreter, each)?.place === "npu")
  );
}

function noteNpuBranch(interpreter: Interpreter): void {
  interpreter.evidence.noteNpuBranch(interpreter.scope, (variable) => holdsNpu(interpreter, variable));
}

/** Call it before the side's changes are merged. */
function noteCudaSide(
  interpreter: Interpreter,
  { test }: Sides,
  side: boolean,
  cuda: Outcome,
  copiesBefore: number | undefined,
): void {
  const { evidence, scope } = interpreter;
  const isCuda = (each: Value): boolean => isCudaName(nameOf(each)) || tensorOf(each)?.at?.asCuda === true;
  const moved = [...cuda.changes].flatMap(([key, value]) =>
    key instanceof Variable && interpreter.before(key) && contentsOf(value).some(isCuda) ? [key] : [],
  );
  if (moved.some((variable) => holdsNpu(interpreter, variable))) evidence.noteOtherSide(test, side);
  else evidence.noteCudaSide({ test, side, scope, moved, returns: cuda.exit === "return", copiesBefore });
}

const namesInspectedBy = rememberedWeakly((test: Expression) =>
  descendants(test).filter((node): node is Name => node.kind === "name" && isInspected(node)),
);

function isInspected(name: Name): boolean {
  const { parent } = name;
  if (parent?.kind === "attribute")
    return /^(device|type|get_device|is_(cuda|npu|cpu|meta|xpu|mps|xla|pinned))$/.test(parent.name);
  return (
    parent?.kind === "call" &&
    parent.callee !== name &&
    !/^(len|all|any|sum|equal|allclose)$/.test(lastName(parent) ?? "")
  );
}
