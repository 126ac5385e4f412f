import { isForcedByCuda } from "../analysis/domain/flags";
import type { AnalyzedFile } from "../analysis/file";
import { type Condition, type CudaTest, wouldFail } from "../analysis/flow";
import { holdAllChecks } from "../analysis/queries/checks";
import { acceptsNpu } from "../analysis/queries/polarity";
import type { Fix } from "../fixes/fix";
import { isTest } from "../semantic/tests";
import type { Module, Node } from "../syntax/ast";
import { quoteAt, textOf } from "../syntax/edits";
import { dottedName, lastName, literalText } from "../syntax/walk";
import { contains, type Edit, insert, replace } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

function asksAboutNpuValue({ subjects }: CudaTest): boolean {
  return subjects.every(({ text }) => text.startsWith("npu"));
}

function leavesOutNpu({ value, ifTrue, ifFalse }: Condition): boolean {
  return isForcedByCuda(value) && value.probes.length > 0 && ifTrue.length + ifFalse.length > 0;
}

/** `"cpu"` or `torch.device("cpu")`, alone or as all that a block assigns or returns. */
function choosesCpu([node, ...rest]: readonly Node[]): boolean {
  if (!node || rest.length > 0) return false;
  if (node.kind === "arm") return node.keyword === "else" && choosesCpu(node.body);
  if (node.kind === "assignment") return choosesCpu([node.value]);
  if (node.kind === "return") return choosesCpu(node.values);
  if (node.kind === "call") return lastName(node) === "device" && choosesCpu(node.args);
  return node.kind === "string" && literalText(node) === "cpu";
}

function editsToAcceptNpu(module: Module, probe: Node): Edit[] {
  if (probe.kind === "attribute") {
    const owner = dottedName(probe.object);
    const either = `${owner}.is_cuda or ${owner}.is_npu`;
    return owner ? [replace(probe, probe.parent?.kind === "arm" ? either : `(${either})`)] : [];
  }
  if (probe.kind !== "comparison" || probe.operands.length !== 2) return [];
  const [left, right] = probe.operands;
  const npu = `${quoteAt(module, probe)}npu${quoteAt(module, probe)}`;
  const last = right?.kind === "collection" ? right.items.at(-1) : undefined;
  if (last) return literalText(last) ? [insert(last.end, `, ${npu}`)] : [];
  if (!left || !right || literalText(right) !== "cuda") return [];
  const gap = { start: left.end, end: right.start };
  const operator = { "==": "in", "!=": "not in" }[textOf(module, gap).trim()];
  return operator ? [replace(gap, ` ${operator} (`), insert(right.end, `, ${npu})`)] : [];
}

function problemsAt(file: AnalyzedFile, { node, value, ifTrue, ifFalse, context }: Condition): Problem[] {
  const { probes } = value;
  const [taken, skipped] = value.actual ? [ifTrue, ifFalse] : [ifFalse, ifTrue];
  const { module, flow } = file;
  const { root } = context;
  const fallsBack = choosesCpu(taken);
  if (!fallsBack && !(root && isTest(root) && contains(module, root) && holdAllChecks(module, root, skipped)))
    return [];
  if (probes.some((probe) => acceptsNpu(probe.node) || flow.probesBesideNpu.has(probe.node))) return [];
  if (flow.guards.some((guard) => guard.node === node)) return [];
  const message = fallsBack
    ? say(
        'This condition leaves out the NPU, so a value on the NPU is treated as one on "cpu". Accept "npu" too.',
        '此条件漏掉了 NPU，NPU 上的值会被当作在 "cpu" 上处理。请同时接受 "npu"。',
      )
    : say(
        'This condition leaves out the NPU, and the branch that it skips has the test\'s only checks. Accept "npu" too.',
        '此条件漏掉了 NPU，而被跳过的分支包含该测试仅有的检查。请同时接受 "npu"。',
      );
  // A branch that itself names CUDA would only fail once it is taken.
  const isPortable = !skipped.some((each) => /cuda/i.test(textOf(module, each)));
  const edits = isPortable && probes[0] ? editsToAcceptNpu(module, probes[0].node) : [];
  const title = say("Accept the NPU too", "同时接受 NPU");
  const fixes: Fix[] = edits.length > 0 ? [{ title, safe: false, changes: () => edits }] : [];
  return [{ start: node.start, end: node.end, message, fixes, contexts: [context] }];
}

export const branchSkipsNpu: Rule = {
  name: "branch-skips-npu",
  severity: "warning",
  summary: say("A branch on a value's device leaves out the NPU.", "按设备选择的分支漏掉了 NPU。"),
  check(file): Problem[] {
    const { flow } = file;
    const onNpu = new Set(flow.where("cudaTests", asksAboutNpuValue).map(({ probe }) => probe));
    return flow
      .where("conditions", leavesOutNpu)
      .filter(
        ({ value: { probes }, context }) =>
          probes.every((probe) => onNpu.has(probe)) && wouldFail(context, "AssertionError"),
      )
      .flatMap((branch) => problemsAt(file, branch));
  },
};
