import type { AnalyzedFile } from "../../analysis/file";
import { isRedirected } from "../../facts/cuda-names";
import { cudaSwitches, falseOnNpuHost } from "../../facts/test-framework";
import { isBesideNpu } from "../../fixes/cuda/beside-npu";
import { conditionsOver } from "../../fixes/cuda/conditions";
import { usesAt } from "../../fixes/cuda/uses";
import { takerOf } from "../../fixes/cuda/wording";
import { starImportsOf } from "../../semantic/globals";
import { qualifiedName } from "../../semantic/names";
import { isTestName } from "../../semantic/tests";
import type { Module, Node } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { descendants, enclosing, lastName } from "../../syntax/walk";
import { contains, type Span } from "../../text/edits";
import { Lines } from "../../text/lines";
import { type Localized, say } from "../../text/localized";

// The rules report what they can prove. "Nothing is left" needs more, so this goes by the words of the code.

export interface Remain extends Span {
  readonly reason: Localized;
}

const cudaWord = /cuda|nccl|cudnn|cublas/i;
const cardWord = /cuda|nccl|cudnn|cublas|gpu|^SM\d+|^PLATFORM_SUPPORTS|^with_comms$/i;

/** A docstring, or a message for people: why a test is skipped, or what went wrong. */
function isProse(string: Node): boolean {
  const { parent } = string;
  const call = takerOf(string);
  if (parent?.kind === "expression" || (parent?.kind === "assert" && parent.values[0] !== string)) return true;
  if (parent?.kind === "keyword" && /^(reason|msg|help|description|id)$/.test(parent.name ?? "")) return true;
  const isWords =
    string.kind === "string" && string.parts.some((part) => part.kind === "text" && /\s|^[A-Z]/.test(part.text));
  return isWords && /skip|^(print|fail|warn\w*|info|debug)$|Error$/i.test((call && lastName(call)) ?? "");
}

/** A flag of the test kit may also come from a star import. */
function pathAt(module: Module, node: Node): string | undefined {
  const star = node.kind === "name" && falseOnNpuHost.test(node.id) ? starImportsOf(module).at(-1) : undefined;
  return qualifiedName(node) ?? (star && node.kind === "name" ? `${star.from}.${node.id}` : undefined);
}

/** Whether a node uses CUDA. A variable of the file's own does not, whatever it is called. */
function usesCuda(node: Node, path: string | undefined): boolean {
  if (node.kind === "string")
    return node.parts.some((part) => part.kind === "text" && cudaWord.test(part.text)) && !isProse(node);
  if (node.kind === "alias") return /^torch\.cuda\./.test(path ?? "");
  if (path !== undefined) {
    if (node.parent?.kind === "attribute" || /^torch_npu\.|GPU_NUM$/.test(path)) return false;
    const name = path.slice(path.lastIndexOf(".") + 1);
    return (
      cardWord.test(name) ||
      (cudaWord.test(path) && !path.startsWith("torch.testing._internal.common_cuda.") && path.startsWith("torch."))
    );
  }
  if (node.kind === "name")
    return (
      node.parent?.kind === "function" && node.parent.name === node && isTestName(node.id) && cudaWord.test(node.id)
    );
  return node.kind === "attribute" && /^(is_)?cuda$/.test(node.name);
}

function isCoveredByTransfer(file: AnalyzedFile, node: Node, path: string | undefined): boolean {
  if (!file.flow.process.transfer) return false;
  if (path) return cudaSwitches.has(path) || (path.startsWith("torch.cuda.") && isRedirected(path));
  const uses = usesAt(file, node.start);
  return node.kind !== "string" || (uses.length > 0 && uses.every((use) => use.isRedirected));
}

function reasonFor(file: AnalyzedFile, node: Node, path: string | undefined, lines: Lines): Localized {
  const [first = ""] = textOf(file.module, node).split(/[\r\n]/);
  const label =
    node.kind === "attribute" && !path ? `.${node.name}` : first.length > 60 ? `${first.slice(0, 57)}...` : first;
  if (node.parent?.kind === "function" && node.parent.name === node)
    return say(
      `${label} is still named for CUDA. Rename it, unless a skip list names it.`,
      `${label} 的名称中仍有 CUDA。若没有跳过列表引用它，请改名。`,
    );
  if (path?.endsWith(".with_comms"))
    return say(
      "PyTorch's with_comms may start NCCL or Gloo. torch_npu.testing.common_distributed has one for HCCL, which takes no options.",
      "PyTorch 的 with_comms 可能启动 NCCL 或 Gloo。torch_npu.testing.common_distributed 中有用于 HCCL 的版本，它不接受选项。",
    );
  if (path && falseOnNpuHost.test(path.slice(path.lastIndexOf(".") + 1)))
    return say(
      `${label} is false on an NPU host, and has no NPU counterpart. Decide whether the NPU should run what it guards.`,
      `${label} 在 NPU 主机上为假，且没有 NPU 对应项。请判断它守卫的代码是否应在 NPU 上运行。`,
    );
  const isSkipped = file.flow.tests.some((test) => test.context.reach === "unreachable" && contains(test.node, node));
  const asksForCard = (each: Node): boolean =>
    (each.kind === "name" || each.kind === "attribute") && cardWord.test(lastName(each) ?? "");
  const condition = conditionsOver(node).find((each) => descendants(each).some(asksForCard));
  if (condition) {
    const line = lines.positionAt(condition.start).line + 1;
    return say(
      `${label} is under the condition on line ${line}, and must change with it.`,
      `${label} 位于第 ${line} 行的条件之后，必须与该条件一起修改。`,
    );
  }
  if (isSkipped) return say(`${label} is in a test that an NPU host skips.`, `${label} 位于 NPU 主机会跳过的测试中。`);
  return node.kind === "string"
    ? say(`${label} names CUDA. Check whether it should name the NPU.`, `${label} 提到了 CUDA。请确认是否应改为 NPU。`)
    : say(
        `${label} is for CUDA or a GPU. Check what an NPU needs in its place.`,
        `${label} 针对的是 CUDA 或 GPU。请确认 NPU 上应使用什么。`,
      );
}

/** Every use of CUDA in a file, whether or not it runs, but for those beside the NPU's own branch or parameter. */
export function remainsOf(file: AnalyzedFile): Remain[] {
  const { module } = file;
  if (!/cuda|nccl|cudnn|cublas|gpu|with_comms/i.test(module.text)) return [];
  const nodes = descendants(module);
  const lines = new Lines(module.text);
  return nodes.flatMap((node): Remain[] => {
    const path = pathAt(module, node);
    if (!usesCuda(node, path) || isCoveredByTransfer(file, node, path) || isBesideNpu(file, node)) return [];
    if (node.kind === "string" && enclosing(node, "string")) return [];
    const reason = reasonFor(file, node, path, lines);
    if (node.kind !== "string")
      return [
        { start: node.kind === "attribute" && !path ? node.end - node.name.length : node.start, end: node.end, reason },
      ];
    // A string may run over many lines, as a script for a subprocess does.
    return [...textOf(module, node).matchAll(/cuda|nccl|cudnn|cublas/gi)].map(({ 0: word, index }) => {
      const start = node.start + index;
      return { start, end: start + word.length, reason };
    });
  });
}
