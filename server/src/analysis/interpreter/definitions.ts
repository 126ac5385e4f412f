import { linearize, maxAncestors } from "../../semantic/classes";
import type { ClassDefinition, FunctionDefinition, Lambda, Node } from "../../syntax/ast";
import { callOf } from "../../syntax/walk";
import { Scope } from "../domain/store";
import { type Callable, type Class, type Decoration, pathOf, type Value } from "../domain/values";
import { bind } from "./assignment";
import { evaluate } from "./expressions";
import type { Interpreter } from "./interpreter";
import { runBlock } from "./statements";

const noDefaults: Callable["defaults"] = new Map();
const noMarks: Decoration["marks"] = [];

function decorationOf(interpreter: Interpreter, node: FunctionDefinition | ClassDefinition | Lambda): Decoration {
  if (node.kind === "lambda" || node.decorators.length === 0)
    return { context: interpreter.context, marks: noMarks, isPlain: true };
  const decorators = node.decorators.map((decorator) => evaluate(interpreter, decorator));
  return interpreter.models.decorate(interpreter, node, decorators);
}

/** A nested function is defined anew each time that its parent runs. */
export function callableOf(interpreter: Interpreter, node: FunctionDefinition | Lambda): Callable {
  const decoration = decorationOf(interpreter, node);
  const given = node.parameters.some(({ fallback }) => fallback) ? new Map<string, Value>() : undefined;
  for (const { name, fallback } of node.parameters) if (fallback) given?.set(name, evaluate(interpreter, fallback));
  const { scope: closure, type } = interpreter.frame;
  const owner = closure.kind === "class" ? type : undefined;
  const defaults = given ?? noDefaults;
  const callable: Callable = { kind: "function", node, closure, defaults, receiver: undefined, owner, decoration };
  if (interpreter.isOwn(node)) {
    interpreter.usage.add(node, "defined");
    interpreter.pending.set(node, callable);
  }
  return callable;
}

export function defineClass(interpreter: Interpreter, node: ClassDefinition): undefined {
  const { scope } = interpreter;
  const decoration = decorationOf(interpreter, node);
  const bases = node.bases.map((base) => evaluate(interpreter, base));
  const ancestors = linearize(bases.map((base) => (base.kind === "class" ? base.order : [pathOf(base) ?? ""])));
  const [order, lineage]: [(Class | string)[], Class[]] = [[], []];
  const type: Class = { kind: "class", node, bases, lineage, order, members: new Scope("class", scope), decoration };
  order.push(type, ...ancestors);
  lineage.push(...order.filter((each) => typeof each !== "string"));
  // Its own subclasses lose the same ancestors, so only the first class to do so is reported.
  const isFirstCut = bases.some((base) => base.kind === "class" && base.order.length === maxAncestors);
  if (isFirstCut) interpreter.noteLimit(node.name, "ancestors");
  interpreter.withFrame({ scope: type.members, type }, () =>
    interpreter.withContext(decoration.context, () => runBlock(interpreter, node.body)),
  );
  if (interpreter.isOwn(node) && !interpreter.context.root) interpreter.classes.set(node, type);
  bind(interpreter, node.name, type);
}

/** A function that is named but not called here may be called by anything. */
export function noteEscape(interpreter: Interpreter, callable: Callable, node: Node): void {
  const isDecorator = node.parent?.kind === "function" || node.parent?.kind === "class";
  if (!callOf(node) && !isDecorator) interpreter.usage.add(callable.node, interpreter.context);
}
