import { npuPath, npuQuestionOfLibrary } from "../../../facts/hosts";
import { qualifiedName } from "../../../semantic/names";
import type { Node, Statement } from "../../../syntax/ast";
import { descendants, lastName, siblingsOf, statementOf } from "../../../syntax/walk";
import { rememberedWeakly } from "../../../text/remembered";

// What the wording of a condition says, for one whose value cannot be worked out.

const cardWord = /cuda|gpu|cudnn|nccl/i;

/** A name or an attribute such as `IS_CUDA_AVAILABLE` or `has_gpu`. */
export function isCardName(node: Node): boolean {
  return (node.kind === "name" || node.kind === "attribute") && cardWord.test(lastName(node) ?? "");
}

function isCardString(node: Node): boolean {
  return node.kind === "text" && /^(cuda(:\d*)?|nccl)$/.test(node.text);
}

export function namesCard(root: Node): boolean {
  return descendants(root).some((node) => isCardName(node) || isCardString(node));
}

/** Whether some code has the NPU's device name or one of its APIs in it, under whatever alias. For code that has not run. */
export function mentionsNpu(nodes: readonly Node[]): boolean {
  const isForNpu = (node: Node): boolean => {
    if (node.kind === "text") return /^(npu(:\d*)?|hccl|privateuse1)$/.test(node.text);
    if (node.kind === "attribute" && /^(is_)?npu$/.test(node.name)) return true;
    const path = qualifiedName(node) ?? "";
    return npuPath.test(path) || npuQuestionOfLibrary.test(path);
  };
  return nodes.some((root) => descendants(root).some(isForNpu));
}

function nameDefinedBy(node: Statement): string {
  if (node.kind === "function" || node.kind === "class") return node.name.id;
  return (node.kind === "assignment" && node.targets[0] && lastName(node.targets[0])) || "";
}

const namesIn = rememberedWeakly(
  (block: readonly Statement[]) => new Set(block.map((each) => nameDefinedBy(each).toLowerCase())),
);

/** A function, class or variable named for CUDA, beside one that has the same name for the NPU. */
export function hasNpuNamesake(node: Node): boolean {
  if (node.kind !== "function" && node.kind !== "class" && node.kind !== "assignment") return false;
  const name = nameDefinedBy(node).toLowerCase();
  const twin = name.replace(/cuda|gpu/g, "npu");
  return twin !== name && namesIn(siblingsOf(node)).has(twin);
}

/** As in `HAS_CUDA = torch.cuda.is_available()` beside `HAS_NPU`: a flag for CUDA's own cases, which other files may hold. */
export function isFlagBesideNpu(node: Node): boolean {
  const statement = statementOf(node);
  const isQuestion = node.kind === "attribute" && /^(is_available|device_count)$/.test(node.name);
  return isQuestion && statement?.kind === "assignment" && hasNpuNamesake(statement);
}
