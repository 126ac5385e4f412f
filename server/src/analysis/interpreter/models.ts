import type { Attribute, ClassDefinition, Expression, FunctionDefinition, Node, Subscript } from "../../syntax/ast";
import type {
  Callable,
  Class,
  Decoration,
  Flag,
  Instance,
  Origin,
  Placement,
  Reference,
  Value,
} from "../domain/values";
import type { Argument, CallEvent, ExecutionContext, Invocation } from "../flow";
import type { Interpreter } from "./interpreter";

/** The code on each side of a condition. */
export interface Sides {
  readonly test: Expression;
  readonly ifTrue: readonly Node[];
  readonly ifFalse: readonly Node[];
}

export type Side = () => Value | undefined;

/** What some calls into an installed library give. */
export interface CallModel {
  /** Matches their dotted paths. A method of something unknown has the path `.name`. */
  readonly callees: RegExp;
  /** Undefined leaves the call to the next model. */
  result(interpreter: Interpreter, call: Invocation, path: string): Value | undefined;
}

/**
 * All that the interpreter asks about what is not Python itself: the host, its libraries and its test frameworks.
 * Where an answer may be undefined, that leaves the matter to Python's own rules.
 */
export interface Models {
  /** What is fixed about an imported name at the moment that it is bound. */
  originOf(interpreter: Interpreter, path: string): Omit<Origin, "importer" | "alias">;
  /** Importing it cannot fail. */
  isInstalled(module: string): boolean;
  /** A model says more of it than its source would, even where that is part of the project. */
  isModelled(path: string): boolean;
  /** Whether `from module import *` brings this name. */
  exports(module: string, name: string): boolean;
  referenceValue(interpreter: Interpreter, imported: Reference): Value;

  /** The dotted path of what a call calls, where that is no imported name: `torch.Tensor.to` for `x.to`. */
  calleePath(interpreter: Interpreter, callee: Value, receiver: Value | undefined, method?: string): string | undefined;
  callResult(interpreter: Interpreter, call: Invocation): Value | undefined;
  /** Whether a call is known not to change the lists, dicts and objects that it is given. */
  /** The function of the project's that a library's call runs with the same arguments, and whose result it gives. */
  standInFor(interpreter: Interpreter, call: Invocation): Callable | undefined;
  keepsArguments(call: Invocation): boolean;
  /** Whether the methods that come from this base class are known not to assign to a subclass's attributes. */
  keepsAttributes(base: string): boolean;
  instantiate(interpreter: Interpreter, type: Class): Instance;
  /** Code that is not followed has got hold of a module of `torch.nn`. */
  release(interpreter: Interpreter, module: Instance): void;
  forgetDefaultDevice(interpreter: Interpreter): void;

  attributeValue(interpreter: Interpreter, owner: Value, node: Attribute): Value;
  attributeSet(interpreter: Interpreter, owner: Value, target: Attribute): void;
  itemValue(interpreter: Interpreter, node: Subscript, owner: Argument, keys: readonly Argument[]): Value | undefined;
  itemSet(interpreter: Interpreter, target: Subscript, owner: Argument, keys: readonly Argument[], value: Value): void;
  unpackedItem(value: Value, index: number, target: Expression): Value | undefined;
  operationValue(
    interpreter: Interpreter,
    node: Node,
    operator: string,
    left: Argument,
    right: Argument,
  ): Value | undefined;
  comparisonValue(interpreter: Interpreter, node: Expression, operator: string, left: Argument, right: Argument): Value;
  placementOf(interpreter: Interpreter, value: Value): Placement | undefined;

  /** Runs the sides of an `if` or of a conditional expression, and gives the value that they come to. */
  branch(interpreter: Interpreter, condition: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Value;
  /** A condition has decided something. */
  noteCondition(interpreter: Interpreter, node: Node, condition: Flag): void;
  /** A string is written out, or something imported is read. */
  noteNamed(interpreter: Interpreter, value: Value): void;
  noteCall(interpreter: Interpreter, call: CallEvent): void;
  /** The context for each item, if they differ in a way that is worth an iteration of a loop for each. */
  contextsPerItem(
    context: ExecutionContext,
    items: readonly Value[],
    keepsOrder?: boolean,
  ): ExecutionContext[] | undefined;

  decorate(
    interpreter: Interpreter,
    node: FunctionDefinition | ClassDefinition,
    decorators: readonly Value[],
  ): Decoration;
  /** A plain name is assigned. */
  nameSet(interpreter: Interpreter, name: string, source: Expression, value: Value): void;
  /** Runs the block of `with manager:`, and says whether it did. */
  enter(interpreter: Interpreter, manager: Value, node: Expression, body: () => void): boolean;
}
