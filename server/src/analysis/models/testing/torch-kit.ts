import { commonDeviceType } from "../../../facts/test-framework";
import { lastPart } from "../../../text/dotted";
import { flag, negated, probed } from "../../domain/flags";
import { contentsOf, type Flag, unknown, type Value, wholeText } from "../../domain/values";
import { argumentAt, type Invocation, type Probe } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { contextBehind, noteCondition } from "../cuda/guards";
import { casesOf } from "./pytest";
import { conditionOf, skipUnless } from "./unittest";

/** What PyTorch's own test kit, `torch.testing._internal`, gives. */
function torchKitResult(interpreter: Interpreter, call: Invocation, path: string): Value | undefined {
  switch (lastPart(path)) {
    case "skip_but_pass_in_sandcastle_if":
    case "skipPRIVATEUSE1If":
      return skipUnless(negated(conditionOf(interpreter, call)));
    case "skipCUDAIf":
    case "skipCPUIf":
      conditionOf(interpreter, call);
      return skipUnless(flag(true));
    case "onlyOn": {
      const runs = takesNpu(call, 0, "device_type") ?? flag(undefined);
      noteCondition(interpreter, call.node, runs);
      return skipUnless(runs);
    }
    case "subtest":
      return call.keywords.has("decorators") ? unknown : call.args[0]?.value;
    case "parametrize":
      return {
        kind: "setting",
        cases: casesOf(argumentAt(call, 0, "arg_str")?.value, argumentAt(call, 1, "arg_values")?.value),
      };
    case "instantiate_device_type_tests":
      return call.path?.startsWith(commonDeviceType) ? instantiate(interpreter, call) : undefined;
    default:
      return undefined;
  }
}

/** Whether a list of device types, such as `only_for`, has the NPU in it. */
function takesNpu(call: Invocation, position: number, keyword: string): Flag | undefined {
  const given = argumentAt(call, position, keyword);
  if (!given || (given.value.kind === "scalar" && given.value.value === null)) return undefined;
  const names = contentsOf(given.value);
  if (names.some((name) => /^(npu|privateuse1)$/.test(wholeText(name) ?? ""))) return flag(true);
  if (names.some((name) => wholeText(name) === undefined)) return flag(undefined);
  const literals = names.flatMap((name) =>
    name.kind === "text" && name.text === "cuda" && name.literal ? [name.literal] : [],
  );
  if (literals.length === 0) return flag(false);
  const probe: Probe = { node: given.node, about: "host", literals };
  return probed(false, true, [probe]);
}

function instantiate(interpreter: Interpreter, call: Invocation): Value {
  const type = call.args[0]?.value;
  if (type?.kind !== "class" || interpreter.context.root || interpreter.moduleScope.imported) return unknown;
  // torch_npu.testing adds the NPU to any `only_for`, but under a name that the first class made for it then changes.
  const isAdded =
    interpreter.process.patches.hasNpuTesting &&
    ![...interpreter.genericClasses.values()].some((context) => context.reach === "live");
  const isLeftOut = takesNpu(call, 2, "except_for")?.actual === true;
  const runs = isLeftOut ? flag(false) : isAdded ? flag(true) : (takesNpu(call, 3, "only_for") ?? flag(true));
  const node = argumentAt(call, 3, "only_for")?.node ?? call.node;
  const context =
    runs.actual === false
      ? contextBehind(interpreter, runs, node.parent?.kind === "keyword" ? node.parent : node, "not-instantiated")
      : interpreter.context;
  if (interpreter.genericClasses.get(type.node)?.reach !== "live")
    interpreter.genericClasses = new Map(interpreter.genericClasses).set(type.node, context);
  return unknown;
}

export const torchKit: CallModel = { callees: /^torch\.testing\./, result: torchKitResult };
