import type { Expression, FunctionDefinition, Name, Node, Parameter, Statement } from "./ast";

let observer: ((read: FunctionDefinition) => void) | undefined;

/** Tells of each function whose body is read during `run`, by whatever code. */
export function observingBodies<T>(onRead: (read: FunctionDefinition) => void, run: () => T): T {
  const outer = observer;
  observer = onRead;
  try {
    return run();
  } finally {
    observer = outer;
  }
}

/** A function whose body is parsed when it is first read. */
export class LazyFunction implements FunctionDefinition {
  readonly kind = "function";
  parent: Node | undefined = undefined;
  readonly name: Name;
  readonly parameters: readonly Parameter[];
  readonly isAsync: boolean;
  private parsed: readonly Statement[] | undefined = undefined;

  constructor(
    readonly start: number,
    readonly end: number,
    readonly decorators: readonly Expression[],
    head: FunctionDefinition,
    private readonly parseBody: () => Statement[],
  ) {
    this.name = head.name;
    this.parameters = head.parameters;
    this.isAsync = head.isAsync;
    for (const child of [...decorators, head.name, ...head.parameters]) child.parent = this;
  }

  get body(): readonly Statement[] {
    observer?.(this);
    if (!this.parsed) {
      this.parsed = this.parseBody();
      for (const statement of this.parsed) statement.parent = this;
    }
    return this.parsed;
  }
}
