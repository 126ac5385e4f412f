import { contentsOf, optionsOf, type Text } from "../../analysis/domain/values";
import type { AnalyzedFile } from "../../analysis/file";
import {
  allArguments,
  type CallEvent,
  type ExecutionContext,
  type Reach,
  type ReferenceMention,
} from "../../analysis/flow";
import { mayTakeDevice } from "../../analysis/queries/device-positions";
import { cudaDispatchKey, flightRecorderDump, registersKernel } from "../../facts/cuda-names";
import type { Node } from "../../syntax/ast";
import type { Change } from "../../syntax/changes";
import { textOf } from "../../syntax/edits";
import { contains } from "../../text/edits";
import { rewriteDeviceString } from "./in-calls";
import { respell, retarget, rewriteLiteral } from "./spelling";
import type { CudaUse } from "./use";

// A follower is no fault by itself, but its test breaks if the tensors move to the NPU without it.

/** Tells whether a follower changes: its test is for CUDA, and the NPU has no turn of its own there. */
export function followsTest(uses: readonly CudaUse[]): (context: ExecutionContext, isExpected?: boolean) => boolean {
  const rootsOf = (...reaches: Reach[]): Set<unknown> =>
    new Set(uses.flatMap(({ isFault, context }) => (isFault && reaches.includes(context.reach) ? [context.root] : [])));
  const [live, any] = [rootsOf("live"), rootsOf("live", "guarded", "dormant")];
  return ({ root, reach, transfer, hasNpuTwin, isOffNpu }, isExpected = false) => {
    if (transfer || hasNpuTwin || isOffNpu) return false;
    // What runs outside a guard works without CUDA. And expected text may be the output of a script that stays.
    return reach === "live" ? live.has(root) : any.has(root) || (reach === "guarded" && !isExpected);
  };
}

export function follower(
  { module }: AnalyzedFile,
  node: Node,
  context: ExecutionContext,
  rewrite: () => Change[] | undefined,
): CudaUse {
  const { start, end } = node;
  return {
    kind: "text",
    start,
    end,
    label: textOf(module, node),
    context,
    isFault: false,
    isRedirected: false,
    rewrite,
  };
}

function isRegistration({ path, method = "" }: CallEvent): boolean {
  return registersKernel.test(path ?? method) || /^(impl|fallback)$/.test(method);
}

/** The strings that a call takes as a device or a dispatch key, where nothing shows that it would raise for CUDA. */
function textsHandedTo(call: CallEvent): Text[] {
  const registers = isRegistration(call);
  if (call.wasFollowed || !(registers || mayTakeDevice(call))) return [];
  const values = registers
    ? allArguments(call).flatMap(({ value }) => contentsOf(value))
    : call.args.flatMap(({ value }) => optionsOf(value));
  // The `impl` method takes only keys, but for that of `torch._custom_ops`, which takes no NPU.
  const takesDevice = call.method !== "impl";
  return values
    .filter((value) => value.kind === "text")
    .filter(({ text }) => (registers && cudaDispatchKey.test(text)) || (takesDevice && /^cuda(:\d*)?$/.test(text)));
}

function handsOnCuda(call: CallEvent): boolean {
  return textsHandedTo(call).length > 0;
}

function isDispatchKeyOrDump({ node, value }: ReferenceMention): boolean {
  const [owner, name = ""] = value.path.split(".").slice(-2);
  const isKey = owner === "DispatchKey" && cudaDispatchKey.test(name);
  return value.node === node && value.path.startsWith("torch.") && (isKey || flightRecorderDump.test(value.path));
}

/** A test that names the NPU as well might register its kernel twice. */
function hasNpuKernel({ module }: AnalyzedFile, { root }: ExecutionContext): boolean {
  return /PrivateUse1|["'.]\w*NPU\b|["']npu["']/.test(textOf(module, root ?? module));
}

/** Devices that a test hands to unseen code, the kernels that it registers for CUDA, and NCCL's flight recorder. */
export function usesHandedOn(file: AnalyzedFile, known: readonly CudaUse[]): CudaUse[] {
  const { module, flow } = file;
  if (!/["']cuda\b|CUDA\b|_nccl_trace/.test(module.text)) return [];
  const follows = followsTest(known);
  const starts = new Set(known.map(({ start }) => start));
  const strings = flow.where("calls", handsOnCuda).flatMap((call) =>
    textsHandedTo(call).flatMap((text) => {
      const { literal } = text;
      const { context } = call;
      // One that is written outside the test may serve others, which stay as they are.
      if (!literal || starts.has(literal.start) || !context.root || !contains(context.root, literal)) return [];
      if (isRegistration(call) && hasNpuKernel(file, context)) return [];
      const rewrite = (): Change[] =>
        cudaDispatchKey.test(text.text)
          ? rewriteLiteral(literal, { cuda: "PrivateUse1" }, /CUDA/g)
          : rewriteDeviceString(file, literal);
      return [follower(file, literal, context, rewrite)];
    }),
  );
  const names = flow.where("references", isDispatchKeyOrDump).flatMap(({ node, value, context }) => {
    if (!contains(module, node)) return [];
    if (flightRecorderDump.test(value.path)) {
      const text = value.path.replace("torch", "torch_npu").replace("nccl", "hccl");
      return [
        follower(file, node, context, () => respell(module, node, value, { text, needs: [{ module: "torch_npu" }] })),
      ];
    }
    const rewrite = (): Change[] | undefined => retarget(module, value, value.path.replace(/CUDA$/, "PrivateUse1"));
    return hasNpuKernel(file, context) ? [] : [follower(file, node, context, rewrite)];
  });
  return [...strings, ...names].filter(({ context }) => follows(context));
}
