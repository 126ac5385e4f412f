import { packedFields } from "../../../facts/operations";
import type { Attribute } from "../../../syntax/ast";
import { deviceOf, typeOfDevice } from "../../domain/devices";
import { aboutNpu, askingFor, flag, gpuModel } from "../../domain/flags";
import { elementOf, join } from "../../domain/join";
import { none, optionsOf, reference, type Tensor, tensor, tensorOf, unknown, type Value } from "../../domain/values";
import { bind } from "../../interpreter/assignment";
import type { Interpreter } from "../../interpreter/interpreter";
import { testIsCuda } from "../cuda/comparisons";
import { forgetPlacement, forgetWeights, placementOf } from "./modules";
import { arrayAttribute } from "./numpy";
import { packedField } from "./packed";
import { shapeOf } from "./ranks";

/** An attribute that the project's code has not set. */
export function attributeValue(interpreter: Interpreter, owner: Value, node: Attribute): Value {
  const { name } = node;
  const source = tensorOf(owner);
  if (source) return tensorAttribute(interpreter, source, node);
  switch (owner.kind) {
    case "flag":
      // Any GPU may have enough memory.
      return owner.asksForModel && name !== "total_memory" ? gpuModel : unknown;
    case "device":
      return name === "type" ? typeOfDevice(owner.name) : unknown;
    case "array":
      return arrayAttribute(owner, name);
    case "sequence":
      // What `sort` and `topk` return is a named tuple.
      return name === "values" || name === "indices" ? (tensorOf(elementOf(owner)) ?? unknown) : unknown;
    case "instance":
      if (typeof owner.of !== "string") return unknown;
      if (owner.isModule && /^(weight|bias)$/.test(name))
        return join([tensor(placementOf(interpreter, owner), 1), none]);
      if (owner.of.startsWith("unittest.mock")) return owner;
      return /^(argparse|types|collections)\./.test(owner.of) ? unknown : attributeOfAnything(interpreter, node);
    case "union":
    case "unknown":
      return attributeOfAnything(interpreter, node);
    default:
      return unknown;
  }
}

/** These names tell what their owner is. */
function attributeOfAnything(interpreter: Interpreter, node: Attribute): Value {
  const { name } = node;
  if (name === "is_cuda") return testIsCuda(interpreter, node, undefined);
  if (name === "is_npu") return askingFor("npu");
  if (name === "batch_sizes") return tensor(undefined, 1);
  return name === "device" ? deviceOf(undefined) : unknown;
}

function tensorAttribute(interpreter: Interpreter, source: Tensor, node: Attribute): Value {
  const { name } = node;
  const place = source.at?.place;
  if (name === "is_cuda") return testIsCuda(interpreter, node, source);
  if (name === "is_npu" && !place) return askingFor("npu");
  if (name === "is_npu" || name === "is_cpu") {
    const answer = flag(place && place !== "cuda" ? name === `is_${place}` : undefined);
    return name === "is_npu" ? aboutNpu(answer) : answer;
  }
  const field = (packedFields as readonly string[]).indexOf(name);
  if (field >= 0 && (source.type === "packed" || field > 0)) return packedField(source, field, node);
  switch (name) {
    case "device":
      return deviceOf(source.at);
    case "grad":
      return join([tensor(source.at, source.rank), none]);
    case "data":
    case "T":
    case "mT":
    case "real":
    case "imag":
      return tensor(source.at, source.rank);
    case "values":
    case "indices":
      return source.type === "any" ? tensor(source.at) : unknown;
    case "dtype":
      return reference("torch.dtype");
    case "shape":
      return shapeOf(source.rank);
    default:
      return unknown;
  }
}

export function attributeSet(interpreter: Interpreter, owner: Value, target: Attribute): void {
  if (target.name === "data") {
    // `p.data = p.data.npu()` moves a tensor in place, and with it any module that owns it.
    if (target.object.kind === "name" && owner.kind === "tensor") bind(interpreter, target.object, tensor(undefined));
    forgetWeights(interpreter);
  }
  for (const option of optionsOf(owner))
    if (option.kind === "instance" && typeof option.of === "string") forgetPlacement(interpreter, option);
}
