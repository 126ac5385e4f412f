import type { ClassDefinition, Expression } from "../syntax/ast";
import { memberPath } from "../syntax/imports";
import { dottedName } from "../syntax/walk";
import { linearize } from "./classes";
import { bindersOf, starImportsOf } from "./globals";
import { pathGivenBy } from "./names";
import type { Source } from "./project";

export interface ClassSymbol {
  readonly node: ClassDefinition;
  readonly source: Source;
}

/** One of the project's classes, or the dotted path of something from outside the project. */
export type Resolved = ClassSymbol | string;

/** Bounds a chain of aliases and re-exports, which may be a cycle. */
const maxHops = 20;

/** Resolves names at a module's top level by its statements alone, through the project's imports. Nothing is run. */
export class Symbols {
  private readonly classes = new Map<ClassDefinition, ClassSymbol>();
  private readonly orders = new Map<ClassSymbol, readonly Resolved[]>();

  classOf(node: ClassDefinition, source: Source): ClassSymbol {
    const symbol = this.classes.get(node) ?? { node, source };
    this.classes.set(node, symbol);
    return symbol;
  }

  /** What a dotted name means where it stands. Undefined where only running the code would tell. */
  resolve(expression: Expression, source: Source, hops = 0): Resolved | undefined {
    const parts = dottedName(expression)?.split(".");
    return parts && this.lookUp(parts, source, expression.start, hops);
  }

  /** The class and its ancestors, as Python searches them. A base that cannot be resolved is named as it is written. */
  methodOrder(type: ClassSymbol): readonly Resolved[] {
    let order = this.orders.get(type);
    if (!order) {
      this.orders.set(type, [type]);
      const bases = type.node.bases.map((base) => this.resolve(base, type.source) ?? dottedName(base) ?? "");
      order = [type, ...linearize(bases.map((base) => (typeof base === "string" ? [base] : this.methodOrder(base))))];
      this.orders.set(type, order);
    }
    return order;
  }

  private lookUp(parts: readonly string[], source: Source, before: number, hops: number): Resolved | undefined {
    const [name = "", ...rest] = parts;
    if (hops > maxHops) return undefined;
    const statements = [...bindersOf(source.module, name), ...starImportsOf(source.module)];
    for (const statement of statements.filter(({ end }) => end <= before).sort((a, b) => b.start - a.start)) {
      if (statement.kind === "class") return rest.length === 0 ? this.classOf(statement, source) : undefined;
      if (statement.kind === "assignment") {
        const alias = dottedName(statement.value)?.split(".");
        return alias && this.lookUp([...alias, ...rest], source, statement.start, hops + 1);
      }
      if (statement.kind !== "import") continue;
      const given = pathGivenBy(statement, name);
      const path = [given ?? memberPath(statement.from ?? "", name), ...rest].join(".");
      const found = this.inProject(path, source, hops) ?? (given && path);
      if (found) return found;
    }
    return undefined;
  }

  private inProject(path: string, importer: Source, hops: number): Resolved | undefined {
    for (const { file, rest } of importer.neighbours?.imported(path).toReversed() ?? []) {
      const neighbours = importer.neighbours?.at(file);
      const module = rest.length > 0 ? neighbours?.module() : undefined;
      const found = module && this.lookUp(rest, { module, neighbours }, module.end, hops + 1);
      if (found) return found;
    }
    return undefined;
  }
}
