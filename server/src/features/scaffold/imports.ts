import { variablePattern } from "./code";

/** `import module`, or `from module import name`. */
interface Need {
  readonly module: string;
  readonly name?: string;
}

/** `import torch` loads these, and tests write their names in full. */
const loadedWithTorch =
  /^torch(\.(nn(\.(functional|init))?|linalg|fft|special|npu(\.\w+)*|accelerator|autograd|amp|optim|jit|_C))?$/;

/** A name from a module, as a Recording marks it. With no name, the module itself. */
export function marked(module: string, name = ""): string {
  return loadedWithTorch.test(module) ? [module, name].filter(Boolean).join(".") : `«${module}:${name}»`;
}

/** Chooses how a file writes each marked name, and collects the imports that this takes. */
export class Imports {
  private readonly needs: Need[] = [];

  /** `bound`: the file's own top-level names, each with the dotted name that it stands for if it is an import. */
  constructor(private readonly bound = new Map<string, string | undefined>()) {}

  /** Code with its marks written out. `around` is all the code whose variables could hide an imported name. */
  resolve(code: string, around = code): string {
    if (/(?<![\w.«"])torch\./.test(code)) this.importModule("torch");
    return code.replace(/«([\w.]+):([\p{XID_Continue}]*)»/gu, (_, module: string, name: string) => {
      const path = name ? `${module}.${name}` : module;
      const local = [...this.bound].find(([, each]) => each === path)?.[0];
      if (local) return local;
      if (module === "numpy" && !this.bound.has("np")) return this.importModule("numpy as np", "np");
      if (!name || this.bound.has(name) || variablePattern(name).test(around)) return this.importModule(module, path);
      this.bound.set(name, path);
      this.needs.push({ module, name });
      return name;
    });
  }

  isBound(name: string): boolean {
    return this.bound.has(name);
  }

  /** For a function or a class that is added to the file. */
  bind(name: string): void {
    this.bound.set(name, undefined);
  }

  /** Sorted as isort would, one line for each module, with the standard library apart. */
  statements(): string[] {
    const isInstalled = ({ module }: Need): boolean => /^(torch|numpy|sympy)/.test(module);
    const [standard, installed] = [false, true].map((wanted) =>
      statementsFor(this.needs.filter((need) => isInstalled(need) === wanted)),
    );
    return [...(standard ?? []), ...(standard?.length && installed?.length ? [""] : []), ...(installed ?? [])];
  }

  private importModule(module: string, written = module): string {
    const isNew = !this.needs.some((need) => need.module === module && !need.name);
    if (isNew && this.bound.get(module) !== module) this.needs.push({ module });
    return written;
  }
}

function statementsFor(needs: readonly Need[]): string[] {
  const modules = [...new Set(needs.map(({ module }) => module))].sort();
  const namesFrom = (module: string): string[] =>
    needs.flatMap((need) => (need.module === module && need.name ? [need.name] : [])).sort();
  const from = (module: string): string => {
    const line = `from ${module} import ${namesFrom(module).join(", ")}`;
    return line.length <= 120 ? line : `from ${module} import (\n    ${namesFrom(module).join(",\n    ")},\n)`;
  };
  return [
    ...modules
      .filter((module) => needs.some((need) => need.module === module && !need.name))
      .map((each) => `import ${each}`),
    ...modules.filter((module) => namesFrom(module).length > 0).map(from),
  ];
}
