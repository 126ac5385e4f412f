import type { AnalyzedFile } from "../../analysis/file";
import type { Guard } from "../../analysis/flow";
import type { Span } from "../../text/edits";
import { groupedBy } from "../../text/grouping";
import { type Localized, say } from "../../text/localized";
import type { Fix } from "../fix";
import { openGuard } from "./guards";
import { npuPathOf } from "./spelling";
import type { CudaUse } from "./use";
import { cudaUses, isAvailabilityProbe } from "./uses";

/** How the use reads once it is rewritten, or undefined if it cannot be. */
export function npuLabelOf({ kind, label }: CudaUse): string | undefined {
  if (kind === "api") return npuPathOf(label);
  if (label.endsWith("Backend.NCCL")) return '"hccl"';
  return label.replace(/cuda/gi, "npu").replace(/nccl/gi, "hccl");
}

/** One finding for each place, from all the times that it runs. */
export function byPlace(uses: readonly CudaUse[]): [CudaUse, ...CudaUse[]][] {
  return [...groupedBy(uses, ({ start }) => start).values()];
}

/** The fix that rewrites a use, with every guard that it stands behind. */
export function rewriteFix(file: AnalyzedFile, runs: readonly [CudaUse, ...CudaUse[]]): Fix[] {
  const [use] = runs;
  const npuLabel = npuLabelOf(use);
  if (!npuLabel) return [];
  // A string that a guard holds back elsewhere changes with that guard too.
  const contexts = (use.kind === "device" ? cudaUses(file).filter((other) => other.start === use.start) : runs).map(
    ({ context }) => context,
  );
  const guards = new Set(
    contexts.flatMap(({ guard, reach }): Guard[] => (guard && reach !== "unreachable" ? [guard] : [])),
  );
  // A probe opens whatever hangs on it, and the NPU's capability is None unless a variable sets it.
  const isProbe = isAvailabilityProbe(use) || use.label.includes("get_device_capability");
  const title: Localized =
    guards.size > 0
      ? say(`Use ${npuLabel} and open its guard`, `改用 ${npuLabel} 并打开其守卫条件`)
      : say(`Use ${npuLabel}`, `改用 ${npuLabel}`);
  const safe = guards.size === 0 && !isProbe && !contexts.some((context) => context.hasNpuTwin);
  const changes: Fix["changes"] = () => [
    ...(use.rewrite() ?? []),
    ...[...guards].flatMap((guard) => openGuard(file, guard)),
  ];
  return [{ title, safe, role: "rewrite", changes }];
}

/** For a use in another file, the places in the checked file that reach it or take its string. */
export function entriesOfUse(runs: readonly CudaUse[]): Span[] {
  return runs.flatMap(({ context, related }) => context.entry ?? related ?? []);
}
