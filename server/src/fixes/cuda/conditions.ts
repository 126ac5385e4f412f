import { isCudaName } from "../../analysis/domain/devices";
import { flagOf } from "../../analysis/domain/flags";
import type { Text, Value } from "../../analysis/domain/values";
import type { AnalyzedFile } from "../../analysis/file";
import type { CallEvent, ExecutionContext, Flow, Guard, Mention, ReferenceMention } from "../../analysis/flow";
import { isCardName, mentionsNpu } from "../../analysis/models/cuda/cards";
import { givingUp } from "../../analysis/models/cuda/guards";
import { mayGuard } from "../../analysis/models/testing/decorators";
import { letsTestsRun } from "../../analysis/process/patches";
import { cudaSwitches, falseOnNpuHost, internal } from "../../facts/test-framework";
import type { Expression, Node } from "../../syntax/ast";
import { descendants, enclosing, lastName, nodeAt } from "../../syntax/walk";
import { byEnd, contains, indexAt, type Span } from "../../text/edits";
import { rememberedWeakly } from "../../text/remembered";

/** The statements of a block that can keep others in it from running: marks, and branches that give up. */
const gatesIn = rememberedWeakly((block: Node) =>
  ("body" in block ? block.body : []).filter((each) =>
    each.kind === "assignment"
      ? lastName(each.targets[0] ?? each.value) === "pytestmark"
      : each.kind === "if" && each.arms.some((arm) => givingUp(arm.body)),
  ),
);

/** The conditions that decide, as the code is written, whether a node runs: branches, early exits, skips and marks. */
export function conditionsOver(node: Node): Expression[] {
  const found: Expression[] = [];
  for (let inner = node, outer = node.parent; outer; inner = outer, outer = outer.parent) {
    if (outer.kind === "if")
      found.push(...outer.arms.flatMap(({ test }) => (test && test.end <= node.start ? [test] : [])));
    if (outer.kind === "conditional" && inner !== outer.test) found.push(outer.test);
    if (outer.kind === "logical" && inner === outer.right) found.push(outer.left);
    if (outer.kind === "call" && inner.kind !== "keyword")
      found.push(
        ...outer.keywords.flatMap(({ name, value }) => (/^(marks|decorators)$/.test(name ?? "") ? [value] : [])),
      );
    if (outer.kind === "function" || outer.kind === "class")
      found.push(...outer.decorators.filter((each) => each !== inner && mayGuard(each)));
    for (const gate of gatesIn(outer)) {
      if (gate.kind === "assignment" && gate !== inner) found.push(gate.value);
      if (gate.kind === "if" && gate.end <= node.start) found.push(...gate.arms.flatMap((arm) => arm.test ?? []));
    }
  }
  return found;
}

/** The whole of the condition or the flag's value that a probe is a part of. */
export function conditionAround(node: Node): Node {
  const { parent } = node;
  const isPart =
    parent?.kind === "call" ? parent.callee === node : /^(logical|unary|comparison)$/.test(parent?.kind ?? "");
  return parent && isPart ? conditionAround(parent) : node;
}

/** The places through which a test gets to a node: its own name and, if the node is in a helper, its calls of that. */
export function waysInto(node: Node, root: ExecutionContext["root"]): Node[] {
  if (!root) return [];
  const helper = contains(root, node) ? undefined : enclosing(node, "function")?.name.id;
  const calls = helper ? descendants(root).filter((each) => each.kind === "call" && lastName(each) === helper) : [];
  return [root.name, ...calls];
}

function mentionsCard({ node, isWrite }: Mention): boolean {
  // In `skip_if_lt_x_gpu(NUM_GPUS)` it is only how many.
  const isCount =
    node.parent?.kind === "call" && node.parent.callee !== node && lastName(node.parent) === "skip_if_lt_x_gpu";
  return !isWrite && isCardName(node) && !isCount;
}

function callsCardName({ node }: CallEvent): boolean {
  return isCardName(node.callee) || (node.callee.kind === "attribute" && isCardName(node.callee.object));
}

function asksCudaElsewhere({ value, context }: ReferenceMention): boolean {
  const isQuestion = /^torch\.cuda\.((is|has|get_device)_\w+|device_count|get_arch_list|mem_get_info)$/.test(
    value.path,
  );
  return isQuestion && context.entry !== undefined && context.reach === "live" && !context.transfer;
}

