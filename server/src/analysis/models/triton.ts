import { newInstance, pathOf, type Value } from "../domain/values";
import type { Invocation } from "../flow";
import type { Interpreter } from "../interpreter/interpreter";
import type { CallModel } from "../interpreter/models";

const jit = /^triton\.(runtime\.(jit\.)?)?jit$/;

/** What `kernel[grid]` is. Calling it launches the kernel. */
export const tritonLauncher = "triton.runtime.Launcher";

export function isTritonJit(decorator: Value): boolean {
  return jit.test(pathOf(decorator) ?? "");
}

/** Its body is compiled for the device, and never runs as Python. */
export function isKernel(value: Value): boolean {
  return value.kind === "function" && value.decoration.marks.some((mark) => mark.isKernel);
}

export function launcherOf(kernel: Value): Value | undefined {
  return isKernel(kernel) ? newInstance(tritonLauncher) : undefined;
}

/** `@triton.jit(...)` is the same decorator as `@triton.jit`. */
export const triton: CallModel = {
  callees: jit,
  result: (_: Interpreter, { callee, args }: Invocation): Value | undefined => (args.length === 0 ? callee : undefined),
};
