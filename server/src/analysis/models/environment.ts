import { installedOnHost } from "../../facts/test-framework";
import { transferVariable } from "../../facts/transfer";
import type { Node } from "../../syntax/ast";
import { flag } from "../domain/flags";
import { pathOf, reference, type Value, wholeText } from "../domain/values";
import type { Invocation } from "../flow";
import { takeSteps } from "../interpreter/imports";
import type { Interpreter } from "../interpreter/interpreter";
import type { CallModel } from "../interpreter/models";
import { transferRequest } from "../process/steps";
import { contextIfRun } from "./cuda/guards";

/** Calls that import a module, or set a variable that an import will read. */
export const environment: CallModel = {
  callees: /^(importlib|os\.environ\.|pytest\.importorskip$|builtins\.__import__$)/,
  result(interpreter: Interpreter, { node, args }: Invocation, path: string): Value | undefined {
    takeSteps(interpreter, node);
    const name = /\.(import_module|importorskip)$/.test(path) ? wholeText(args[0]?.value) : undefined;
    if (name === undefined || name.startsWith(".")) return undefined;
    if (path.endsWith("skip") && !installedOnHost.test(name))
      interpreter.context = contextIfRun(interpreter.context, flag(undefined));
    const importer = interpreter.neighbours?.imported(name).length ? interpreter.neighbours.file : undefined;
    return reference(name, undefined, undefined, {
      alias: undefined,
      predatesTransfer: false,
      wasOpen: undefined,
      importer,
    });
  },
};

/** `owner[key] = value`, which may set the variable that asks for transfer_to_npu. */
export function noteVariableSet(interpreter: Interpreter, target: Node, owner: Value, key: Value, value: Value): void {
  if (pathOf(owner) === "os.environ" && wholeText(key) === transferVariable)
    takeSteps(interpreter, target, [transferRequest(wholeText(value), target)]);
}
