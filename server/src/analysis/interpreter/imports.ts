import { cudaSwitches } from "../../facts/test-framework";
import { isReboundByTransfer } from "../../facts/transfer";
import type { Import, Node } from "../../syntax/ast";
import { nameBound, pathImported } from "../../syntax/imports";
import { reference } from "../domain/values";
import { contextWith } from "../flow";
import { stepsAt } from "../process";
import type { Interpreter } from "./interpreter";

/** Lets an import, or a change to `os.environ`, act on the process. */
export function takeSteps(machine: Interpreter, node: Node): void {
  if (machine.context.reach !== "live") return;
  for (const step of stepsAt(node)) machine.process.take(step, machine.neighbours);
  if (machine.process.transfer && !machine.context.transfer)
    machine.context = contextWith(machine.context, { transfer: true });
}

export function runImport(machine: Interpreter, statement: Import): undefined {
  takeSteps(machine, statement);
  for (const alias of statement.aliases) {
    if (alias.name === "*") {
      if (statement.from) machine.starImports.push(statement.from);
      continue;
    }
    const name = nameBound(alias);
    const path = statement.from === undefined && !alias.as ? name : pathImported(statement, alias);
    const predatesTransfer =
      !machine.context.transfer && (isReboundByTransfer(path) || /^torch\.cuda\.|^torch\.jit\.script/.test(path));
    // A flag is copied now, whatever happens to its module later.
    const kind = cudaSwitches.get(path)?.kind;
    const wasOpen = kind && kind !== "decorator-call" ? machine.process.isOpen(path) : undefined;
    machine.write(machine.scope.own(name), reference(path, undefined, undefined, { alias, predatesTransfer, wasOpen }));
  }
}