function isUnresolved(value: Value): boolean {
  // A name that may be any of several decorators, as after an import that has a fallback, is applied as none of them.
  if (value.kind === "union")
    return value.options.some((each) => each.kind === "skip" || (each.kind === "reference" && isUnresolved(each)));
  if (value.kind === "reference") {
    const { path } = value;
    const isKnown = cudaSwitches.has(path) || falseOnNpuHost.test(path.slice(path.lastIndexOf(".") + 1));
    return !path.startsWith("torch.") || (path.startsWith(internal) && !isKnown);
  }
  return value.kind === "unknown" || (value.kind === "flag" && value.actual === undefined && value.probes.length === 0);
}

function findsNoCard(value: Value, { process }: Flow): boolean {
  if (value.kind === "reference")
    return cudaSwitches.has(value.path) && !(value.wasOpen ?? letsTestsRun(process.patches, value.path));
  const { actual, probes } = value.kind === "skip" ? value.runs : flagOf(value);
  return actual === false && probes.some(({ about }) => about === "host");
}

/** Where a file asks about a card: with an answer that is unknown, and with one that is no. Each is sorted by end. */
interface Questions {
  readonly unresolved: readonly Node[];
  readonly denied: readonly Node[];
}

function holdsAny(condition: Span, questions: readonly Node[]): boolean {
  return questions
    .slice(indexAt(questions, condition.start), indexAt(questions, condition.end + 1))
    .some((each) => contains(condition, each));
}

const questionsByFlow = new WeakMap<Flow, Questions>();

function questionsIn(file: AnalyzedFile): Questions {
  const { flow } = file;
  const known = questionsByFlow.get(flow);
  if (known) return known;
  const answers = [
    ...flow.where("mentions", mentionsCard).filter(({ node }) => node.parent?.kind !== "attribute"),
    ...flow
      .where("calls", callsCardName)
      .filter(({ wasFollowed, result }) => wasFollowed || result.kind === "flag")
      .map(({ node, result }) => ({ node, value: result })),
  ];
  const nodesThat = (holds: (value: Value) => boolean): Node[] =>
    [...new Set(answers.flatMap(({ node, value }) => (holds(value) ? [node] : [])))].sort(byEnd);
  // Another file's decorator or helper may ask CUDA anything, such as whether it has bfloat16.
  const askedElsewhere = flow
    .where("references", asksCudaElsewhere)
    .flatMap(({ node, context }) =>
      node.kind !== "parameter" && flow.decidingProbes.has(node) ? [] : (context.entry ?? []),
    );
  const unresolved = [...nodesThat(isUnresolved), ...askedElsewhere].sort(byEnd);
  const questions = { unresolved, denied: nodesThat((value) => findsNoCard(value, flow)) };
  questionsByFlow.set(flow, questions);
  // `device == "cuda"` must keep matching a string that stays, and so must all that it decides.
  const stays = ({ literal }: Text): boolean =>
    literal !== undefined && unresolvedConditionOver(file, literal, { root: undefined, reach: "live" }) !== undefined;
  const pinned = flow.cudaTests.filter(({ subjects }) => subjects.filter(isCudaName).some(stays));
  questions.unresolved = [...questions.unresolved, ...pinned.map(({ probe }) => probe.node)].sort(byEnd);
  return questions;
}

/** Whether part of a condition asks about a card in a way that no fix can follow. */
export function isPartlyUnresolved(file: AnalyzedFile, condition: Span): boolean {
  return holdsAny(condition, questionsIn(file).unresolved);
}

/**
 * A condition over some code that names CUDA or a GPU, and that no fix can open. Rewriting the code alone would leave
 * it dead on an NPU, and break it on CUDA.
 */
export function unresolvedConditionOver(
  file: AnalyzedFile,
  span: Span,
  { root, reach }: Pick<ExecutionContext, "root" | "reach">,
): Expression | undefined {
  const { module } = file;
  const { unresolved, denied } = questionsIn(file);
  // Code that may run though the answer is no stands behind a condition whose other parts are unknown.
  const asked = reach === "live" ? [unresolved, denied] : [unresolved];
  if (asked.every((each) => each.length === 0) || !contains(module, span)) return undefined;
  const node = nodeAt(module, span);
  return [node, ...waysInto(node, root)]
    .flatMap(conditionsOver)
    .find((condition) => asked.some((each) => holdsAny(condition, each)) && !mentionsNpu([condition]));
}

/** Whether a guard stands under, or beside, such a condition, so that a migration leaves it. */
export function hasUnresolvedEnclosingCondition(file: AnalyzedFile, { node, context: { root } }: Guard): boolean {
  return unresolvedConditionOver(file, node, { root, reach: "guarded" }) !== undefined;
}
