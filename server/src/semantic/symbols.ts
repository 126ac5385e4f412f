import type { ClassDefinition, Expression, Statement } from "../syntax/ast";
import { nameBound, pathImported } from "../syntax/imports";
import { dottedName, statementsIn } from "../syntax/walk";
import { linearize } from "./classes";
import { namesBoundBy } from "./scopes";
import { parseNeighbour, type Source } from "./sources";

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
  private readonly statements = new Map<Source["module"], readonly Statement[]>();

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
    const [name, ...rest] = parts;
    if (hops > maxHops) return undefined;
    const statements = this.statements.get(source.module) ?? statementsIn(source.module.body);
    this.statements.set(source.module, statements);
    for (let index = statements.length - 1; index >= 0; index--) {
      const statement = statements[index] as Statement;
      if (statement.end > before) continue;
      if (statement.kind === "class" && statement.name.id === name)
        return rest.length === 0 ? this.classOf(statement, source) : undefined;
      if (statement.kind === "assignment" && statement.targets.flatMap(namesBoundBy).includes(name ?? "")) {
        const alias = dottedName(statement.value)?.split(".");
        return alias && this.lookUp([...alias, ...rest], source, statement.start, hops + 1);
      }
      if (statement.kind !== "import") continue;
      for (const alias of statement.aliases) {
        if (alias.name === "*") {
          const found = this.inProject(pathImported(statement, { ...alias, name: parts.join(".") }), source, hops);
          if (found) return found;
        } else if (nameBound(alias) === name) {
          const path = [statement.from === undefined && !alias.as ? name : pathImported(statement, alias), ...rest];
          return this.inProject(path.join("."), source, hops) ?? path.join(".");
        }
      }
    }
    return undefined;
  }

  private inProject(path: string, importer: Source, hops: number): Resolved | undefined {
    for (const file of importer.neighbours?.imported(path).toReversed() ?? []) {
      const source = file.rest.length > 0 ? parseNeighbour(file) : undefined;
      const found = source && this.lookUp(file.rest, source, source.module.end, hops + 1);
      if (found) return found;
    }
    return undefined;
  }
}
