import type { Node } from "../../../syntax/ast";
import { descendants, dottedName, lastName } from "../../../syntax/walk";
import { contains } from "../../../text/edits";

/** What a block computes and brings back to the host, by the name that it gives it. */
function resultsOf(nodes: readonly Node[], isWanted: (value: Node) => boolean): (string | undefined)[] {
  return nodes
    .flatMap((node): readonly Node[] => (node.kind === "arm" ? node.body : [node]))
    .flatMap((node) => {
      if (node.kind === "return") return node.values.some(isWanted) ? ["return"] : [];
      return node.kind === "assignment" && isWanted(node.value) ? node.targets.map(dottedName) : [];
    });
}

function leavesDevice(value: Node): boolean {
  return descendants(value).some(
    (node) =>
      node.kind === "call" &&
      (/^(cpu|numpy|item|tolist)$/.test(lastName(node) ?? "") ||
        node.args.some(
          (each) => each.kind === "string" && each.parts.some((part) => part.kind === "text" && part.text === "cpu"),
        )),
  );
}

/** Whether a CUDA branch only works out the expected value for a test that computes its own result on the NPU. */
export function suppliesReference(
  test: Node | undefined,
  side: readonly Node[],
  other: readonly Node[],
  spellsNpu: (nodes: readonly Node[]) => boolean,
): boolean {
  const fromCard = resultsOf(side, leavesDevice);
  if (fromCard.length === 0) return false;
  if (other.length === 0) return spellsNpu(side);
  const otherwise = resultsOf(other, () => true);
  const rest = test?.kind === "function" ? test.body.filter((each) => !side.some((node) => contains(each, node))) : [];
  return fromCard.some((name) => otherwise.includes(name)) && spellsNpu(rest);
}
