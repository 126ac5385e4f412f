import type { Node } from "../../syntax/ast";
import { descendants, lastName } from "../../syntax/walk";

/** What the code around a truth value does with it. */
export type Polarity = "asserted" | "denied" | "unknown";

function flipped(polarity: Polarity): Polarity {
  return polarity === "unknown" ? polarity : polarity === "asserted" ? "denied" : "asserted";
}

function expectedConstant(others: readonly Node[]): Polarity {
  const [other] = others;
  if (other?.kind !== "constant") return "unknown";
  return other.value ? "asserted" : "denied";
}

/** Whether an assertion wants an expression to be true, or false. */
export function polarityOf(node: Node): Polarity {
  const { parent } = node;
  switch (parent?.kind) {
    case "assert":
      return parent.values[0] === node ? "asserted" : "unknown";
    case "unary":
      return parent.operator === "not" ? flipped(polarityOf(parent)) : "unknown";
    case "logical":
    case "comprehension":
      return polarityOf(parent);
    case "comparison": {
      const wanted = expectedConstant(parent.operands.filter((operand) => operand !== node));
      const outer = /^(==|is)$/.test(parent.operators.join())
        ? polarityOf(parent)
        : /^(!=|is not)$/.test(parent.operators.join())
          ? flipped(polarityOf(parent))
          : "unknown";
      return wanted === "asserted" ? outer : wanted === "denied" ? flipped(outer) : "unknown";
    }
    case "call": {
      const name = lastName(parent) ?? "";
      if (parent.callee === node || /^(all|any|bool|isinstance)$/.test(name)) return polarityOf(parent);
      if (/^assert(True|IsNotNone)$/.test(name)) return parent.args[0] === node ? "asserted" : "unknown";
      if (/^assert(False|IsNone|NotIsInstance)$/.test(name)) return "denied";
      const wanted = expectedConstant(parent.args.slice(0, 2).filter((argument) => argument !== node));
      return /^assert(Equal|Is)$/.test(name)
        ? wanted
        : /^assert(NotEqual|IsNot)$/.test(name)
          ? flipped(wanted)
          : "unknown";
    }
    default:
      return "unknown";
  }
}

/** Whether the test that a node is part of takes the NPU as well: `x.is_cuda or x.is_npu`, `in ("cuda", "npu")`. */
export function acceptsNpu(node: Node): boolean {
  let top = node;
  while (top.parent?.kind === "logical" || top.parent?.kind === "unary") top = top.parent;
  const asksForNpu = (each: Node): boolean =>
    (each.kind === "attribute" && each.name === "is_npu") ||
    (each.kind === "text" && /^(npu(:\d*)?|hccl)$/.test(each.text));
  const isMade = (each: Node): boolean =>
    each !== node && each.kind === "call" && !/^(startswith|str)$/.test(lastName(each) ?? "");
  return descendants(top, (each) => !isMade(each)).some(asksForNpu);
}
