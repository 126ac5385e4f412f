import { LRUCache } from "lru-cache";
import { installedOnHost } from "../../facts/test-framework";
import { gpuModel, isGpuModel } from "../domain/flags";
import { optionsOf, pathOf, type Value } from "../domain/values";
import { allArguments, type Invocation } from "../flow";
import { dottedPath } from "../interpreter/dotted-paths";
import type { Interpreter } from "../interpreter/interpreter";
import { startMocks } from "../interpreter/mocks";
import type { CallModel, Models } from "../interpreter/models";
import { capture, isCaptureManager } from "./capture";
import { branch } from "./cuda/branches";
import { compare, noteKeyLookup, prefixTests } from "./cuda/comparisons";
import { noteCondition } from "./cuda/guards";
import { exportsName, hostAnswers, originOf, referenceValue } from "./cuda/host-answers";
import { contextsPerItem } from "./cuda/per-item";
import { noteCall, noteNamed } from "./cuda/sightings";
import { environment, noteVariableSet } from "./environment";
import { fork } from "./fork";
import { applyModuleMarks, decorate, noteUnseenGuard } from "./testing/decorators";
import { mock, modulesReplacedBy } from "./testing/mock";
import { npuKit } from "./testing/npu-kit";
import { pytest } from "./testing/pytest";
import { torchKit } from "./testing/torch-kit";
import { assertions, endings, skips } from "./testing/unittest";
import { attributeSet, attributeValue } from "./torch/attributes";
import { forwardOf } from "./torch/autograd";
import { introspection } from "./torch/builtins";
import { calleePath } from "./torch/callees";
import { creation } from "./torch/creation";
import { devices, methods, operators } from "./torch/library";
import { callLayer, forgetPlacement, instantiate, layers, placementOf } from "./torch/modules";
import { numpy } from "./torch/numpy";
import { packedField, packing } from "./torch/packed";
import { forgetDefaultDevice, withDefaultDevice } from "./torch/placing";
import { indexed, operationValue } from "./torch/tensors";
import { launcherOf, triton } from "./triton";

/** The models of test frameworks, whose calls are also made through `functools.partial`. */
const testModels: readonly CallModel[] = [assertions, endings, mock, skips, pytest, torchKit];

/** Of those that match a call's path, the first that gives a result counts. */
const callModels: readonly CallModel[] = [
  environment,
  ...testModels,
  capture,
  fork,
  prefixTests,
  methods,
  npuKit,
  devices,
  hostAnswers,
  creation,
  packing,
  layers,
  operators,
  triton,
  numpy,
  introspection,
];

const modelsByPath = new LRUCache<string, readonly CallModel[]>({
  max: 10_000,
  memoMethod: (path: string): CallModel[] => callModels.filter(({ callees }) => callees.test(path)),
});

function callResult(interpreter: Interpreter, given: Invocation): Value | undefined {
  const { callee } = given;
  if (callee.kind === "skip") return callee;
  if (callee.kind === "instance" && callee.isModule) return callLayer(interpreter, callee, given, allArguments(given));
  let call = given;
  if (callee.kind === "partial") {
    const args = [...callee.args.map((value) => ({ node: given.node, value, isUnpacked: true })), ...given.args];
    call = { ...given, callee: callee.callee, path: pathOf(callee.callee), args };
  }
  if (isGpuModel(call.receiver?.value)) return gpuModel;
  const path = call.path ?? (call.method && dottedPath("", call.method));
  if (!path) return undefined;
  for (const model of modelsByPath.get(path) ?? modelsByPath.memo(path)) {
    const result = call === given || testModels.includes(model) ? model.result(interpreter, call, path) : undefined;
    if (result) return result;
  }
  return undefined;
}

const knownLibrary =
  /^(builtins|torch|torch_npu|numpy|unittest|pytest|parameterized|hypothesis|itertools|functools|operator|math|copy|collections|json|os|re|logging|warnings|random|typing|contextlib)\./;
/** The calls of those libraries that put other values into what they are given. */
const fillsArgument = /^torch\.distributed\.(\w*object\w*|checkpoint\..*load.*)$|^random\.shuffle$|^builtins\.delattr$/;

function keepsArguments({ path = "", method = "", receiver }: Invocation): boolean {
  if (knownLibrary.test(path)) return !fillsArgument.test(path);
  return /^(assert|subTest$|fail$|addCleanup$)/.test(method) || receiver?.value.kind === "text";
}

/** What is installed on an NPU host with no CUDA. */
export const models: Models = {
  originOf,
  isInstalled: (module): boolean => installedOnHost.test(module),
  isModelled: (path): boolean => triton.callees.test(path),
  exports: exportsName,
  referenceValue,

  calleePath,
  callResult,
  standInFor: forwardOf,
  keepsArguments,
  // Test frameworks, and bases with no state of their own.
  keepsAttributes: (base): boolean => /^(builtins|abc|typing|unittest|expecttest|torch|torch_npu)\./.test(base),
  instantiate,
  release: forgetPlacement,
  forgetDefaultDevice,

  attributeValue,
  attributeSet,
  itemValue(interpreter, node, owner, keys): Value | undefined {
    for (const option of optionsOf(owner.value))
      if (option.kind === "mapping" && keys[0]) noteKeyLookup(interpreter, option, keys[0]);
    return isGpuModel(owner.value)
      ? gpuModel
      : (launcherOf(owner.value) ?? indexed(interpreter, node, "[]", owner, keys));
  },
  itemSet(interpreter, target, owner, keys, value): void {
    if (keys[0]) noteVariableSet(interpreter, target, owner.value, keys[0].value, value);
    if (keys[0] && pathOf(owner.value) === "sys.modules") startMocks(interpreter, modulesReplacedBy([keys[0].value]));
    indexed(interpreter, target, "[]=", owner, keys);
  },
  unpackedItem: (value, index, target): Value | undefined =>
    value.kind === "tensor" && value.type === "packed"
      ? packedField(value, index, target)
      : value === gpuModel
        ? value
        : undefined,
  operationValue: (interpreter, node, operator, left, right): Value | undefined =>
    left.value === gpuModel || right.value === gpuModel
      ? gpuModel
      : operationValue(interpreter, node, operator, left, right),
  comparisonValue: compare,
  placementOf,

  branch,
  noteCondition,
  noteNamed,
  noteCall(interpreter, call): void {
    noteCall(interpreter, call);
    noteUnseenGuard(interpreter, call);
  },
  contextsPerItem,

  decorate,
  nameSet(interpreter, name, source, value): void {
    if (name === "pytestmark") applyModuleMarks(interpreter, source, value);
  },
  enter(interpreter, manager, node, body): boolean {
    if (manager.kind === "device") withDefaultDevice(interpreter, manager, node, body);
    else if (isCaptureManager(manager)) interpreter.withContext({ capture: node }, body);
    else return false;
    return true;
  },
};
