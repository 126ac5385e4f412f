import type { AnalyzedFile } from "../../analysis/file";
import { cardSide, hasNpuNamesake, isFlagBesideNpu, namesCard } from "../../analysis/models/cuda/cards";
import { givingUp, hasNpuAlternative, spellsNpu } from "../../analysis/models/cuda/guards";
import type { Arm, Compound, Conditional, Node } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { enclosing, lastName } from "../../syntax/walk";
import { contains } from "../../text/edits";
import { mayGuard } from "./conditions";

function hasNpuParameter(node: Node): boolean {
  const test = enclosing(node, "function");
  const decorators = [...(test?.decorators ?? []), ...(enclosing(node, "class")?.decorators ?? [])];
  return spellsNpu(decorators.filter((each) => !mayGuard(each)));
}

function isArmBesideNpu({ flow }: AnalyzedFile, statement: Compound, arm: Arm): boolean {
  const index = statement.arms.indexOf(arm);
  const { test, body } = arm;
  const takesNpu = ({ test: earlier }: Arm): boolean =>
    earlier !== undefined && earlier.kind !== "unary" && spellsNpu([earlier]) && !namesCard(earlier);
  if (statement.arms.slice(0, index).some(takesNpu)) return true;
  const [first] = statement.arms;
  if (first?.test && cardSide(first.test) === false)
    return !givingUp(first.body) && spellsNpu(first.body) && statement.arms.length > 1;
  if (!test || cardSide(test) !== true || spellsNpu([test])) return false;
  if ([...flow.probesBesideNpu].some((probe) => contains(test, probe))) return true;
  const ifFalse = statement.arms.slice(index + 1);
  return hasNpuParameter(statement) || hasNpuAlternative({ test, statement, ifTrue: body, ifFalse }, body, ifFalse);
}

/** In `"cuda" if has_cuda else "npu"` all is CUDA's own, but not in `"npu" if has_cuda else "cpu"`. */
function isChoiceBesideNpu({ test, ifFalse }: Conditional): boolean {
  return spellsNpu([test]) || (cardSide(test) === true && spellsNpu([ifFalse]));
}

/** Whether a node is CUDA's own share of code in which the NPU has a branch, a parameter or a twin of its own. */
export function isBesideNpu(file: AnalyzedFile, node: Node): boolean {
  if (isFlagBesideNpu(node)) return true;
  for (let inner = node, outer = node.parent; outer; inner = outer, outer = outer.parent) {
    switch (outer.kind) {
      case "if":
        if (inner.kind === "arm" && isArmBesideNpu(file, outer, inner)) return true;
        break;
      case "conditional":
        if (isChoiceBesideNpu(outer)) return true;
        break;
      case "logical": {
        // `cuda or npu` and `not cuda and not npu` take either device; their opposites need both.
        const takesEither = (outer.operator === "or") === (cardSide(inner) !== false);
        if (takesEither && spellsNpu([inner === outer.left ? outer.right : outer.left])) return true;
        break;
      }
      case "collection":
      case "dictionary": {
        const items: readonly Node[] = outer.kind === "collection" ? outer.items : outer.entries;
        const isNpuCase = inner.kind === "call" && lastName(inner) === "param" && spellsNpu(inner.args);
        if (isNpuCase) return false;
        // In a long list of expected failures, only an entry's own twin speaks for it.
        const isCase = inner.kind !== "call" || /^(param|subtest|device)$/.test(lastName(inner) ?? "");
        const twin = textOf(file.module, inner).replace(/\bcuda\b/g, "npu");
        const others = items.filter((each) => each !== inner && (isCase || textOf(file.module, each) === twin));
        if (spellsNpu(others)) return true;
        break;
      }
      case "function":
      case "class":
        if (hasNpuNamesake(outer)) return true;
    }
  }
  return false;
}
