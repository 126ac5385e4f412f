import { say } from "../text/localized";
import { analysisLimit } from "./analysis-limit";
import { assertTrueTwoValues } from "./assert-true-two-values";
import { bareAssert } from "./bare-assert";
import { batchSizesOnNpu } from "./batch-sizes-on-npu";
import { branchSkipsNpu } from "./branch-skips-npu";
import { channelsLastOnNpu } from "./channels-last-on-npu";
import { checksInEmptyLoop } from "./checks-in-empty-loop";
import { cpuOnlyArgument } from "./cpu-only-argument";
import { cudaBuildOnly } from "./cuda-build-only";
import { cudaLeftover } from "./cuda-leftover";
import { cudaWithoutTransfer } from "./cuda-without-transfer";
import { deadCudaGuard } from "./dead-cuda-guard";
import { discardedComparison } from "./discarded-comparison";
import { duplicateTest } from "./duplicate-test";
import { float64OnNpu } from "./float64-on-npu";
import { forkAfterNpuUse } from "./fork-after-npu-use";
import { missingModuleDocstring } from "./missing-module-docstring";
import { mixedDevices } from "./mixed-devices";
import { needlessTransfer } from "./needless-transfer";
import { noNpuEquivalent } from "./no-npu-equivalent";
import { npuOperatorMisuse } from "./npu-operator-misuse";
import { npuOperatorOnCpu } from "./npu-operator-on-cpu";
import { printInTest } from "./print-in-test";
import type { Rule } from "./rule";
import { selfComparison } from "./self-comparison";
import { swallowedCheck } from "./swallowed-check";
import { syncInGraphCapture } from "./sync-in-graph-capture";
import { tensorInTupleSearch } from "./tensor-in-tuple-search";
import { testBodyNeverRuns } from "./test-body-never-runs";
import { testStaysOnCpu } from "./test-stays-on-cpu";
import { testsNeverRun } from "./tests-never-run";
import { transferDisablesJit } from "./transfer-disables-jit";
import { transferGap } from "./transfer-gap";
import { transferImportOrder } from "./transfer-import-order";
import { tryAroundChecks } from "./try-around-checks";
import { unsupportedApi } from "./unsupported-api";
import { visibleDevicesOrder } from "./visible-devices-order";

/** Reported by the engine, which alone knows what each comment silenced. */
export const unusedSuppression: Rule = {
  name: "unused-suppression",
  severity: "hint",
  summary: say("A suppression comment that silences nothing, or names no rule.", "没有起作用或规则名有误的忽略注释。"),
};

/** Reported by the reader of patch files. */
const malformedPatch: Rule = {
  name: "malformed-patch",
  severity: "error",
  summary: say("A patch under test_upstream/ that will not apply as meant.", "test_upstream/ 下无法按预期应用的补丁。"),
};

export const rules: readonly Rule[] = [
  cudaWithoutTransfer,
  cudaBuildOnly,
  batchSizesOnNpu,
  cpuOnlyArgument,
  mixedDevices,
  tensorInTupleSearch,
  npuOperatorOnCpu,
  npuOperatorMisuse,
  channelsLastOnNpu,
  syncInGraphCapture,
  forkAfterNpuUse,
  visibleDevicesOrder,
  transferGap,
  transferImportOrder,
  transferDisablesJit,
  needlessTransfer,
  noNpuEquivalent,
  float64OnNpu,
  deadCudaGuard,
  branchSkipsNpu,
  testsNeverRun,
  testBodyNeverRuns,
  duplicateTest,
  assertTrueTwoValues,
  discardedComparison,
  selfComparison,
  checksInEmptyLoop,
  swallowedCheck,
  testStaysOnCpu,
  missingModuleDocstring,
  printInTest,
  bareAssert,
  tryAroundChecks,
  cudaLeftover,
  unsupportedApi,
  malformedPatch,
  analysisLimit,
  unusedSuppression,
];

/** All that `select` and `ignore` take. */
export const selectors: readonly string[] = [...rules.map((rule) => rule.name), "review", "all"];
