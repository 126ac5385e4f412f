import type { ImportedSource } from "../../semantic/sources";
import type {
  Alias,
  Attribute,
  ClassDefinition,
  Compound,
  Expression,
  FunctionDefinition,
  Logical,
  Node,
  Subscript,
} from "../../syntax/ast";
import type { Class, Decoration, Flag, Instance, Origin, Placement, Reference, Value } from "../domain/values";
import type { Argument, ExecutionContext, Invocation } from "../flow";

/** The code on each side of a condition. */
export interface Sides {
  readonly test: Expression;
  readonly ifTrue: readonly Node[];
  readonly ifFalse: readonly Node[];
  readonly statement?: Compound;
}

export type Side = () => Value | undefined;

/**
 * All that the interpreter asks about what is not Python itself: the host, its libraries and its test frameworks.
 * Where an answer may be undefined, that leaves the matter to Python's own rules.
 */
export abstract class Models {
  /** An import statement runs, or a call that may import or set up the process. */
  abstract importing(node: Node): void;
  /** What is fixed about an imported name at the moment that it is bound. */
  abstract originOf(path: string, alias: Alias): Omit<Origin, "importer">;
  /** Importing it cannot fail. */
  abstract isInstalled(module: string): boolean;
  /** Whether `from module import *` brings this name. */
  abstract exports(module: string, name: string): boolean;
  /** Tells apart the states of the process in which one of the project's files may have been loaded. */
  abstract stateAtLoad(source: ImportedSource): string;
  /** Runs that file's top level in that state. */
  abstract loading(source: ImportedSource, run: () => void): void;
  abstract referenceValue(imported: Reference): Value;

  /** The dotted path of what a call calls, where that is no imported name: `torch.Tensor.to` for `x.to`. */
  abstract calleePath(callee: Value, receiver: Value | undefined, method: string | undefined): string | undefined;
  abstract callResult(call: Invocation): Value | undefined;
  /** Whether a call is known not to change the lists, dicts and objects that it is given. */
  abstract keepsArguments(call: Invocation): boolean;
  /** Whether the methods that come from this base class are known not to assign to a subclass's attributes. */
  abstract keepsAttributes(base: string): boolean;
  abstract instantiate(type: Class): Instance;
  /** Code that is not followed has got hold of a module of `torch.nn`. */
  abstract release(module: Instance): void;

  abstract attributeValue(owner: Value, node: Attribute): Value;
  abstract attributeSet(owner: Value, target: Attribute): void;
  abstract itemValue(node: Subscript, owner: Argument, keys: readonly Argument[]): Value | undefined;
  abstract itemSet(target: Subscript, owner: Argument, keys: readonly Argument[], value: Value): void;
  abstract unpackedItem(value: Value, index: number, target: Expression): Value | undefined;
  abstract operationValue(node: Node, operator: string, left: Argument, right: Argument): Value | undefined;
  abstract comparisonValue(node: Expression, operator: string, left: Argument, right: Argument): Value;
  abstract placementOf(value: Value): Placement | undefined;

  /** Runs the sides of an `if` or of a conditional expression, and gives the value that they come to. */
  abstract branch(condition: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Value;
  /** A condition has decided something. */
  abstract noteCondition(condition: Flag): void;
  abstract noteDisjunction(node: Logical, either: Flag): void;
  /** The context for each item, if they differ in a way that is worth a turn of a loop for each. */
  abstract contextsPerItem(items: readonly Value[], keepsOrder?: boolean): ExecutionContext[] | undefined;

  abstract decorate(node: FunctionDefinition | ClassDefinition, decorators: readonly Value[]): Decoration;
  /** A plain name is assigned. */
  abstract nameSet(name: string, source: Expression, value: Value): void;
  /** Runs the block of `with manager:`, and says whether it did. */
  abstract enter(manager: Value, node: Expression, body: () => void): boolean;
}
