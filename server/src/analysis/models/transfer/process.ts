import { basename } from "node:path";
import { setsDefaultDevice } from "../../../facts/operations";
import { commonCuda, commonDeviceType, commonUtils, internal, jitUtils } from "../../../facts/test-framework";
import { knownAdaptors, transferModule, transferVariable } from "../../../facts/transfer";
import type { Neighbour, Neighbours } from "../../../semantic/project";
import { isTestName } from "../../../semantic/tests";
import type { Module, Node } from "../../../syntax/ast";
import { textOf } from "../../../syntax/edits";
import { environmentSettings } from "../../../syntax/environment";
import { modulesLoadedBy, neverRunsOnImport } from "../../../syntax/imports";
import { withinLimits } from "../../../syntax/limits";
import { parseModule } from "../../../syntax/module";
import { descendants, literalText, outerFunctions } from "../../../syntax/walk";
import { cachedByText } from "../../../text/by-text";

/** What put transfer_to_npu in force: something in this file, another file or an adaptor, or the configuration. */
export type TransferSource =
  | { readonly kind: "import" | "variable"; readonly node: Node }
  | { readonly kind: "file"; readonly path: string }
  | { readonly kind: "setting" };

/** Something that a file does to its process: it loads a module, or it sets the transfer variable. */
export type Step =
  { readonly module: string; readonly node: Node } | { readonly asksForTransfer: boolean; readonly node: Node };

export function stepsAt(node: Node): Step[] {
  const steps: Step[] = modulesLoadedBy(node).map((module) => ({ module, node }));
  for (const { name, value } of environmentSettings(node)) {
    if (name === transferVariable) steps.push(transferRequest(literalText(value), node));
  }
  return steps;
}

/** A value that we cannot read is taken to ask for it: nothing else is worth setting. */
export function transferRequest(value: string | undefined, node: Node): Step {
  return { asksForTransfer: (value ?? "1") === "1", node };
}

function speaksOfTransfer(module: Module, node: Node): boolean {
  return /transfer_to_npu/i.test(textOf(module, node));
}

/** A module's steps in text order. A function's are taken to run if it speaks of transfer_to_npu. */
function stepsIn(module: Module): Step[] {
  const enter = (node: Node): boolean =>
    node.kind === "function" ? speaksOfTransfer(module, node) : !neverRunsOnImport(node);
  return descendants(module, enter).flatMap(stepsAt);
}

const stepsByModule = new WeakMap<Module, readonly Step[]>();

/** The steps of the functions that import something. */
export function stepsInFunctions(module: Module): readonly Step[] {
  const steps =
    stepsByModule.get(module) ??
    outerFunctions(module.body)
      .filter((node) => textOf(module, node).includes("import") && !isOnlyUnderMain(node))
      .flatMap((node) => descendants(node, (each) => !neverRunsOnImport(each)).flatMap(stepsAt));
  stepsByModule.set(module, steps);
  return steps;
}

function isOnlyUnderMain({ parent }: Node): boolean {
  return parent !== undefined && (neverRunsOnImport(parent) || isOnlyUnderMain(parent));
}

/** The steps are kept, and need not keep the other file's tree alive. */
const stepsOf = cachedByText((text: string): readonly Step[] =>
  (withinLimits(() => stepsIn(parseModule(text))) ?? []).map((step) => ({ ...step, node: elsewhere })),
);

const elsewhere: Node = { kind: "pass", start: 0, end: 0, parent: undefined, values: [] };

/** What the configuration says of an NPU host. */
export interface Installation {
  readonly transferIsSetOutside: boolean;
  /** Its release of torch_npu reads the variable that asks for transfer_to_npu. */
  readonly readsVariable: boolean;
  /** Installed modules that import transfer_to_npu, besides the known ones. */
  readonly adaptors: readonly string[];
  /** The file is being migrated to it, so its NPU counts as having what the older GPU architectures brought. */
  readonly isMigration: boolean;
}

function isWithin(module: string, name: string): boolean {
  return module === name || module.startsWith(`${name}.`);
}

/** The state of a Python process on an NPU host, as far as imports decide it. */
export class Process {
  transfer: TransferSource | undefined;
  /** `torch_npu.testing` has patched PyTorch's test framework. */
  hasNpuTesting = false;
  /** One of the project's files that has run speaks of the default device. */
  maySetDefaultDevice = false;
  private hasTorch = false;
  private request: TransferSource | undefined;
  /** For each module of the test framework that is loaded, whether it saw CUDA as available. */
  private sawCuda = new Map<string, boolean>();
  private visited = new Set<string>();
  /** The state in which each of the project's files began to run. */
  private starts = new Map<string, Process>();

