import type { Expression, Name } from "../../../syntax/ast";
import { descendants, lastName } from "../../../syntax/walk";
import { flag } from "../../domain/flags";
import { widen } from "../../domain/join";
import type { Variable } from "../../domain/store";
import { type Flag, tensorOf, unknown, type Value } from "../../domain/values";
import { contextWith, type ExecutionContext } from "../../flow";
import type { Side, Sides } from "../../interpreter/models";
import { merge } from "../../interpreter/outcomes";
import type { Host } from "../host";
import { cardSide } from "./cards";
import { contextBehind, effectOf, hasNpuAlternative, noteProbes, spellsNpu } from "./guards";
import { suppliesReference } from "./reference";

/** Takes the side that an NPU host takes. The other runs too, behind a guard if only CUDA keeps it from running. */
export function branch(host: Host, asked: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Value {
  noteHiddenNpuBranch(host, asked, sides);
  const { context } = host;
  const isBesideNpu = asked.probes.length > 0 && isOnlyForCard(host, sides);
  noteProbes(host, asked, isBesideNpu);
  // A device that the file calls "cuda" is a fault of its own, and does not make the CUDA branch the NPU's.
  const onlyPretends =
    isBesideNpu && asked.actual && !asked.probes.some(({ about }) => about === "host") && isCudaBranch(sides);
  const condition = onlyPretends && !context.transfer ? flag(false) : asked;
  if (condition.actual === undefined) {
    const inspected = tensorsInspectedBy(host, sides.test);
    const unsure = (side: Side) => (): Value | undefined => {
      for (const variable of inspected) host.store.set(variable, widen(host.read(variable)));
      return side();
    };
    const isCardsOwn =
      cardSide(sides.test) === true && !spellsNpu([sides.test]) && !context.transfer && isOnlyForCard(host, sides);
    const contextIf = (truth: boolean): ExecutionContext =>
      condition.ifNpu === !truth || (truth && isCardsOwn) ? contextWith(context, { isOffNpu: true }) : context;
    return merge(host, [host.fork(contextIf(true), unsure(ifTrue)), host.fork(contextIf(false), unsure(ifFalse))]);
  }
  const [taken, other] = condition.actual ? [ifTrue, ifFalse] : [ifFalse, ifTrue];
  const behind = contextBehind(host, condition, sides.test, effectOf(host, condition, sides));
  if (behind.guard !== context.guard) return merge(host, [host.fork(context, taken), host.fork(behind, other)]);
  host.runUnreachable(other, behind);
  return taken() ?? unknown;
}

function isOnlyForCard({ context }: Host, sides: Sides): boolean {
  const { ifTrue, ifFalse } = sides;
  return hasNpuAlternative(sides, ifTrue, ifFalse) || suppliesReference(context.root, ifTrue, ifFalse, spellsNpu);
}

/** A test that we cannot decide, such as `on_host(x)`, may be about where x is, so neither side can count on that. */
function tensorsInspectedBy(host: Host, test: Expression): Variable[] {
  const variables: Variable[] = [];
  for (const node of descendants(test)) {
    const variable = node.kind === "name" && isInspected(node) ? host.scope.variables.get(node.id) : undefined;
    if (variable && tensorOf(host.read(variable))) variables.push(variable);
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
function noteHiddenNpuBranch(host: Host, condition: Flag, { test, ifFalse }: Sides): void {
  if (!condition.actual || !host.context.transfer) return;
  const probes = condition.probes.filter((probe) => probe.about === "host");
  if (probes.length === 0 || spellsNpu([test])) return;
  const laterTests = ifFalse.flatMap((node) => {
    const inner =
      node.kind === "arm" && node.keyword === "else" && node.body[0]?.kind === "if" ? node.body[0].arms : [node];
    return inner.flatMap((each) => (each.kind === "arm" || each.kind === "conditional" ? (each.test ?? []) : []));
  });
  if (spellsNpu(laterTests)) host.events.hiddenNpuBranches.push({ node: test, probes, context: host.context });
}
