import { diffLines } from "diff";
import { allArguments, type CallEvent, type Mention } from "../../analysis/flow";
import { makesTensor } from "../../analysis/queries/cpu-tests";
import { needsIn } from "../../analysis/queries/needs";
import type { Settings } from "../../engine/settings";
import { genericTestChanges } from "../../fixes/generic-test";
import { moveStyles } from "../../fixes/trial-move";
import { copiedOperands, sliceOf } from "../../fixes/value-move";
import type { SourceFile } from "../../semantic/project";
import { editsFor } from "../../syntax/changes";
import { ifSound } from "../../syntax/soundness";
import { callOf } from "../../syntax/walk";
import { applyEdits, contains, type Edit } from "../../text/edits";
import { type Localized, say } from "../../text/localized";
import type { UseFinder } from "../usage/uses";
import { Draft } from "./draft";
import { rewritten } from "./migrate";

export const wayNames = {
  cuda: say("its CUDA is rewritten", "改写了其中的 CUDA"),
  decorators: say("its decorators now let it run on the NPU", "其装饰器现在允许它在 NPU 上运行"),
  operands: say("the API's operands are copied to the NPU at each call", "在每次调用处把该 API 的操作数复制到 NPU"),
  values: say("the values that reach the API are made on the NPU", "传给该 API 的值改为在 NPU 上创建"),
  test: say("all of its tensors are on the NPU", "它的全部张量都在 NPU 上"),
  transfer: say("the file imports transfer_to_npu", "文件导入了 transfer_to_npu"),
} as const;

/** A version of a file in which one test may call an API on the NPU. */
export interface Way {
  readonly name: keyof typeof wayNames;
  readonly text: string;
  /** The analysis knows all that it moves. Only a run can tell whether any other holds. */
  readonly isSure: boolean;
  /** Lines added and removed. */
  readonly size: number;
}

export function changedLines(before: string, after: string): number {
  return diffLines(before, after).reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0);
}

function usesOf(
  file: SourceFile,
  { analysis, tests }: Draft,
  settings: Settings,
  id: string,
  finder: UseFinder,
): Mention[] {
  const ends = new Set(finder.usesIn(file, settings).uses.flatMap((use) => (use.test === id ? [use.end] : [])));
  return analysis.flow.mentions.filter(({ node, context }) => context.root === tests.get(id) && ends.has(node.end));
}

/** A hook, a context manager or an object may be given no tensor, and still act on those that its test makes. */
export function meetsTensorsLater(file: SourceFile, settings: Settings, id: string, finder: UseFinder): boolean {
  const draft = new Draft(file, settings);
  const called = new Set(usesOf(file, draft, settings, id, finder).map(({ node }) => callOf(node)));
  const calls = draft.analysis.flow.calls.filter(({ context }) => context.root === draft.tests.get(id));
  const lasts = (call: CallEvent): boolean =>
    call.node.parent?.kind === "with-item" ||
    call.result.kind === "instance" ||
    allArguments(call).some(({ value }) => value.kind === "function");
  return calls.some(makesTensor) && calls.some((call) => called.has(call.node) && lasts(call));
}

/** The smallest first, but for the transfer import, which patches the whole process and so comes last. */
export function waysFor(
  file: SourceFile,
  settings: Settings,
  id: string,
  finder: UseFinder,
): { readonly ways: Way[]; readonly reason: Localized | undefined } {
  const options = { moveTensors: false, only: [id] };
  const cuda = rewritten(file, settings, { ...options, strategy: "explicit" });
  const base = cuda.text === file.text ? file : { ...file, text: cuda.text };
  const draft = new Draft(base, settings);
  const { analysis } = draft;
  const { module } = analysis;
  const test = draft.tests.get(id);
  if (!test) return { ways: [], reason: cuda.reason };
  const uses = usesOf(base, draft, settings, id, finder).filter(({ context }) => context.reach === "live");
  const operands = copiedOperands(analysis, uses);
  const slice = sliceOf(analysis, uses);
  const inSlice = (edit: Edit): boolean => slice.some((node) => contains(node, edit));
  const moves = moveStyles.map((style) => [...draft.editsOf(id, style).values()].flat());
  // A helper may serve other tests, and only a run shows that they are none the worse.
  const isOwn = uses.every(({ node }) => contains(test, node));
  const tries: [Way["name"], readonly Edit[], boolean][] = [
    ["cuda", [], true],
    ["decorators", editsFor(module, genericTestChanges(analysis, test)), true],
    ["operands", operands ? [...operands.edits, ...operands.returns] : [], isOwn && operands?.isSure === true],
    ["operands", operands?.edits ?? [], false],
    ...moves.map((edits): [Way["name"], Edit[], boolean] => ["values", edits.filter(inSlice), false]),
    ["test", [...draft.editsOf(id, "analysis").values()].flat(), true],
    ...moves.map((edits): [Way["name"], Edit[], boolean] => ["test", edits, false]),
  ];
  const ways = new Map<string, Way>();
  const add = (name: Way["name"], text: string, isSure: boolean): void => {
    const known = ways.get(text);
    if (text !== file.text)
      ways.set(
        text,
        known
          ? { ...known, isSure: known.isSure || isSure }
          : { name, text, isSure, size: changedLines(file.text, text) },
      );
  };
  for (const [name, edits, isSure] of tries)
    if (name === "cuda" || edits.length > 0) add(name, applyEdits(module.text, ifSound(module, edits)), isSure);
  const sorted = [...ways.values()].sort((a, b) => a.size - b.size);
  ways.clear();
  const original = new Draft(file, settings);
  const needs = needsIn(original.analysis);
  // The import would open the guards of all other tests.
  if ([...original.tests].every(([other, node]) => other === id || needs.guardsOf(node).length === 0))
    add("transfer", rewritten(file, settings, { ...options, strategy: "transfer" }).text, true);
  return { ways: [...sorted, ...ways.values()], reason: cuda.reason };
}
