import type { Node } from "../../../syntax/ast";
import { descendants, lastName, siblingsOf } from "../../../syntax/walk";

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

/** Whether a condition reads as "there is a card" (true) or as "there is none" (false). */
export function cardSide(test: Node): boolean | undefined {
  if (test.kind === "logical") return cardSide(test.left) ?? cardSide(test.right);
  if (!namesCard(test)) return undefined;
  if (test.kind === "unary") return !cardSide(test.operand);
  return test.kind !== "comparison" || !/!=|not in|<|^is$/.test(test.operators.join());
}

/** A function or class named for CUDA, beside one that has the same name for the NPU. */
export function hasNpuNamesake(node: Node): boolean {
  if ((node.kind !== "function" && node.kind !== "class") || !/cuda|gpu/i.test(node.name.id)) return false;
  const twin = node.name.id.toLowerCase().replace(/cuda|gpu/g, "npu");
  return siblingsOf(node).some((each) => each.kind === node.kind && each.name.id.toLowerCase() === twin);
}
