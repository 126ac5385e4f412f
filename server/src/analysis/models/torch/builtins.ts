import { missingNpuName } from "../../../facts/cuda-names";
import { packedSequence } from "../../../facts/operations";
import { aboutNpu, flag } from "../../domain/flags";
import {
  contentsOf,
  isNone,
  optionsOf,
  pathOf,
  reference,
  tensorOf,
  unknown,
  type Value,
  wholeText,
} from "../../domain/values";
import type { Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";

/** What the builtins that look into a value say of torch's. */
function introspectionResult(_: Interpreter, { args }: Invocation, path: string): Value | undefined {
  const [first, second] = [args[0]?.value ?? unknown, args[1]?.value];
  switch (path) {
    case "builtins.type":
      return tensorOf(first)?.type === "packed" ? reference(packedSequence) : unknown;
    case "builtins.isinstance":
      return isInstance(first, second ?? unknown);
    case "builtins.hasattr":
      return hasAttribute(pathOf(first), wholeText(second));
    case "builtins.getattr":
      return pathOf(first) === "torch" && wholeText(second) === "npu" ? reference("torch.npu") : undefined;
    default:
      return undefined;
  }
}

export function isInstance(value: Value, types: Value): Value {
  const paths = contentsOf(types).map((type) => pathOf(type) ?? "");
  const isTensor = tensorOf(value)?.type === "tensor" && !optionsOf(value).some(isNone);
  if (isTensor && paths.includes("torch.Tensor")) return flag(true);
  return isTensor && paths.every((path) => /^(builtins|numpy)\./.test(path)) ? flag(false) : unknown;
}

function hasAttribute(owner: string | undefined, name: string | undefined): Value {
  if (!owner || !name) return unknown;
  if (name === "npu" && /^torch(_npu)?$/.test(owner)) return aboutNpu(flag(true));
  return missingNpuName(`${owner}.${name}`) ? flag(false) : unknown;
}

export const introspection: CallModel = {
  callees: /^builtins\.(type|isinstance|hasattr|getattr)$/,
  result: introspectionResult,
};
