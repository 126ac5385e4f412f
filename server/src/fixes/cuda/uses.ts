import type { AnalyzedFile } from "../../analysis/file";
import type { CallEvent, ExecutionContext, Flow, ReferenceMention } from "../../analysis/flow";
import { statementOf } from "../../syntax/walk";
import { groupedBy } from "../../text/grouping";
import { rememberedWeakly } from "../../text/remembered";
import { usesHandedOn } from "./handed-on";
import { namesCuda, namesGiven, usesInCall } from "./in-calls";
import { usesOfName } from "./in-names";
import { usesInTest } from "./in-tests";
import type { CudaUse } from "./use";
import { usesInWording } from "./wording";

function asksForCuda(call: CallEvent): boolean {
  return call.method === "cuda" || namesCuda(call);
}

function spellsCuda({ value }: ReferenceMention): boolean {
  return /cuda|nccl|GPU_TYPE$/i.test(value.path);
}

const usesByFlow = new WeakMap<Flow, readonly CudaUse[]>();

export function cudaUses(file: AnalyzedFile): readonly CudaUse[] {
  const { flow } = file;
  let uses = usesByFlow.get(flow);
  if (!uses) {
    uses = [
      ...flow.where("calls", asksForCuda).flatMap((call) => usesInCall(file, call)),
      ...flow.deviceScopes.flatMap(({ node, value, context }) =>
        namesGiven(file, { node, value, isUnpacked: false }, context, "with"),
      ),
      ...flow.where("references", spellsCuda).flatMap((mention) => usesOfName(file, mention)),
      ...flow.cudaTests.flatMap((test) => usesInTest(file, test)),
    ];
    uses = [...uses, ...usesInWording(file, uses)];
    uses = [...uses, ...usesHandedOn(file, uses)];
    usesByFlow.set(flow, uses);
  }
  return uses;
}

const usesByStart = rememberedWeakly((uses: readonly CudaUse[]) => groupedBy(uses, ({ start }) => start));

/** All the uses at one place, from each time that it runs. */
export function usesAt(file: AnalyzedFile, start: number): readonly CudaUse[] {
  return usesByStart(cudaUses(file)).get(start) ?? [];
}

/** The uses that break a test on an NPU host, or would once their guard opened. */
export function cudaFaults(file: AnalyzedFile): CudaUse[] {
  return cudaUses(file).filter(
    ({ isFault, context }) =>
      isFault &&
      (context.reach === "live" || context.reach === "guarded") &&
      !context.isOffNpu &&
      !expectsFailure(context),
  );
}

/** A comparison with a CUDA string, which is as wrong with transfer_to_npu as without. */
export function isDeviceComparison(file: AnalyzedFile, use: CudaUse): boolean {
  if (use.kind !== "test" || use.isRedirected) return false;
  return use.context.transfer || !usesAt(file, use.start).some(({ kind }) => kind === "device");
}

/** It asks whether the host has CUDA, or how much. */
export function isAvailabilityProbe({ kind, label }: CudaUse): boolean {
  return kind === "api" && /is_(nccl_)?available|device_count/.test(label);
}

/** A probe whose answer goes into a variable, where no later import can change it. */
export function isStoredProbe(use: CudaUse): boolean {
  const node = use.reference?.node;
  return isAvailabilityProbe(use) && node !== undefined && statementOf(node)?.kind === "assignment";
}

export function expectsFailure(context: ExecutionContext): boolean {
  return context.tolerates.some((caught) => /^(\*|AssertionError|RuntimeError)$/.test(caught));
}
