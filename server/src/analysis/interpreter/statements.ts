import { calledName } from "../../semantic/names";
import type { Assignment, Command, Expression, Statement, With } from "../../syntax/ast";
import { lastName } from "../../syntax/walk";
import { nameOf } from "../domain/devices";
import { join, listOf } from "../domain/join";
import { none, optionsOf, unknown, type Value } from "../domain/values";
import { contextWith, withMocks } from "../flow";
import { assign, bind, change, forget } from "./assignment";
import { memberOf } from "./attributes";
import { runIf, runMatch, runTry } from "./branches";
import { callableOf, defineClass } from "./definitions";
import { evaluate, operate } from "./expressions";
import { canFollow, runBody } from "./functions";
import { runImport } from "./imports";
import type { Interpreter } from "./interpreter";
import { runLoop } from "./loops";
import { mocksMadeBy } from "./mocks";

export function runBlock(interpreter: Interpreter, block: readonly Statement[]): undefined {
  for (let index = 0; index < block.length; index++) {
    if (interpreter.exit) return runUnreached(interpreter, block.slice(index));
    interpreter.steps++;
    run(interpreter, block[index] as Statement);
  }
}

function runUnreached(interpreter: Interpreter, block: readonly Statement[]): undefined {
  if (!block[0] || !interpreter.isOwn(block[0])) return;
  interpreter.runUnreachable(() => {
    for (const statement of block) {
      interpreter.exit = undefined;
      run(interpreter, statement);
    }
  });
}

function run(interpreter: Interpreter, statement: Statement): undefined {
  switch (statement.kind) {
    case "expression":
      return void evaluate(interpreter, statement.value);
    case "assignment":
      return runAssignment(interpreter, statement);
    case "import":
      return runImport(interpreter, statement);
    case "if":
      return runIf(interpreter, statement);
    case "for":
    case "while":
      return runLoop(interpreter, statement);
    case "try":
      return runTry(interpreter, statement);
    case "match":
      return runMatch(interpreter, statement);
    case "with":
      return runWith(interpreter, statement, 0);
    case "function":
      return bind(interpreter, statement.name, callableOf(interpreter, statement));
    case "class":
      return defineClass(interpreter, statement);
    case "unfinished":
      for (const value of statement.values) evaluate(interpreter, value);
      forget(interpreter, statement);
      return runBlock(interpreter, statement.body);
    default:
      return runCommand(interpreter, statement);
  }
}

function runAssignment(interpreter: Interpreter, statement: Assignment): undefined {
  const { targets, operator } = statement;
  let value = evaluate(interpreter, statement.value);
  if (operator && targets[0]) {
    const left = { node: targets[0], value: evaluate(interpreter, targets[0]), isUnpacked: false };
    value = operate(interpreter, statement, operator, left, { node: statement.value, value, isUnpacked: false });
    // `+=` changes a list in place, under all its names.
    if (left.value.kind === "sequence" && !left.value.isFrozen && value.kind === "sequence") {
      change(interpreter, left.value, value);
      value = interpreter.current(left.value);
    }
  }
  for (const target of targets) assign(interpreter, target, value, statement.value);
  if (targets[0]?.kind === "name") interpreter.models.nameSet(interpreter, targets[0].id, statement.value, value);
}

function runCommand(interpreter: Interpreter, { kind, values }: Command): undefined {
  switch (kind) {
    case "global":
    case "nonlocal":
      for (const name of values) if (name.kind === "name") shareVariable(interpreter, name.id, kind);
      return;
    case "break":
    case "continue":
      return interpreter.leave(kind);
    case "del":
      for (const target of values) assign(interpreter, target, unknown);
      return;
  }
  const results = values.map((value) => evaluate(interpreter, value));
  if (kind === "return")
    interpreter.leave("return", results.length > 1 ? listOf(results, true, true) : (results[0] ?? none));
  if (kind === "raise") interpreter.leave(/^(SkipTest|SystemExit)$/.test(calledName(values[0])) ? "skip" : "raise");
}

function shareVariable(interpreter: Interpreter, name: string, kind: "global" | "nonlocal"): void {
  let owner = kind === "global" ? interpreter.moduleScope : interpreter.scope.parent;
  while (owner?.parent && !owner.variables.has(name)) owner = owner.parent;
  if (owner) interpreter.scope.variables.set(name, owner.own(name));
}

/** A manager that we cannot see into, but whose name says that it expects a failure. */
const soundsTolerant = /raises|expect\w*(error|exception|fail)|suppress|fake_?(tensor_?)?mode/i;

/**
 * Runs the methods that `with` calls on an object of one of the project's classes. A block may be left from anywhere
 * in it, so both run ahead of it, and what they change is not kept.
 */
function tryManager(interpreter: Interpreter, manager: Value, node: Expression): void {
  if (manager.kind !== "instance" || typeof manager.of === "string") return;
  const hooks = [memberOf(interpreter, manager.of, "__enter__"), memberOf(interpreter, manager.of, "__exit__")];
  interpreter.fork(interpreter.context, () => {
    for (const hook of hooks) {
      if (hook?.kind !== "function" || !hook.decoration.isPlain || !canFollow(interpreter, hook, node)) return;
      interpreter.usage.add(hook.node, "followed");
      runBody(interpreter, hook, node, (_, index) => (index === 0 ? manager : unknown));
      // The block may change what the object holds, but hardly which device it is for.
      for (const variable of interpreter.attributesOf(manager))
        if (!nameOf(interpreter.read(variable))) interpreter.store.set(variable, unknown);
    }
    return undefined;
  });
}

function runWith(interpreter: Interpreter, statement: With, index: number): undefined {
  const item = statement.items[index];
  if (!item) return runBlock(interpreter, statement.body);
  const manager = evaluate(interpreter, item.manager);
  if (item.target) assign(interpreter, item.target, manager.kind === "device" ? manager : unknown);
  const settings = optionsOf(manager).filter((option) => option.kind === "setting");
  const mocks = [
    ...mocksMadeBy(interpreter, () => tryManager(interpreter, manager, item.manager)),
    ...settings.flatMap((setting) => setting.mocks ?? []),
  ];
  const { context } = interpreter;
  const runNext = (): undefined => void runWith(interpreter, statement, index + 1);
  const runRest = (): undefined =>
    mocks.length > 0 ? interpreter.withContext({ mocked: withMocks(context, mocks).mocked }, runNext) : runNext();
  if (interpreter.models.enter(interpreter, manager, item.manager, runRest)) return;

  const tolerated =
    settings.find(({ tolerates }) => tolerates)?.tolerates ??
    (soundsTolerant.test(lastName(item.manager) ?? "") ? "*" : undefined);
  if (!tolerated) return runRest();
  const { changes } = interpreter.fork(contextWith(context, { tolerates: [...context.tolerates, tolerated] }), runRest);
  // The block stops at its failure, which may be anywhere in it.
  for (const [key, value] of changes) interpreter.store.set(key, join([interpreter.before(key) ?? value, value]));
}
