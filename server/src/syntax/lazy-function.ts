import type { Expression, FunctionDefinition, Name, Node, Parameter, Statement } from "./ast";

/** A function whose body is parsed when it is first read. */
export class LazyFunction implements FunctionDefinition {
  readonly kind = "function";
  parent: Node | undefined = undefined;
  readonly name: Name;
  readonly parameters: readonly Parameter[];
  readonly isAsync: boolean;
  /** Undefined until the body is read, and again once its text has changed. */
  parsedBody: readonly Statement[] | undefined = undefined;

  constructor(
    readonly start: number,
    readonly end: number,
    readonly decorators: readonly Expression[],
    head: FunctionDefinition,
    private readonly readBody: (name: Name) => Statement[],
  ) {
    this.name = head.name;
    this.parameters = head.parameters;
    this.isAsync = head.isAsync;
    for (const child of this.header()) child.parent = this;
  }

  header(): Node[] {
    return [...this.decorators, this.name, ...this.parameters];
  }

  get body(): readonly Statement[] {
    if (!this.parsedBody) {
      this.parsedBody = this.readBody(this.name);
      for (const statement of this.parsedBody) statement.parent = this;
    }
    return this.parsedBody;
  }
}
