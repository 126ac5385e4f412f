import { withMocks } from "../flow";
import { canonical } from "./dotted-paths";
import { filesOf, globalIn } from "./imports";
import type { Interpreter } from "./interpreter";
import { summaryOf } from "./summaries";

/** Puts mocks in force for all that follows. */
export function startMocks(interpreter: Interpreter, targets: readonly string[]): void {
  interpreter.mocks.push(...targets);
  interpreter.context = withMocks(interpreter.context, targets);
}

/** The targets of the mocks that some code makes, whether or not they outlast it. */
export function mocksMadeBy(interpreter: Interpreter, run: () => unknown): string[] {
  const count = interpreter.mocks.length;
  run();
  return [...new Set(interpreter.mocks.slice(count))];
}

/** What is replaced when a dotted path is. `lib.norm.torch_npu.npu_rms_norm` leads through a module to torch_npu's own. */
export function targetsAt(interpreter: Interpreter, path: string): string[] {
  const home = filesOf(interpreter, { importer: interpreter.neighbours?.file, path }).at(-1);
  const [name = "", ...rest] = home?.rest ?? [];
  const scope = home && rest.length > 0 ? summaryOf(interpreter, home.file) : undefined;
  const owner = scope && globalIn(interpreter, scope, name, scope.module);
  const through =
    owner?.kind === "reference" ? [owner.path, ...rest].join(".") : /(?<=\.)torch(_npu)?\..*/.exec(path)?.[0];
  return [path, ...(through === undefined ? [] : [canonical(through)])].flatMap(withTwin);
}

/** `torch.npu` and `torch_npu.npu` are one module. */
function withTwin(path: string): string[] {
  const rest = /^torch(?:_npu)?\.npu(\..*)/.exec(path)?.[1];
  return rest === undefined ? [path] : [`torch.npu${rest}`, `torch_npu.npu${rest}`];
}
