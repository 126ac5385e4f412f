import { transferVariable } from "../../facts/transfer";
import type { Node } from "../../syntax/ast";
import { pathOf, type Value, wholeText } from "../domain/values";
import type { Invocation } from "../flow";
import { takeSteps } from "../interpreter/imports";
import type { Interpreter } from "../interpreter/interpreter";
import type { CallModel } from "../interpreter/models";
import { transferRequest } from "../process/steps";

/** Calls that import a module, or set a variable that an import will read. */
export const environment: CallModel = {
  callees: /^(importlib|os\.environ\.|pytest\.importorskip$|builtins\.__import__$)/,
  result: (interpreter: Interpreter, { node }: Invocation): undefined => void takeSteps(interpreter, node),
};

/** `owner[key] = value`, which may set the variable that asks for transfer_to_npu. */
export function noteVariableSet(interpreter: Interpreter, target: Node, owner: Value, key: Value, value: Value): void {
  if (pathOf(owner) === "os.environ" && wholeText(key) === transferVariable)
    takeSteps(interpreter, target, [transferRequest(wholeText(value), target)]);
}
