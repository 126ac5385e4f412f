import type { Text } from "../../analysis/domain/values";
import type { AnalyzedFile } from "../../analysis/file";
import type { CudaTest } from "../../analysis/flow";
import { acceptsNpu, polarityOf } from "../../analysis/queries/polarity";
import { nameSpan, textOf } from "../../syntax/edits";
import { lastName } from "../../syntax/walk";
import { contains } from "../../text/edits";
import { rewriteDeviceString } from "./in-calls";
import { isAboutOwnMove } from "./own-moves";
import { rewriteProbe } from "./spelling";
import type { CudaUse } from "./use";

export function usesInTest(file: AnalyzedFile, test: CudaTest): CudaUse[] {
  const { module, flow } = file;
  const { probe, subjects, context } = test;
  const { node } = probe;
  const observed = subjects.filter((name) => name.isObserved);
  if (observed.length === 0 || flow.probesBesideNpu.has(node) || acceptsNpu(node) || isAboutOwnMove(file, test))
    return [];
  const isAssertion = node.kind === "call" && lastName(node)?.startsWith("assert");
  const wanted = isAssertion ? "asserted" : polarityOf(node);
  if (wanted === (test.isPositive ? "denied" : "asserted")) return [];
  const literal = probe.literals?.[0];
  // Under transfer_to_npu a string from elsewhere is right where it is written, and wrong only here.
  const span =
    literal && (contains(node, literal) || !context.transfer)
      ? literal
      : node.kind === "attribute"
        ? nameSpan(node)
        : node;
  const isFault =
    wanted !== "unknown" ||
    observed.some(isMeantForCuda) ||
    (!literal && !flow.decidingProbes.has(node) && isBlindlyRead(test));
  const label = literal ? textOf(module, literal) : ".is_cuda";
  const { start, end } = span;
  return [
    {
      kind: "test",
      start,
      end,
      label,
      context,
      isFault,
      isRedirected: test.isRedirected || (!literal && !context.transfer),
      rewrite: () => (literal ? rewriteDeviceString(file, literal) : rewriteProbe(module, probe)),
    },
  ];
}

/** The tensor was sent to CUDA, so the test is meant to come out true. */
function isMeantForCuda(name: Text): boolean {
  return name.of?.asCuda ?? false;
}

/** `.is_cuda` taken for "on the device", where no condition and no assertion shows what is wanted of it. */
function isBlindlyRead({ probe: { node }, subjects }: CudaTest): boolean {
  const { parent } = node;
  const peers = parent?.kind === "call" ? parent.args : parent?.kind === "comparison" ? parent.operands : [];
  // Beside a comparison with a device's name, it means just CUDA.
  if (peers.some((each) => each.kind === "comparison") || subjects.some((name) => name.text === "cpu")) return false;
  // In a list of attributes, or on its own, it is only read for the sake of reading.
  const isOnlyRead = parent?.kind === "collection" || parent?.kind === "expression";
  return isOnlyRead
    ? subjects.every((name) => name.of?.place === "npu")
    : parent?.kind !== "logical" && parent?.kind !== "lambda";
}
