import { packedSequence, rnn } from "../../../facts/operations";
import type { Node } from "../../../syntax/ast";
import { elementOf } from "../../domain/join";
import { sequenceOf, type Tensor, tensor, tensorOf, tuple, unknown, type Value } from "../../domain/values";
import { argumentAt, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";

/** A PackedSequence's field, by position. */
export function packedField({ at }: Tensor, index: number | undefined, node: Node): Value {
  if (index === 0) return tensor(at, 1);
  if (index !== 1) return unknown;
  return tensor({ place: "cpu", by: node, asCuda: false }, 1);
}

/** The result of a function of `torch.nn.utils.rnn`. */
function packingResult(_: Interpreter, call: Invocation, path: string): Value | undefined {
  const { node } = call;
  if (call.receiver) return undefined;
  const first =
    (argumentAt(call, 0, "data") ?? argumentAt(call, 0, "input") ?? argumentAt(call, 0, "sequences"))?.value ?? unknown;
  const at = tensorOf(first)?.at;
  const itemsAt = tensorOf(elementOf(first))?.at;
  if (path === packedSequence) return tensor(at, 0, "packed");
  switch (path.slice(rnn.length + 1)) {
    case "PackedSequence._make":
      return tensor(undefined, 0, "packed");
    case "pack_padded_sequence":
      return tensor(at, 0, "packed");
    case "pack_sequence":
      return tensor(itemsAt, 0, "packed");
    case "pad_sequence":
      return tensor(itemsAt, 2);
    case "pad_packed_sequence":
      return tuple(tensor(at, 2), tensor({ place: "cpu", by: node, asCuda: false }, 1));
    case "unpad_sequence":
    case "unpack_sequence":
      return sequenceOf(tensor(at, 1));
    default:
      return undefined;
  }
}

export const packing: CallModel = { callees: /^torch\.nn\.utils\.rnn\./, result: packingResult };
