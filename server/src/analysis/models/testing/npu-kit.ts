import { lastPart } from "../../../text/dotted";
import { placementFor } from "../../domain/devices";
import { join } from "../../domain/join";
import { isNone, observedText, optionsOf, type Setting, tensor, tuple, unknown, type Value } from "../../domain/values";
import { argumentAt, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { placedBy } from "../torch/placing";
import { rankOfSize } from "../torch/ranks";

// torch_npu/testing/{common_utils,common_distributed,decorator}.py.

/** A decorator that may skip for want of some hardware, and otherwise calls the function as it is. */
const passesThrough: Setting = { kind: "setting" };

/** One tensor on the CPU, and its copy on a device: the NPU unless another is given. */
function twins(call: Invocation, shape: Value | undefined, devicePosition: number): Value {
  const device = argumentAt(call, devicePosition, "device")?.value;
  const usual = call.isWhole ? placedBy(call, "npu") : undefined;
  const at = device && !isNone(device) ? placementFor(device, call.node, call.context.transfer) : usual;
  return tuple(tensor(placedBy(call, "cpu"), rankOfSize(shape)), tensor(at, rankOfSize(shape)));
}

/** The last of `[dtype, format, shape]`. */
function shapeIn(item: Value): Value {
  return join(optionsOf(item).map((each) => (each.kind === "sequence" && each.isWhole && each.items[2]) || unknown));
}

/** What torch_npu's own test kit gives. */
function kitResult(_: Interpreter, call: Invocation, path: string): Value | undefined {
  switch (lastPart(path)) {
    case "create_common_tensor":
      return twins(call, shapeIn(argumentAt(call, 0, "item")?.value ?? unknown), 3);
    case "create_dtype_tensor":
      return twins(call, argumentAt(call, 0, "shape")?.value, 6);
    case "get_npu_device":
    case "set_npu_device":
      return observedText("npu:", false);
    case "SupportedDevices":
    case "SkipIfNotGteCANNVersion":
    case "skipIfUnsupportMultiNPU":
      return passesThrough;
    case "Dtypes":
    case "Formats":
      // `instantiate_tests` gives such a test the NPU.
      return { kind: "setting", cases: [new Map([["device", observedText("npu", true)]])] };
    default:
      return undefined;
  }
}

export const npuKit: CallModel = { callees: /^torch_npu\.testing\./, result: kitResult };
