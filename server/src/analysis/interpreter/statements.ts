import type { Assignment, Command, Expression, Statement, With } from "../../syntax/ast";
import { lastName } from "../../syntax/walk";
import { placementFor } from "../device-names";
import { join, listOf } from "../domain/join";
import { contentsOf, none, tensor, unknown, type Value } from "../domain/values";
import { contextWith } from "../flow";
import { assign, forget } from "./assignment";
import { runIf, runMatch, runTry } from "./branches";
import { applyMark, defineClass, defineFunction } from "./definitions";
import { evaluate, operate } from "./expressions";
import { runImport } from "./imports";
import type { Interpreter } from "./interpreter";
import { runLoop } from "./loops";

export function runBlock(machine: Interpreter, block: readonly Statement[]): undefined {
  for (let index = 0; index < block.length; index++) {
    if (machine.exit) return runUnreached(machine, block.slice(index));
    machine.steps++;
    run(machine, block[index] as Statement);
  }
}

function runUnreached(machine: Interpreter, block: readonly Statement[]): undefined {
  machine.aside(() => {
    for (const statement of block) {
      machine.exit = undefined;
      run(machine, statement);
    }
  });
}

function run(machine: Interpreter, statement: Statement): undefined {
  switch (statement.kind) {
    case "expression":
      return void evaluate(machine, statement.value);
    case "assignment":
      return runAssignment(machine, statement);
    case "import":
      return runImport(machine, statement);
    case "if":
      return runIf(machine, statement);
    case "for":
    case "while":
      return runLoop(machine, statement);
    case "try":
      return runTry(machine, statement);
    case "match":
      return runMatch(machine, statement);
    case "with":
      return runWith(machine, statement, 0);
    case "function":
      return defineFunction(machine, statement);
    case "class":
      return defineClass(machine, statement);
    case "unfinished":
      for (const value of statement.values) evaluate(machine, value);
      // Whatever is being typed may be about to assign the name that it starts with.
      forget(machine, statement);
      return runBlock(machine, statement.body);
    default:
      return runCommand(machine, statement);
  }
}

function runAssignment(machine: Interpreter, statement: Assignment): undefined {
  const { targets, operator } = statement;
  let value = evaluate(machine, statement.value);
  if (operator && targets[0]) {
    const left = { node: targets[0], value: evaluate(machine, targets[0]), isUnpacked: false };
    value = operate(machine, statement, operator, left, { node: statement.value, value, isUnpacked: false });
  }
  for (const target of targets) assign(machine, target, value, statement.value);

  if (targets[0]?.kind === "name" && targets[0].id === "pytestmark") {
    for (const mark of contentsOf(value)) applyMark(machine, statement.value, mark);
  }
}

function runCommand(machine: Interpreter, { kind, values }: Command): undefined {
  switch (kind) {
    case "global":
    case "nonlocal":
      for (const name of values) if (name.kind === "name") shareVariable(machine, name.id, kind);
      return;
    case "break":
    case "continue":
      return machine.leave(kind);
    case "del":
      for (const target of values) assign(machine, target, unknown);
      return;
  }
  const results = values.map((value) => evaluate(machine, value));
  if (kind === "return") machine.leave("return", results.length > 1 ? listOf(results) : (results[0] ?? none));
  if (kind === "raise")
    machine.leave(/^(SkipTest|SystemExit)$/.test((values[0] && lastName(values[0])) ?? "") ? "skip" : "raise");
}

function shareVariable(machine: Interpreter, name: string, kind: "global" | "nonlocal"): void {
  let owner = kind === "global" ? machine.globals : machine.scope.parent;
  while (owner?.parent && !owner.variables.has(name)) owner = owner.parent;
  if (owner) machine.scope.variables.set(name, owner.own(name));
}

/** A manager that we cannot see into, but whose name says that it expects a failure. */
const soundsTolerant = /raises|expect\w*(error|exception|fail)|suppress|fake_?(tensor_?)?mode/i;

function runWith(machine: Interpreter, statement: With, index: number): undefined {
  const item = statement.items[index];
  if (!item) return runBlock(machine, statement.body);
  const manager = evaluate(machine, item.manager);
  if (item.target) assign(machine, item.target, manager.kind === "device" ? manager : unknown);
  const runRest = (): undefined => void runWith(machine, statement, index + 1);
  const { context } = machine;
  if (manager.kind === "device") return withDefaultDevice(machine, manager, item.manager, runRest);

  const setting = manager.kind === "setting" ? manager : undefined;
  if (setting?.mocks) return machine.under({ mocked: [...context.mocked, setting.mocks] }, runRest);
  const tolerated = setting?.tolerates ?? (soundsTolerant.test(lastName(item.manager) ?? "") ? "*" : undefined);
  if (!tolerated) return runRest();
  const path = machine.fork(contextWith(context, { tolerates: [...context.tolerates, tolerated] }), runRest);
  // The block stops at its failure, which may be anywhere in it.
  for (const [key, value] of path.changes) machine.store.set(key, join([machine.before(key) ?? value, value]));
}

function withDefaultDevice(machine: Interpreter, device: Value, manager: Expression, body: () => void): undefined {
  machine.events.deviceScopes.push({ node: manager, value: device, context: machine.context });
  const outer = machine.read(machine.defaultDevice);
  machine.store.set(machine.defaultDevice, tensor(placementFor(device, manager, machine.context.transfer)));
  body();
  machine.store.set(machine.defaultDevice, outer);
}
