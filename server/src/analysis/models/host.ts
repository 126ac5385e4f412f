import { cudaSwitches, installedOnHost } from "../../facts/test-framework";
import { isReboundByTransfer } from "../../facts/transfer";
import type { ImportedSource, Source } from "../../semantic/sources";
import type {
  Alias,
  Attribute,
  ClassDefinition,
  Expression,
  FunctionDefinition,
  Logical,
  Node,
  Subscript,
} from "../../syntax/ast";
import { isForcedByCuda } from "../domain/flags";
import { Variable } from "../domain/store";
import {
  type Class,
  type Decoration,
  type Flag,
  type Instance,
  type Origin,
  optionsOf,
  type Placement,
  type Reference,
  tensor,
  type Value,
} from "../domain/values";
import { type Argument, contextWith, type ExecutionContext, type Invocation } from "../flow";
import { Interpreter } from "../interpreter/interpreter";
import type { Side, Sides } from "../interpreter/models";
import { isCaptureManager } from "./capture";
import { branch } from "./cuda/branches";
import { compare, noteKeyLookup } from "./cuda/comparisons";
import { noteProbes, spellsNpu } from "./cuda/guards";
import { exportsName, referenceValue } from "./cuda/host-answers";
import { contextsPerItem } from "./cuda/per-item";
import { keepsArguments, keepsAttributes, libraryResult } from "./libraries";
import { applyModuleMarks, decorate } from "./testing/decorators";
import { attributeSet, attributeValue } from "./torch/attributes";
import { calleePath } from "./torch/callees";
import { forgetPlacement, forgetWeights, instantiate, placementOf } from "./torch/modules";
import { packedField } from "./torch/packed";
import { withDefaultDevice } from "./torch/placing";
import { indexed, operationValue } from "./torch/tensors";
import type { Process } from "./transfer/process";
import { noteVariableSet, takeSteps } from "./transfer/steps";

/** Python on an NPU host with no CUDA: the interpreter, with the models of what is installed there. */
export class Host extends Interpreter {
  /** The context in which each device-generic class runs. */
  readonly genericClasses = new Map<ClassDefinition, ExecutionContext>();
  readonly defaultDevice = new Variable();
  /** The modules of `torch.nn` that are alive. */
  modules: Instance[] = [];

  constructor(
    checked: Source,
    public process: Process,
  ) {
    super(checked);
    this.loaded.store.set(this.defaultDevice, tensor({ place: "cpu", by: checked.module, asCuda: false }));
    this.context = contextWith(this.context, { transfer: process.transfer !== undefined });
  }

  /** Gives a way to run code from the present state, later and as often as wanted, that changes nothing here. */
  checkpoint(): <T>(run: () => T) => T {
    const { store, context, process } = this;
    const modules = [...this.modules];
    return <T>(run: () => T): T =>
      this.inProcess(process, [...modules], () => this.runIsolated(store, this.globals, context, run));
  }

  private inProcess<T>(process: Process, modules: Instance[], run: () => T): T {
    const outer = [this.process, this.modules] as const;
    [this.process, this.modules] = [process, modules];
    try {
      return run();
    } finally {
      [this.process, this.modules] = outer;
    }
  }

  importing(node: Node): void {
    takeSteps(this, node);
  }

  originOf(path: string, alias: Alias): Omit<Origin, "importer"> {
    const isRebound = isReboundByTransfer(path) || /^torch\.cuda\.|^torch\.jit\.script/.test(path);
    // A flag is copied now, whatever happens to its module later.
    const kind = cudaSwitches.get(path)?.kind;
    const wasOpen = kind && kind !== "decorator-call" ? this.process.isOpen(path) : undefined;
    return { alias, predatesTransfer: !this.context.transfer && isRebound, wasOpen };
  }

  isInstalled(module: string): boolean {
    return installedOnHost.test(module);
  }

  exports(module: string, name: string): boolean {
    return exportsName(module, name);
  }

