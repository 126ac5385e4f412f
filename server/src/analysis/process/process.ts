import { knownAdaptors, transferModule } from "../../facts/transfer";
import type { Neighbours } from "../../semantic/project";
import type { Node } from "../../syntax/ast";
import { isWithin } from "../../text/dotted";
import { keyOf, type Patches, withKitModule } from "./patches";
import { loadingOf, type Step } from "./steps";

/** What put transfer_to_npu in force: something in this file, another file or an adaptor, or the configuration. */
export type TransferSource =
  | { readonly kind: "import" | "variable"; readonly node: Node }
  | { readonly kind: "file"; readonly path: string }
  | { readonly kind: "setting" };

/** What the configuration says of an NPU host. */
export interface Installation {
  readonly transferIsSetOutside: boolean;
  /** Its release of torch_npu reads the variable that asks for transfer_to_npu. */
  readonly readsVariable: boolean;
  /** Installed modules that import transfer_to_npu, besides the known ones. */
  readonly adaptors: readonly string[];
}

/** The patches under which each part of the project's files ran. It holds nothing of the checked file. */
export interface History {
  /** Checks with the same key share their module summaries. Most projects patch nothing, and so have one. */
  readonly key: string;
  /** Oldest first, each with the offset that each file had reached when it ended. */
  readonly earlier: readonly { readonly patches: Patches; readonly reached: ReadonlyMap<string, number> }[];
  readonly latest: Patches;
}

/** A file whose steps are being taken. */
interface Load {
  /** Undefined for the code that the interpreter is running. */
  readonly file: string | undefined;
  readonly steps: readonly Step[];
  index: number;
}

function isTorch(module: string): boolean {
  return isWithin(module, "torch") || isWithin(module, "torch_npu");
}

let processCount = 0;

/** The state of a Python process on an NPU host, as far as imports decide it. Each import gives a new one. */
export class Process {
  transfer: TransferSource | undefined;
  patches: Patches;
  history: History;
  /** One of the project's files that has run speaks of the default device. */
  maySetDefaultDevice = false;
  private hasTorch = false;
  private request: TransferSource | undefined = undefined;
  /** The project's files that have run, in layers that earlier processes share. */
  private loaded: readonly ReadonlySet<string>[] = [];
  /** Names it among the processes that checks share. One that holds a node of the checked file has none. */
  private key: string | undefined;

  constructor(readonly installation: Installation) {
    this.transfer = installation.transferIsSetOutside ? { kind: "setting" } : undefined;
    this.patches = { transfer: installation.transferIsSetOutside, hasNpuTesting: false, sawCuda: {} };
    this.history = this.historyWith([]);
    this.key = JSON.stringify(installation);
  }

  /** The process as one of the project's files saw it at an offset. */
  static replaying(installation: Installation, history: History, file: string, offset: number): Process {
    const patches = history.earlier.find(({ reached }) => offset <= (reached.get(file) ?? -1))?.patches;
    return Object.assign(new Process(installation), { history, patches: patches ?? history.latest, key: undefined });
  }

  /** After some steps of the checked file or, with `file`, of another. The project's files that they import run too. */
  after(steps: readonly Step[], neighbours: Neighbours | undefined, file?: string): Process {
    return steps.reduce((process: Process, step) => process.afterStep(step, neighbours, file), this);
  }

  /** Most test files of a project start with the same imports, so all but the first find the answer ready. */
  private afterStep(step: Step, neighbours: Neighbours | undefined, file: string | undefined): Process {
    if ("asksForTransfer" in step || this.bringsTransfer(step.module) || !neighbours || this.key === undefined)
      return this.afterLoading(step, neighbours, file, undefined);
    if (!isTorch(step.module) && step.files.every((each) => this.hasLoaded(each))) return this;
    const question = [file, file && step.node.start, isTorch(step.module) && step.module, ...step.files].join("\0");
    const load = (): Process => this.afterLoading(step, neighbours, file, `process ${processCount++}`);
    return neighbours.revision.memoized(this.key, question, load) ?? load();
  }

  private afterLoading(
    first: Step,
    neighbours: Neighbours | undefined,
    file: string | undefined,
    key?: string,
  ): Process {
    const next = Object.assign(Object.create(Process.prototype) as Process, this);
    next.key = key;
    const loaded = new Set<string>();
    next.loaded = [...this.loaded, loaded];
    // A list in place of recursion, since a chain of imports may be of any length.
    const stack: Load[] = [{ file, steps: [first], index: 0 }];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const step = top.steps[top.index];
      const due = step && "files" in step ? step.files.find((each) => !next.hasLoaded(each)) : undefined;
      if (due !== undefined && neighbours) {
        loaded.add(due);
        const loading = loadingOf(neighbours.at(due));
        next.maySetDefaultDevice ||= loading?.maySetDefaultDevice ?? false;
        stack.push({ file: due, steps: loading?.steps ?? [], index: 0 });
      } else if (step) {
        next.take(step, stack, neighbours);
        top.index++;
      } else stack.pop();
    }
    if (loaded.size > 0) return next;
    next.loaded = this.loaded;
    const fields = ["transfer", "request", "hasTorch", "patches"] as const;
    return fields.every((field) => next[field] === this[field]) ? this : next;
  }

  private hasLoaded(file: string): boolean {
    return this.loaded.some((layer) => layer.has(file));
  }

  private adaptorOf(module: string): string | undefined {
    const isAdaptor = (name: string): boolean => isWithin(module, name);
    return knownAdaptors.find(isAdaptor) ?? this.installation.adaptors.find(isAdaptor);
  }

  private bringsTransfer(module: string): boolean {
    return isWithin(module, transferModule) || this.adaptorOf(module) !== undefined;
  }

  private take(step: Step, stack: readonly Load[], neighbours: Neighbours | undefined): void {
    const sourceOf = (kind: "import" | "variable", adaptor?: string): TransferSource => {
      const { file } = stack.at(-1) as Load;
      const path = file === undefined ? adaptor : neighbours?.at(file).path();
      return path === undefined ? { kind, node: step.node } : { kind: "file", path };
    };
    if ("asksForTransfer" in step) {
      if (!this.hasTorch && this.installation.readsVariable)
        this.request = step.asksForTransfer ? sourceOf("variable") : undefined;
      return;
    }
    const { module } = step;
    if (!isTorch(module) && !this.bringsTransfer(module)) return;
    if (!this.hasTorch) this.transfer ??= this.request;
    this.hasTorch = true;
    if (this.bringsTransfer(module)) this.transfer ??= sourceOf("import", this.adaptorOf(module));
    const before = this.patches;
    this.patches = withKitModule(this.transfer && !before.transfer ? { ...before, transfer: true } : before, module);
    if (this.patches === before || keyOf(this.patches) === keyOf(before)) return;
    const reached = new Map(this.loaded.flatMap((layer) => [...layer]).map((file) => [file, Number.MAX_SAFE_INTEGER]));
    for (const { file, steps, index } of stack) if (file) reached.set(file, steps[index]?.node.start ?? 0);
    this.history = this.historyWith([
      ...this.history.earlier,
      ...(reached.size > 0 ? [{ patches: before, reached }] : []),
    ]);
  }

  private historyWith(earlier: History["earlier"]): History {
    const parts = earlier.map(({ patches, reached }) => `${keyOf(patches)} ${[...reached]}`);
    return {
      key: [keyOf(this.patches), ...parts].join("\n"),
      earlier,
      latest: this.patches,
    };
  }
}
