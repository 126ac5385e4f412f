import { type Callable, unknown } from "../../domain/values";
import type { Invocation } from "../../flow";
import { importedBases, memberOf } from "../../interpreter/attributes";
import type { Interpreter } from "../../interpreter/interpreter";

/** `Function.apply(...)` runs `forward`, with a context first unless the class has `setup_context`. */
export function forwardOf(interpreter: Interpreter, { method, receiver }: Invocation): Callable | undefined {
  const type = method === "apply" ? receiver?.value : undefined;
  if (
    type?.kind !== "class" ||
    !importedBases(type).some((base) => /^torch\.autograd\.(function\.)?Function$/.test(base))
  )
    return undefined;
  const forward = memberOf(interpreter, type, "forward");
  if (forward?.kind !== "function") return undefined;
  return memberOf(interpreter, type, "setup_context") ? forward : { ...forward, receiver: unknown };
}