  stateAtLoad({ file }: ImportedSource): string {
    return this.process.asBefore(file).state;
  }

  loading({ file }: ImportedSource, run: () => void): void {
    this.inProcess(this.process.asBefore(file), [], () => {
      this.context = contextWith(this.context, { transfer: this.process.transfer !== undefined });
      run();
      forgetWeights(this);
    });
  }

  referenceValue(imported: Reference): Value {
    return referenceValue(this, imported);
  }

  calleePath(callee: Value, receiver: Value | undefined, method: string | undefined): string | undefined {
    return calleePath(this, callee, receiver, method);
  }

  callResult(call: Invocation): Value | undefined {
    return libraryResult(this, call);
  }

  keepsArguments(call: Invocation): boolean {
    return keepsArguments(call);
  }

  keepsAttributes(base: string): boolean {
    return keepsAttributes(base);
  }

  instantiate(type: Class): Instance {
    return instantiate(this, type);
  }

  release(module: Instance): void {
    forgetPlacement(this, module);
  }

  attributeValue(owner: Value, node: Attribute): Value {
    return attributeValue(this, owner, node);
  }

  attributeSet(owner: Value, target: Attribute): void {
    attributeSet(this, owner, target);
  }

  itemValue(node: Subscript, owner: Argument, keys: readonly Argument[]): Value | undefined {
    for (const option of optionsOf(owner.value))
      if (option.kind === "mapping" && keys[0]) noteKeyLookup(this, option, keys[0]);
    return indexed(this, node, "[]", owner, keys);
  }

  itemSet(target: Subscript, owner: Argument, keys: readonly Argument[], value: Value): void {
    if (keys[0]) noteVariableSet(this, target, owner.value, keys[0].value, value);
    indexed(this, target, "[]=", owner, keys);
  }

  unpackedItem(value: Value, index: number, target: Expression): Value | undefined {
    return value.kind === "tensor" && value.type === "packed" ? packedField(value, index, target) : undefined;
  }

  operationValue(node: Node, operator: string, left: Argument, right: Argument): Value | undefined {
    return operationValue(this, node, operator, left, right);
  }

  comparisonValue(node: Expression, operator: string, left: Argument, right: Argument): Value {
    return compare(this, node, operator, left, right);
  }

  placementOf(value: Value): Placement | undefined {
    return placementOf(this, value);
  }

  branch(condition: Flag, sides: Sides, ifTrue: Side, ifFalse: Side): Value {
    const { actual, probes } = condition;
    if (isForcedByCuda(condition) && probes.length > 0 && probes.every(({ about }) => about === "device")) {
      const [taken, skipped] = actual ? [sides.ifTrue, sides.ifFalse] : [sides.ifFalse, sides.ifTrue];
      this.events.deviceBranches.push({ node: sides.test, probes, taken, skipped, context: this.context });
    }
    return branch(this, condition, sides, ifTrue, ifFalse);
  }

  noteCondition(condition: Flag): void {
    noteProbes(this, condition);
  }

  /** Beside a test for the NPU, a CUDA probe has done its job. */
  noteDisjunction(node: Logical, either: Flag): void {
    if (either.probes.length > 0 && spellsNpu([node])) noteProbes(this, either);
  }

  contextsPerItem(items: readonly Value[], keepsOrder?: boolean): ExecutionContext[] | undefined {
    return contextsPerItem(this.context, items, keepsOrder);
  }

  decorate(node: FunctionDefinition | ClassDefinition, decorators: readonly Value[]): Decoration {
    return decorate(this, node, decorators);
  }

  nameSet(name: string, source: Expression, value: Value): void {
    if (name === "pytestmark") applyModuleMarks(this, source, value);
  }

  enter(manager: Value, node: Expression, body: () => void): boolean {
    if (manager.kind === "device") withDefaultDevice(this, manager, node, body);
    else if (isCaptureManager(manager)) this.withContext({ capture: node }, body);
    else return false;
    return true;
  }
}
