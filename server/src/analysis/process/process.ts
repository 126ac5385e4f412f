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
  /** The file is being migrated to it, so its NPU counts as having what the older GPU architectures brought. */
  readonly isMigration: boolean;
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

/** The state of a Python process on an NPU host, as far as imports decide it. Each import gives a new one. */
export class Process {
  transfer: TransferSource | undefined;
  patches: Patches;
  history: History;
  /** One of the project's files that has run speaks of the default device. */
  maySetDefaultDevice = false;
  private hasTorch = false;
  private request: TransferSource | undefined = undefined;
  private loaded: ReadonlySet<string> = new Set();

  constructor(readonly installation: Installation) {
    this.transfer = installation.transferIsSetOutside ? { kind: "setting" } : undefined;
    this.patches = { transfer: installation.transferIsSetOutside, hasNpuTesting: false, sawCuda: {} };
    this.history = this.historyWith([]);
  }

  /** The process as one of the project's files saw it at an offset. */
  static replaying(installation: Installation, history: History, file: string, offset: number): Process {
    const patches = history.earlier.find(({ reached }) => offset <= (reached.get(file) ?? -1))?.patches;
    return Object.assign(new Process(installation), { history, patches: patches ?? history.latest });
  }

  /** After some steps of the checked file or, with `file`, of another. The project's files that they import run too. */
  after(steps: readonly Step[], neighbours: Neighbours | undefined, file?: string): Process {
    const next = Object.assign(Object.create(Process.prototype) as Process, this);
    let loaded: Set<string> | undefined;
    // A list in place of recursion, since a chain of imports may be of any length.
    const stack: Load[] = [{ file, steps, index: 0 }];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const step = top.steps[top.index];
      const due = step && "files" in step ? step.files.find((each) => !next.loaded.has(each)) : undefined;
      if (due !== undefined && neighbours) {
        loaded ??= new Set(this.loaded);
        next.loaded = loaded.add(due);
        const loading = loadingOf(neighbours.at(due));
        next.maySetDefaultDevice ||= loading?.maySetDefaultDevice ?? false;
        stack.push({ file: due, steps: loading?.steps ?? [], index: 0 });
      } else if (step) {
        next.take(step, stack, neighbours);
        top.index++;
      } else stack.pop();
    }
    return next;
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
    const isAdaptor = (name: string): boolean => isWithin(module, name);
    const adaptor = knownAdaptors.find(isAdaptor) ?? this.installation.adaptors.find(isAdaptor);
    if (!adaptor && !isWithin(module, "torch") && !isWithin(module, "torch_npu")) return;
    if (!this.hasTorch) this.transfer ??= this.request;
    this.hasTorch = true;
    if (adaptor || isWithin(module, transferModule)) this.transfer ??= sourceOf("import", adaptor);
    const before = this.patches;
    this.patches = withKitModule(this.transfer && !before.transfer ? { ...before, transfer: true } : before, module);
    if (this.patches === before || keyOf(this.patches) === keyOf(before)) return;
    const reached = new Map([...this.loaded].map((file) => [file, Number.MAX_SAFE_INTEGER]));
    for (const { file, steps, index } of stack) if (file) reached.set(file, steps[index]?.node.start ?? 0);
    this.history = this.historyWith([
      ...this.history.earlier,
      ...(reached.size > 0 ? [{ patches: before, reached }] : []),
    ]);
  }

  private historyWith(earlier: History["earlier"]): History {
    const parts = earlier.map(({ patches, reached }) => `${keyOf(patches)} ${[...reached]}`);
    return {
      key: [this.installation.isMigration, keyOf(this.patches), ...parts].join("\n"),
      earlier,
      latest: this.patches,
    };
  }
}
