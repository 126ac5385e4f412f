import type { ExecutionContext } from "../analysis/flow";
import { mentionsNpu } from "../analysis/models/cuda/cards";
import { setUpMethods } from "../analysis/models/testing/roots";
import { isForArchitecture, isForOneGpuModel } from "../analysis/queries/cuda-purpose";
import { vendorPath } from "../facts/hosts";
import type { Problem } from "../rules/rule";
import { hasSeveralBackends, isInSuiteOfOthers } from "../semantic/kind";
import { isTestName } from "../semantic/tests";
import type { Module, Node } from "../syntax/ast";
import { enclosing, nodeAt } from "../syntax/walk";
import { type Localized, say, sentences } from "../text/localized";
import { rememberedWeakly } from "../text/remembered";
import type { Analysis } from "./analysis";
import { withoutSafeFixes } from "./certainty";

// A project with several back ends has tests for each. Those for CUDA are no faults, and rewriting them loses them.

export function servesSeveralBackends({ backends, neighbours }: Analysis): boolean {
  return backends === "auto" ? neighbours !== undefined && hasSeveralBackends(neighbours) : backends === "several";
}

export function backendsStatus(analysis: Analysis): Localized {
  const why = analysis.backends === "auto" ? say("guessed", "推测") : say("set", "已设置");
  return servesSeveralBackends(analysis)
    ? say(
        `Several back ends (${why.en}): a test that skips without CUDA is a CUDA test on purpose.`,
        `多种后端（${why.zh}）：没有 CUDA 就跳过的测试被视为有意只在 CUDA 上运行。`,
      )
    : say(`NPU only (${why.en}): every test is meant for the NPU.`, `仅 NPU（${why.zh}）：所有测试都应在 NPU 上运行。`);
}

const onPurpose: Localized = say(
  "In a project with several back ends, this is taken for a CUDA test on purpose.",
  "在支持多种后端的项目中，这被视为有意只在 CUDA 上运行的测试。",
);

const purposeOf = rememberedWeakly((node: Node) => ({ isForOneGpu: isForOneGpuModel(node) }));
const verdicts = rememberedWeakly((node: Node) => ({ namesNpu: mentionsNpu([node]) }));

/** The function, the class or else the file that a node belongs to. A decorator belongs to its definition. */
function ownerOf(module: Module, node: Node): Node {
  let owner: Node = enclosing(node, "function") ?? enclosing(node, "class") ?? module;
  for (let outer = enclosing(owner, "function"); outer; outer = enclosing(outer, "function")) owner = outer;
  return owner;
}

/** What is left of a problem about CUDA once the purpose of its test is taken into account. */
export function byIntent(analysis: Analysis, problem: Problem): Problem[] {
  const { module, flow, neighbours } = analysis;
  const { contexts = [] } = problem;
  if (problem.isHarmless || (contexts.length > 0 && contexts.every(isForArchitecture))) return [];
  if (flow.process.transfer) return [problem];
  const owner = ownerOf(module, nodeAt(module, problem));
  if ([owner, enclosing(owner, "class")].some((each) => each && purposeOf(each).isForOneGpu)) return [];
  // Of cases for both devices, the one for CUDA is what such a skip is there for.
  if (contexts.length > 0 && contexts.every(({ hasNpuTwin, mayBeSkipped }) => hasNpuTwin && mayBeSkipped)) return [];
  if (!servesSeveralBackends(analysis)) return [problem];
  const namesNpu = (node: Node): boolean => verdicts(ownerOf(module, node)).namesNpu;
  const roots = contexts.flatMap(({ root }) => root?.name ?? []);
  if ([nodeAt(module, problem), ...roots].some(namesNpu)) return [problem];
  // The guard's own hint says it once for all that it guards.
  const isBehindHint = ({ guard, reach }: ExecutionContext): boolean =>
    reach !== "live" && guard !== undefined && !namesNpu(guard.node);
  // CUDA on one side of a question that cannot be answered is most likely that vendor's own branch.
  const isSettled = (context: ExecutionContext): boolean => isBehindHint(context) || context.undecided !== undefined;
  if (contexts.length > 0 && contexts.every(isSettled)) return [];
  const mayNotRun = ({ reach, mayBeSkipped, undecided, root }: ExecutionContext): boolean =>
    reach !== "live" ||
    mayBeSkipped ||
    undecided !== undefined ||
    (root ? !isTestName(root.name.id) && !setUpMethods.includes(root.name.id) : flow.tests.length === 0);
  const isMeant =
    problem.keepsForCuda ||
    (neighbours !== undefined && (vendorPath.test(neighbours.path()) || isInSuiteOfOthers(neighbours))) ||
    (contexts.length > 0 && contexts.every(mayNotRun));
  const unsafe = withoutSafeFixes(problem);
  return [isMeant ? { ...unsafe, severity: "hint", message: sentences(problem.message, onPurpose) } : unsafe];
}
