import { commonUtils } from "../../facts/test-framework";
import type { Catalog } from "../api/catalog";
import { leafOf, parentOf } from "../api/names";
import { reservedNames } from "./subject";

/** `import module`, or `from module import name`. */
interface Need {
  readonly module: string;
  readonly name?: string;
}

/** `import torch` loads these, and tests write their names in full. */
const loadedWithTorch =
  /^torch(\.(nn(\.(functional|init))?|linalg|fft|special|npu(\.\w+)*|accelerator|autograd|amp|_C))?$/;

/** Chooses how a file writes each dotted name, and collects the imports that this takes. */
export class Imports {
  private readonly needs: Need[] = [];

  /** `bound`: the file's own top-level names, each with the dotted name that it stands for if it is an import. */
  constructor(
    private readonly catalog: Catalog,
    private readonly bound = new Map<string, string | undefined>(),
  ) {}

  refer(name: string): string {
    if (!name.includes(".")) return this.inFull(name, name);
    const head = this.headOf(name);
    const module = parentOf(head);
    const leaf = leafOf(head);
    const rest = name.slice(head.length);
    const local = [...this.bound].find(([, path]) => path === head)?.[0];
    if (local) return local + rest;
    if (loadedWithTorch.test(module)) return this.inFull("torch", name);
    // A copy of a variable would not follow its changes.
    const isVariable = this.catalog.resolve(head).definition?.kind === "value";
    if (isVariable || module === "torch_npu" || this.bound.has(leaf) || this.isLocal(leaf, head))
      return this.inFull(module, name);
    this.bound.set(leaf, head);
    this.needs.push({ module, name: leaf });
    return leaf + rest;
  }

  isBound(name: string): boolean {
    return this.bound.has(name);
  }

  /** Sorted as isort would, one line for each module. */
  statements(): string[] {
    const modules = [...new Set(this.needs.map(({ module }) => module))].sort();
    const isPlain = (module: string): boolean => this.needs.some((need) => need.module === module && !need.name);
    const namesFrom = (module: string): string[] =>
      this.needs.flatMap((need) => (need.module === module && need.name ? [need.name] : [])).sort();
    return [
      ...modules.filter(isPlain).map((module) => `import ${module}`),
      ...modules
        .filter((module) => namesFrom(module).length > 0)
        .map((module) => `from ${module} import ${namesFrom(module).join(", ")}`),
    ];
  }

  /** The first thing in a dotted name that is not a module. Where the catalog does not know, a class has a capital. */
  private headOf(name: string): string {
    const parts = name.split(".");
    const paths = parts.map((_, index) => parts.slice(0, index + 1).join(".")).slice(1);
    const isInsideModule = (path: string): boolean => {
      const { definition } = this.catalog.resolve(path);
      return definition ? definition.kind !== "module" : /^_?[A-Z][^.]/.test(leafOf(path));
    };
    return paths.find(isInsideModule) ?? name;
  }

  /** Whether a variable of the scaffold would hide it: one of its own, or one named after a parameter. */
  private isLocal(leaf: string, head: string): boolean {
    return (
      reservedNames.has(leaf) ||
      this.catalog.resolve(head).definition?.required?.some(({ name }) => name === leaf) === true
    );
  }

  private inFull(module: string, name: string): string {
    const isNew = !this.needs.some((need) => need.module === module && !need.name);
    if (isNew && this.bound.get(module) !== module) this.needs.push({ module });
    return name;
  }
}

export const testCase = `${commonUtils}.TestCase`;
export const runTests = `${commonUtils}.run_tests`;
