import { isSpareSeed } from "../analysis/queries/cuda-purpose";
import { analogueOf, isSilentWithoutCuda } from "../facts/cuda-names";
import { gpuModelQuestion } from "../facts/hosts";
import { byPlace, npuLabelOf, reasonToLeave, rewriteFix } from "../fixes/cuda/rewrite";
import type { CudaUse } from "../fixes/cuda/use";
import { cudaFaults, isAvailabilityProbe, isDeviceComparison, isStoredProbe } from "../fixes/cuda/uses";
import { transferImportFix } from "../fixes/transfer-import";
import { type Localized, say, sentences } from "../text/localized";
import type { Problem, Rule } from "./rule";

function outcomeOf(use: CudaUse): Localized {
  const { kind, label, reference } = use;
  if (kind === "test") return say(`${label} never matches an NPU tensor.`, `${label} 对 NPU 张量永远不成立。`);
  if (kind === "backend")
    return say(`An NPU host has no NCCL, so ${label} fails there.`, `NPU 主机上没有 NCCL，${label} 会报错。`);
  if (reference?.path.endsWith("GradScaler"))
    return say(
      `With ${label}, loss scaling is silently off on an NPU.`,
      `使用 ${label} 时，损失缩放在 NPU 上会被静默关闭。`,
    );
  if (/autocast|custom_[fb]wd/.test(reference?.path ?? "")) {
    return say(
      `With ${label}, mixed precision is silently off on an NPU.`,
      `使用 ${label} 时，混合精度在 NPU 上会被静默关闭。`,
    );
  }
  if (isAvailabilityProbe(use)) {
    return say(`${label} finds nothing on an NPU host.`, `${label} 在 NPU 主机上检测不到任何设备。`);
  }
  if (kind === "api" && isSilentWithoutCuda(label)) {
    return say(`${label} silently ignores the NPU.`, `${label} 会静默地忽略 NPU。`);
  }
  return say(`${label} raises on an NPU host, which has no CUDA.`, `NPU 主机上没有 CUDA，${label} 会报错。`);
}

function adviceFor(use: CudaUse, isCurable: boolean): Localized {
  const npuLabel = npuLabelOf(use);
  if (npuLabel && isCurable)
    return say(`Use ${npuLabel}, or import transfer_to_npu.`, `请改用 ${npuLabel}，或导入 transfer_to_npu。`);
  if (npuLabel)
    return say(
      `Use ${npuLabel}; transfer_to_npu does not cover this.`,
      `请改用 ${npuLabel}；transfer_to_npu 不处理这种写法。`,
    );
  const analogue = analogueOf(use.label);
  return analogue
    ? say(
        `The nearest thing is ${analogue}, but it is not a direct replacement.`,
        `最接近的是 ${analogue}，但不能直接替换。`,
      )
    : say("The NPU has no equivalent: remove it or skip this part.", "NPU 没有对应的接口：请删除它或跳过这部分。");
}

export const cudaWithoutTransfer: Rule = {
  name: "cuda-without-transfer",
  severity: "warning",
  summary: say("A test uses CUDA and transfer_to_npu is not in force.", "测试使用了 CUDA，但 transfer_to_npu 未生效。"),
  isAboutCuda: true,
  check(file): Problem[] {
    const { transfer } = file.flow.process;
    // A flag that is worked out before a later import is transfer-import-order's.
    const isEarlyFlag = (use: CudaUse): boolean => transfer?.kind === "import" && isStoredProbe(use);
    const isFault = (use: CudaUse): boolean =>
      !use.context.transfer && !isEarlyFlag(use) && !isDeviceComparison(file, use);
    return byPlace(cudaFaults(file).filter(isFault)).map((runs) => {
      const [use] = runs;
      const isCurable = runs.every((run) => run.isRedirected) && !use.label.endsWith("get_device_capability");
      return {
        start: use.start,
        end: use.end,
        message: sentences(outcomeOf(use), adviceFor(use, isCurable), reasonToLeave(file, runs)),
        related: runs.flatMap((run) => run.related ?? []),
        contexts: runs.map(({ context }) => context),
        isHarmless: /\.manual_seed(_all)?$/.test(use.label) && isSpareSeed(file.module, use),
        keepsForCuda: gpuModelQuestion.test(use.label) || runs.every(({ isGuess }) => isGuess),
        fixes: [...rewriteFix(file, runs), ...(isCurable ? [transferImportFix(file)] : [])],
      };
    });
  },
};
