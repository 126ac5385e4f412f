import { pathOf, type Value } from "../domain/values";
import { allArguments, type Invocation } from "../flow";
import { captureResult } from "./capture";
import { startsWith } from "./cuda/comparisons";
import { forkResult } from "./fork";
import type { Host } from "./host";
import { testingResult } from "./testing/calls";
import { kitResult } from "./testing/npu-kit";
import { introspectionResult } from "./torch/builtins";
import { methodResult, torchResult } from "./torch/library";
import { callLayer } from "./torch/modules";
import { numpyResult } from "./torch/numpy";
import { takeSteps } from "./transfer/steps";

const changesProcess = /^(importlib|os\.environ\.|pytest\.importorskip$|builtins\.__import__$)/;

/** What a call into an installed library gives, if a model knows. */
export function libraryResult(host: Host, call: Invocation): Value | undefined {
  const { callee, path, receiver } = call;
  if (callee.kind === "partial") {
    const earlier = callee.args.map((value) => ({ node: call.node, value, isUnpacked: true }));
    return testingResult(host, {
      ...call,
      callee: callee.callee,
      path: pathOf(callee.callee),
      args: [...earlier, ...call.args],
    });
  }
  if (callee.kind === "skip") return callee;
  if (callee.kind === "instance" && callee.isModule) return callLayer(host, callee, call, allArguments(call));
  if (path && changesProcess.test(path)) takeSteps(host, call.node);
  const modelled = testingResult(host, call) ?? captureResult(host, call) ?? forkResult(call);
  if (modelled) return modelled;
  if (receiver)
    return call.method === "startswith" ? startsWith(host, call, receiver.value) : methodResult(host, call, receiver);
  if (path === undefined) return undefined;
  if (path.startsWith("torch")) return kitResult(call, path) ?? torchResult(host, call, path);
  return path.startsWith("numpy.") ? numpyResult(call, path) : introspectionResult(call, path);
}

const knownLibrary =
  /^(builtins|torch|torch_npu|numpy|unittest|pytest|parameterized|hypothesis|itertools|functools|operator|math|copy|collections|json|os|re|logging|warnings|random|typing|contextlib)\./;
/** The calls of those libraries that put other values into what they are given. */
const fillsArgument = /^torch\.distributed\.(\w*object\w*|checkpoint\..*load.*)$|^random\.shuffle$|^builtins\.delattr$/;

export function keepsArguments({ path = "", method = "", receiver }: Invocation): boolean {
  if (knownLibrary.test(path)) return !fillsArgument.test(path);
  return /^(assert|subTest$|fail$|addCleanup$)/.test(method) || receiver?.value.kind === "text";
}

/** Test frameworks, and bases with no state of their own. */
export function keepsAttributes(base: string): boolean {
  return /^(builtins|abc|typing|unittest|expecttest|torch|torch_npu)\./.test(base);
}
