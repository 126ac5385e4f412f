import { contentsOf, optionsOf, pathOf, type Value } from "../../analysis/domain/values";
import type { AnalyzedFile } from "../../analysis/file";
import { allArguments, type CallEvent, type ReferenceMention } from "../../analysis/flow";
import { mentionsNpu } from "../../analysis/models/cuda/cards";
import { isKitHelper } from "../../analysis/queries/device-positions";
import { applies, idioms } from "../../facts/idioms";
import { isTest } from "../../semantic/tests";
import type { Node, StringLiteral } from "../../syntax/ast";
import type { Change } from "../../syntax/changes";
import { nameSpan } from "../../syntax/edits";
import { descendants, lastName, literalText } from "../../syntax/walk";
import { contains, replace } from "../../text/edits";
import { dependentEdit, followsTest } from "./dependent-edits";
import { rewriteDeviceString } from "./in-calls";
import { respell, rewriteLiteral } from "./spelling";
import type { CudaUse } from "./use";

/** The CUDA devices among some values. One that is written outside the test may serve others, which stay as they are. */
function devicesIn(values: readonly Value[], { context: { root } }: CallEvent): StringLiteral[] {
  return values.flatMap((value) =>
    value.kind === "text" && /^cuda(:\d*)?$/.test(value.text) && value.literal && root && contains(root, value.literal)
      ? [value.literal]
      : [],
  );
}

function deviceEdits(file: AnalyzedFile, call: CallEvent, values: readonly Value[]): CudaUse[] {
  return devicesIn(values, call).map((each) =>
    dependentEdit(file, each, call.context, () => rewriteDeviceString(file, each)),
  );
}

function isRegistration({ path = "", method, wasFollowed }: CallEvent): boolean {
  return !wasFollowed && idioms.registration.pattern.test(method ?? path);
}

function givenTo(call: CallEvent): Value[] {
  return allArguments(call).flatMap(({ value }) => contentsOf(value));
}

/** Whether a registration names a backend, in a string or as a member of `DispatchKey`. */
function isFor(backend: RegExp, call: CallEvent): boolean {
  return givenTo(call).some((value) =>
    backend.test(value.kind === "text" ? value.text : (pathOf(value)?.split(".").at(-1) ?? "")),
  );
}

function keyEdits(file: AnalyzedFile, call: CallEvent): CudaUse[] {
  const { context } = call;
  const rewriterOf = (node: Node): (() => Change[]) | undefined => {
    if (node.kind === "string" && applies(idioms.dispatchKey, literalText(node), file.branch))
      return () => rewriteLiteral(node, { cuda: "PrivateUse1" }, /CUDA/g);
    if (
      node.kind === "attribute" &&
      lastName(node.object) === "DispatchKey" &&
      applies(idioms.dispatchKey, node.name, file.branch)
    )
      return () => [replace(nameSpan(node), node.name.replace("CUDA", "PrivateUse1"))];
    return undefined;
  };
  const { root } = context;
  const isOwn = (value: Value): boolean => {
    const source = value.kind === "text" ? value.literal : value.kind === "reference" ? value.node : undefined;
    return source !== undefined && root !== undefined && contains(root, source) && rewriterOf(source) !== undefined;
  };
  // The test may look its kernel up or delete it again, so all its keys change together.
  return (root && givenTo(call).some(isOwn) ? descendants(root) : []).flatMap((node) => {
    const rewrite = rewriterOf(node);
    return rewrite ? [dependentEdit(file, node, context, rewrite)] : [];
  });
}

function kernelEdits(file: AnalyzedFile): CudaUse[] {
  const registrations = file.flow.where("calls", isRegistration);
  const npuRoots = registrations
    .filter((call) => isFor(/^npu$|(PrivateUse1|NPU)$/, call))
    .map(({ context }) => context.root);
  // An operator takes one kernel for a key, and the file may have given the NPU its own for all tests.
  if (npuRoots.some((root) => !root || !isTest(root))) return [];
  return registrations
    .filter(({ context }) => !npuRoots.includes(context.root))
    .flatMap((call) => [
      ...keyEdits(file, call),
      // The `impl` method takes only keys, but for that of `torch._custom_ops`, which takes no NPU.
      ...(call.method === "impl" ? [] : deviceEdits(file, call, givenTo(call))),
    ]);
}

function isDump({ node, value }: ReferenceMention): boolean {
  return value.node === node && idioms.recorderDump.pattern.test(value.path);
}

function dumpEdits(file: AnalyzedFile): CudaUse[] {
  return file.flow.where("references", isDump).map(({ node, value, context }) => {
    const text = value.path.replace("torch", "torch_npu").replace("nccl", "hccl");
    return dependentEdit(file, node, context, () =>
      respell(file.module, node, value, { text, needs: [{ module: "torch_npu" }] }),
    );
  });
}

/**
 * Devices that a test hands to PyTorch's test kit, the kernels that it registers for CUDA, and NCCL's flight recorder.
 * None is sure to fail as it is written, so no fix that takes them along is safe.
 */
export function usesHandedOn(file: AnalyzedFile, known: readonly CudaUse[]): CudaUse[] {
  const { module, flow } = file;
  if (known.length === 0 && flow.guards.length === 0) return [];
  const follows = followsTest(known);
  const starts = new Set(known.map(({ start }) => start));
  const devices = flow.where("calls", isKitHelper).flatMap((call) =>
    deviceEdits(
      file,
      call,
      call.args.flatMap(({ value }) => optionsOf(value)),
    ),
  );
  // A test that names the NPU as well means the two to differ.
  return [...devices, ...kernelEdits(file), ...dumpEdits(file)]
    .filter(
      (use) =>
        contains(module, use) &&
        !starts.has(use.start) &&
        follows(use.context) &&
        !mentionsNpu(use.context.root?.body ?? []),
    )
    .map((use) => ({ ...use, isGuess: true }));
}
