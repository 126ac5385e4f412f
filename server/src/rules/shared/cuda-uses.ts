import type { Flow, Site } from "../../analysis/flow";
import { statementOf } from "../../syntax/walk";
import type { RuleContext } from "../rule";
import { namesCuda, namesGiven, usesInCall } from "./cuda/in-calls";
import { usesOfName } from "./cuda/in-names";
import { usesInTest } from "./cuda/in-tests";
import type { CudaUse } from "./cuda/use";

const usesByFlow = new WeakMap<Flow, readonly CudaUse[]>();

export function cudaUses(context: RuleContext): readonly CudaUse[] {
  const { flow, module } = context;
  if (!/cuda|nccl/i.test(module.text)) return [];
  let uses = usesByFlow.get(flow);
  if (!uses) {
    uses = [
      ...flow.calls
        .filter((call) => call.method === "cuda" || namesCuda(call))
        .flatMap((call) => usesInCall(context, call)),
      ...flow.deviceScopes.flatMap(({ node, value, site }) =>
        namesGiven(context, { node, value, isUnpacked: false }, site, "with"),
      ),
      ...flow.references
        .filter(({ value }) => /cuda|nccl/i.test(value.path))
        .flatMap((mention) => usesOfName(context, mention)),
      ...flow.cudaTests.flatMap((test) => usesInTest(context, test)),
    ];
    usesByFlow.set(flow, uses);
  }
  return uses;
}

/** The uses that break a test on an NPU host, or would once their guard opened. */
export function cudaFaults(context: RuleContext): CudaUse[] {
  return cudaUses(context).filter(
    ({ isFault, site }) =>
      isFault && (site.reach === "live" || site.reach === "shut") && !site.isOffNpu && !expectsFailure(site),
  );
}

/** A comparison with a CUDA string, which is as wrong with transfer_to_npu as without. */
export function isDeviceComparison(context: RuleContext, use: CudaUse): boolean {
  const isAlsoDevice = (other: CudaUse): boolean => other.kind === "device" && other.start === use.start;
  return use.kind === "test" && !use.isRedirected && (use.site.transfer || !cudaUses(context).some(isAlsoDevice));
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

export function expectsFailure(site: Site): boolean {
  return site.tolerates.some((caught) => /^(\*|AssertionError|RuntimeError)$/.test(caught));
}