  constructor(readonly installation: Installation) {
    if (installation.transferIsSetOutside) this.transfer = { kind: "setting" };
  }

  copy(): Process {
    const { sawCuda, visited, starts } = this;
    return Object.assign(new Process(this.installation), this, {
      sawCuda: new Map(sawCuda),
      visited: new Set(visited),
      starts: new Map(starts),
    });
  }

  /** A process in which to run that file's top level again, as it ran the first time. */
  asBefore(file: string): Process {
    return Object.assign((this.starts.get(file) ?? this).withoutFiles(), { starts: this.starts });
  }

  private withoutFiles(): Process {
    return Object.assign(new Process(this.installation), this, {
      sawCuda: new Map(this.sawCuda),
      visited: new Set(),
      starts: new Map(),
    });
  }

  /** Takes from steps that may come at any time just the patches that they would put in force. */
  takePatchesFrom(steps: readonly Step[], neighbours: Neighbours | undefined): void {
    const trial = this.copy();
    for (const step of steps) if ("module" in step) trial.take(step, neighbours);
    this.transfer = trial.transfer;
    this.hasNpuTesting = trial.hasNpuTesting;
  }

  /** Takes one step of the checked file, or with `through` one of a neighbour. */
  take(step: Step, neighbours: Neighbours | undefined, through?: Pick<Neighbour, "path">): void {
    const source = (kind: "import" | "variable"): TransferSource =>
      through ? { kind: "file", path: through.path } : { kind, node: step.node };
    if ("asksForTransfer" in step) {
      if (!this.hasTorch && this.installation.readsVariable)
        this.request = step.asksForTransfer ? source("variable") : undefined;
    } else if (/^torch(_npu)?(\.|$)/.test(step.module)) this.loadTorch(step.module, source("import"));
    else {
      for (const file of neighbours?.imported(step.module) ?? []) this.run(file);
      const adaptor = [...knownAdaptors, ...this.installation.adaptors].find((name) => isWithin(step.module, name));
      if (adaptor) this.loadTorch(transferModule, { kind: "file", path: through?.path ?? adaptor });
    }
  }

  /** Runs a neighbour, or only its steps before the import of a module. */
  run(file: Neighbour, until?: string): void {
    if (this.visited.has(file.file)) return;
    if (until === undefined) this.visited.add(file.file);
    if (!this.starts.has(file.file)) this.starts.set(file.file, this.withoutFiles());
    this.maySetDefaultDevice ||=
      until === undefined && !isTestName(basename(file.file)) && setsDefaultDevice.test(file.text);
    for (const step of stepsOf(file.text)) {
      if ("module" in step && step.module === until) return;
      this.take(step, file.neighbours, file);
    }
  }

  /** All that code can see of it. */
  get state(): string {
    return [this.transfer?.kind, this.request?.kind, this.hasTorch, this.hasNpuTesting, ...this.sawCuda].join();
  }

  /** Whether a CUDA flag or decorator of the test framework lets tests run. */
  isOpen(path: string): boolean {
    if (path === `${commonDeviceType}.onlyCUDA`) return this.hasNpuTesting;
    if (path === `${commonUtils}.TEST_CUDA` && this.hasNpuTesting) return true;
    return this.sawCuda.get(path.slice(0, path.lastIndexOf("."))) ?? this.transfer !== undefined;
  }

  private loadTorch(module: string, source: TransferSource): void {
    if (!this.hasTorch) this.transfer ??= this.request;
    this.hasTorch = true;
    if (isWithin(module, transferModule)) this.transfer ??= source;
    const isNpuTesting = /^torch_npu\.testing(\.|$)/.test(module);
    if (!isNpuTesting && !module.startsWith(`${internal}.`) && !/^torch\._(dynamo|inductor)\.test_case/.test(module))
      return;

    const load = (name: string, sawCuda: boolean): void => {
      if (!this.sawCuda.has(name)) this.sawCuda.set(name, sawCuda);
    };
    load(commonUtils, this.transfer !== undefined);
    // common_cuda copies TEST_CUDA from common_utils, and torch_npu.testing loads it before it opens that one.
    if (isNpuTesting || /\.(common_(cuda|device_type|nn|methods_invocations)|opinfo)(\.|$)/.test(module)) {
      load(commonCuda, this.isOpen(`${commonUtils}.TEST_CUDA`));
    }
    if (module.startsWith(jitUtils)) load(jitUtils, this.transfer !== undefined);
    if (isNpuTesting) this.hasNpuTesting = true;
  }
}
