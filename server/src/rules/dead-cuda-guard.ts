import type { Guard, Probe } from "../analysis/flow";
import { asksForArchitecture, guardsOnlySpareSeeds } from "../analysis/queries/cuda-purpose";
import { architectureFlags } from "../facts/idioms";
import { hasUnresolvedEnclosingCondition } from "../fixes/cuda/conditions";
import { openGuard } from "../fixes/cuda/graph";
import type { Fix } from "../fixes/fix";
import { transferImportFix } from "../fixes/transfer-import";
import type { Node } from "../syntax/ast";
import { lastName } from "../syntax/walk";
import { contains } from "../text/edits";
import { type Localized, say, sentences } from "../text/localized";
import type { Problem, Rule } from "./rule";

const effects: Readonly<Record<Guard["effect"], Localized>> = {
  skips: say(
    "This condition finds no CUDA on an NPU host, so the test is always skipped.",
    "此守卫条件在 NPU 主机上永远不成立，测试会被跳过。",
  ),
  returns: say(
    "This condition finds no CUDA on an NPU host, so the code after it never runs.",
    "此守卫条件在 NPU 主机上永远不成立，其后的代码不会执行。",
  ),
  "falls-back": say(
    "This condition never finds CUDA on an NPU host, so its device branch never runs.",
    "此条件在 NPU 主机上永远检测不到 CUDA，其设备分支不会执行。",
  ),
  "not-instantiated": say("No test of this class is made for the NPU.", "不会为 NPU 生成此类的任何测试。"),
};

function isCuredByTransfer({ reference }: Probe): boolean {
  const staysShut = /onlyCUDA|is_built|CUDA_GRAPH|inductor_utils|triton_utils/;
  return reference !== undefined && !staysShut.test(reference.path) && !architectureFlags.has(reference.path);
}

/** A choice made behind another dead guard, such as which card to take, is just part of that guard's body. */
function isWorthReporting({ context, effect }: Guard): boolean {
  return !context.tolerates.includes("*") && !(context.reach === "guarded" && effect === "falls-back");
}

/** The device for a whole test, as in `device = "cuda" if ... else "cpu"`, and not one more case in a list. */
function isChoice({ parent }: Node): boolean {
  if (parent?.kind === "call") return lastName(parent) === "device" && isChoice(parent);
  return /^(assignment|conditional|return)$/.test(parent?.kind ?? "");
}

export const deadCudaGuard: Rule = {
  name: "dead-cuda-guard",
  severity: "warning",
  summary: say("A CUDA guard keeps a test from ever running on an NPU.", "CUDA 守卫条件使测试永远不会在 NPU 上运行。"),
  isAboutCuda: true,
  alsoSilencedBy: "cuda-without-transfer",
  check(file): Problem[] {
    const guards = file.flow.guards.filter(isWorthReporting);
    const holdsDevice = new Set(guards.length > 0 ? file.flow.heldLiterals.map(({ guard }) => guard) : []);
    const choosesDevice = new Set(
      (guards.length > 0 ? file.flow.heldLiterals : []).flatMap(({ guard, literal }) =>
        isChoice(literal) ? [guard] : [],
      ),
    );
    const forArchitecture = new Set<unknown>(
      guards
        .filter(asksForArchitecture)
        .flatMap(({ node: { parent } }) => (parent && "decorators" in parent ? [parent] : [])),
    );
    return guards.flatMap((guard): Problem | [] => {
      // Another file's condition matters here if it skips a test, or keeps it from a device.
      const { node, probes, effect, context } = guard;
      if (!contains(file.module, node) && !(context.entry && (effect === "skips" || holdsDevice.has(guard)))) return [];
      const title = say("Check for an NPU instead, and migrate the guarded code", "改为检测 NPU，并迁移受守卫的代码");
      const opening = openGuard(file, guard);
      const role = hasUnresolvedEnclosingCondition(file, guard) ? undefined : "rewrite";
      const open: Fix[] = "changes" in opening ? [{ title, safe: false, role, changes: () => opening.changes }] : [];
      const refusal = "refusal" in opening ? opening.refusal : undefined;
      const isCurable = probes.every(isCuredByTransfer) && (file.flow.process.transfer?.kind ?? "import") === "import";
      const asked = say("CUDA is asked for here.", "这里检测的是 CUDA。");
      return {
        start: node.start,
        end: node.end,
        message: sentences(effects[guard.effect], say("Check for an NPU instead.", "请改为检测 NPU。"), refusal),
        related: probes.flatMap((probe) =>
          contains(node, probe.node) ? [] : [{ start: probe.node.start, end: probe.node.end, message: asked }],
        ),
        contexts: [context],
        isHarmless:
          asksForArchitecture(guard) || forArchitecture.has(node.parent) || guardsOnlySpareSeeds(file.module, node),
        keepsForCuda: effect !== "falls-back" || !choosesDevice.has(guard),
        fixes: isCurable ? [...open, transferImportFix(file)] : open,
      };
    });
  },
};
