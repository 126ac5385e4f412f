import { tensorOf } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import type { CallEvent } from "../analysis/flow";
import { choosesDevice, makesTensor } from "../analysis/queries/cpu-tests";
import { meetingsIn } from "../analysis/queries/operands";
import { factories, statelessLayer, weightedLayer } from "../facts/operations";
import type { Node } from "../syntax/ast";
import { addKeyword, appendCall, quoteAt } from "../syntax/edits";
import { callOf, enclosing, lastName } from "../syntax/walk";
import { contains, type Edit } from "../text/edits";
import { makesModule, moveOf, staying } from "./tensor-move";

/** A way to move code to the NPU that the analysis cannot vouch for, so that only a run can tell whether it holds. */
export interface MoveStyle {
  /** `device="npu"` where a call takes it, which keeps a tensor a leaf and suits a lazy module. */
  readonly byKeyword: boolean;
  readonly movesModules: boolean;
  /** What helpers make moves where they make it. Otherwise the test moves what they return. */
  readonly movesHelpers: boolean;
}

/** In the order to try them, the smallest change first. */
export const moveStyles: readonly MoveStyle[] = [
  { byKeyword: false, movesModules: true, movesHelpers: false },
  { byKeyword: true, movesModules: true, movesHelpers: true },
  { byKeyword: false, movesModules: false, movesHelpers: true },
];

function takesDevice({ path = "" }: CallEvent): boolean {
  const layer = /^torch\.nn\.(?:Lazy)?(\w+)$/.exec(path)?.[1];
  return factories.has(path) || (layer !== undefined && weightedLayer.test(layer));
}

/** The code puts it on a device itself, or only wants its values. */
function isPlaced(call: CallEvent): boolean {
  const { parent } = call.node;
  const next = parent?.kind === "attribute" && callOf(parent) ? parent.name : "";
  return choosesDevice(call) || /^(npu|cuda|cpu|numpy|item|tolist)$/.test(next) || parent?.kind === "expression";
}

/** A layer of another module, which moves with it. */
function isSubmodule({ node }: CallEvent, calls: readonly CallEvent[]): boolean {
  if (enclosing(node, "function")?.name.id === "__init__") return true;
  return calls.some(
    (outer) => outer.node !== node && makesModule(outer) && outer.node.args.some((each) => contains(each, node)),
  );
}

/** Moves what a function or a class makes, but for lengths and the like. */
export function trialMove({ module, flow }: AnalyzedFile, unit: Node, style: MoveStyle): Edit[] {
  const isOwn = ({ node, context }: Pick<CallEvent, "context"> & { readonly node: Node }): boolean =>
    context.reach === "live" && contains(unit, node);
  const calls = [...new Map(flow.calls.filter(isOwn).map((call) => [call.node, call])).values()];
  const stay = staying({ calls, meetings: meetingsIn(flow).filter(isOwn) });
  const comesFromHelper = ({ wasFollowed, result }: CallEvent): boolean => {
    const at = tensorOf(result)?.at;
    return wasFollowed && at?.place === "cpu" && !contains(unit, at.by);
  };
  const header = unit.kind === "function" || unit.kind === "class" ? unit.name.start : unit.start;
  return calls.flatMap((call): Edit[] => {
    const { node } = call;
    if (node.start < header || stay.has(node) || isPlaced(call)) return [];
    const isModule = makesModule(call);
    if (isModule && (!style.movesModules || isSubmodule(call, calls) || holdsNothing(call))) return [];
    if (!isModule && style.byKeyword && looksLikeModule(call, calls)) return appendCall(node, "npu()");
    if (!isModule && !makesTensor(call))
      return !style.movesHelpers && comesFromHelper(call) ? appendCall(node, "npu()") : [];
    const quote = quoteAt(module, node);
    const keyword =
      style.byKeyword && call.isWhole && takesDevice(call) && addKeyword(module, node, `device=${quote}npu${quote}`);
    if (keyword) return [keyword];
    return isModule ? appendCall(node, "npu()") : (moveOf({ module }, call) ?? []);
  });
}

/** What an unknown call gives, as `pickle.loads` does, is taken for a module if it is then called on a tensor. */
function looksLikeModule({ node: { parent }, result }: CallEvent, calls: readonly CallEvent[]): boolean {
  const [target] = parent?.kind === "assignment" ? parent.targets : [];
  if (target?.kind !== "name" || result.kind === "function" || result.kind === "partial") return false;
  return calls.some(
    ({ node: { callee }, args }) =>
      callee.kind === "name" && callee.id === target.id && callee.start > target.start && tensorOf(args[0]?.value),
  );
}

function holdsNothing({ node }: CallEvent): boolean {
  return statelessLayer.test(lastName(node) ?? "");
}
