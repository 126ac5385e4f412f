import type { Expression, Name } from "../../../syntax/ast";
import { descendants, lastName } from "../../../syntax/walk";
import { flag, isForcedByCuda } from "../../domain/flags";
import { widen } from "../../domain/join";
import type { Variable } from "../../domain/store";
import { type Flag, tensorOf, unknown, type Value } from "../../domain/values";
import { contextWith, type ExecutionContext } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { Side, Sides } from "../../interpreter/models";
import { merge } from "../../interpreter/outcomes";
import { cardSide } from "./cards";
import { contextBehind, effectOf, hasNpuAlternative, noteProbes, spellsNpu } from "./guards";
import { suppliesReference } from "./reference";

/** Takes the side that an NPU host takes. The other runs too, behind a guard if only CUDA keeps it from running. */
export function branch(interpreter: Interpreter, asked: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Value {
  if (isForcedByCuda(asked) && asked.probes.length > 0 && asked.probes.every(({ about }) => about === "device")) {
    const [taken, skipped] = asked.actual ? [sides.ifTrue, sides.ifFalse] : [sides.ifFalse, sides.ifTrue];
    interpreter.events.deviceBranches.push({
      node: sides.test,
      probes: asked.probes,
      taken,
      skipped,
      context: interpreter.context,
    });
  }
  noteHiddenNpuBranch(interpreter, asked, sides);
  const { context } = interpreter;
  const isBesideNpu = asked.probes.length > 0 && isOnlyForCard(interpreter, sides);
  noteProbes(interpreter, asked, isBesideNpu);
  // A device that the file calls "cuda" is a fault of its own, and does not make the CUDA branch the NPU's.
  const onlyPretends =
    isBesideNpu && asked.actual && !asked.probes.some(({ about }) => about === "host") && isCudaBranch(sides);
  const condition = onlyPretends && !context.transfer ? flag(false) : asked;
  if (condition.actual === undefined) {
    const inspected = tensorsInspectedBy(interpreter, sides.test);
    const unsure = (side: Side) => (): Value | undefined => {
      for (const variable of inspected) interpreter.store.set(variable, widen(interpreter.read(variable)));
      return side();
    };
    const isCardsOwn =
      cardSide(sides.test) === true &&
      !spellsNpu([sides.test]) &&
      !context.transfer &&
      isOnlyForCard(interpreter, sides);
    const contextIf = (truth: boolean): ExecutionContext =>
      condition.ifNpu === !truth || (truth && isCardsOwn) ? contextWith(context, { isOffNpu: true }) : context;
    return merge(interpreter, [
      interpreter.fork(contextIf(true), unsure(ifTrue)),
      interpreter.fork(contextIf(false), unsure(ifFalse)),
    ]);
  }
  const [taken, other] = condition.actual ? [ifTrue, ifFalse] : [ifFalse, ifTrue];
  const behind = contextBehind(interpreter, condition, sides.test, effectOf(interpreter, condition, sides));
  if (behind.guard !== context.guard)
    return merge(interpreter, [interpreter.fork(context, taken), interpreter.fork(behind, other)]);
  interpreter.runUnreachable(other, behind);
  return taken() ?? unknown;
}

function isOnlyForCard({ context }: Interpreter, sides: Sides): boolean {
  const { ifTrue, ifFalse } = sides;
  return hasNpuAlternative(sides, ifTrue, ifFalse) || suppliesReference(context.root, ifTrue, ifFalse, spellsNpu);
}

/** A test that we cannot decide, such as `on_host(x)`, may be about where x is, so neither side can count on that. */
function tensorsInspectedBy(interpreter: Interpreter, test: Expression): Variable[] {
  const variables: Variable[] = [];
  for (const node of descendants(test)) {
    const variable = node.kind === "name" && isInspected(node) ? interpreter.scope.variables.get(node.id) : undefined;
    if (variable && tensorOf(interpreter.read(variable))) variables.push(variable);
  }
  return variables;
}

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

function isCudaBranch({ test }: Sides): boolean {
  return (
    test.kind !== "unary" &&
    test.kind !== "logical" &&
    !(test.kind === "comparison" && /!=|not/.test(test.operators.join())) &&
    !spellsNpu([test])
  );
}

/** Under transfer_to_npu a CUDA probe is true, so a later test for the NPU is never made. */
function noteHiddenNpuBranch(interpreter: Interpreter, condition: Flag, { test, ifFalse }: Sides): void {
  if (!condition.actual || !interpreter.context.transfer) return;
  const probes = condition.probes.filter((probe) => probe.about === "host");
  if (probes.length === 0 || spellsNpu([test])) return;
  const laterTests = ifFalse.flatMap((node) => {
    const inner =
      node.kind === "arm" && node.keyword === "else" && node.body[0]?.kind === "if" ? node.body[0].arms : [node];
    return inner.flatMap((each) => (each.kind === "arm" || each.kind === "conditional" ? (each.test ?? []) : []));
  });
  if (spellsNpu(laterTests))
    interpreter.events.hiddenNpuBranches.push({ node: test, probes, context: interpreter.context });
}
