import { bindersOf, namesBoundIn } from "../../semantic/globals";
import type { ClassDefinition, FunctionDefinition, Node } from "../../syntax/ast";
import { enclosing, statementsIn } from "../../syntax/walk";
import { contains } from "../../text/edits";
import { groupedBy } from "../../text/grouping";
import { remembered, rememberedWeakly } from "../../text/remembered";
import type { AnalyzedFile } from "../file";
import type { Guard, Mention } from "../flow";

/** What a test framework looks up by name, in a class or a file. */
const hook = /^(setUp|tearDown)(Class|Module)?$|^(setup|teardown)(_(class|method|module|function))?$|^pytestmark$/;

/** The code outside a test that ran for it, or that it read: helpers, fixtures, set-ups, constants and guards. */
export class Needs {
  /** For each class with tests and each of its ancestors, the classes that run its tests. */
  private readonly heirs: ReadonlyMap<Node, readonly { readonly lineage: readonly ClassDefinition[] }[]>;
  private readonly testClasses: ReadonlySet<Node>;
  /** By the unit for which they ran. */
  private readonly mentions: ReadonlyMap<Node, readonly Mention[]>;
  private readonly guards: ReadonlyMap<Node, readonly Guard[]>;
  /** By the class that they name, as `instantiate_device_type_tests` does. */
  private readonly classMentions: ReadonlyMap<Node | undefined, readonly Mention[]>;
  private readonly locals: ReadonlySet<string>;

  constructor(private readonly file: AnalyzedFile) {
    const { classes, tests, mentions, guards } = file.flow;
    const pairs = classes.flatMap(({ lineage }) => lineage.map((ancestor) => ({ ancestor, lineage })));
    this.heirs = groupedBy(pairs, ({ ancestor }) => ancestor);
    this.testClasses = new Set([...new Set(tests.map(({ owner }) => owner?.node))].flatMap(this.classesAround));
    this.mentions = groupedBy(mentions, ({ node, context }) => this.unitOf(context.root ?? node));
    this.guards = groupedBy(guards, ({ node, context }) => this.unitOf(context.root ?? node));
    this.classMentions = groupedBy(
      mentions.filter(({ value, context }) => value.kind === "class" && !context.root),
      ({ value }) => (value.kind === "class" ? value.node : undefined),
    );
    this.locals = new Set(
      mentions.flatMap(({ node, isWrite }) =>
        node.kind === "parameter" || (node.kind === "name" && isWrite)
          ? [`${enclosing(node, "function")?.start} ${node.kind === "name" ? node.id : node.name}`]
          : [],
      ),
    );
  }

  /** The piece that a node is in: a function, a class with no tests, a statement, a condition or a class's decorator. */
  unitOf(node: Node): Node {
    let unit: Node | undefined;
    for (let each: Node | undefined = node; each?.parent; each = each.parent) {
      const { kind } = each.parent;
      const isWhole = each.kind === "function" || (each.kind === "class" && !this.testClasses.has(each));
      if (isWhole || (!unit && /^(module|class|arm|with)$/.test(kind))) unit = each;
    }
    return unit ?? node;
  }

  readonly of = remembered((test: FunctionDefinition): readonly Node[] => {
    const owner = enclosing(test, "class");
    const units = new Set<Node>([test, ...this.surroundingsOf(owner)]);
    for (const unit of units) {
      const { reached, attributes } = this.stepFrom(unit);
      for (const each of reached) units.add(each);
      for (const name of attributes) for (const each of this.membersOf(owner).get(name) ?? []) units.add(each.node);
    }
    units.delete(test);
    return [...units];
  });

  /** The dead CUDA guards that a test, or any code that it needs, ran behind. */
  guardsOf(test: FunctionDefinition): Guard[] {
    return [...new Set([test, ...this.of(test)].flatMap((unit) => this.stepFrom(unit).guards))];
  }

  /** Where the top level names a class. */
  usesOf(type: ClassDefinition): readonly Mention[] {
    return (this.classMentions.get(type) ?? []).filter(({ node }) => node !== type.name);
  }

  /** Itself included. */
  heirCount(type: ClassDefinition): number {
    return this.heirs.get(type)?.length ?? 0;
  }

  /** The statements at the top level that give a name its value. */
  bindersOf({ node, isWrite }: Mention): Node[] {
    if (node.kind !== "name" || isWrite) return [];
    for (let owner = enclosing(node, "function"); owner; owner = enclosing(owner, "function"))
      if (owner.name.start < node.start && this.locals.has(`${owner.start} ${node.id}`)) return [];
    return this.globalBinders(node.id);
  }

  private readonly globalBinders = remembered((name: string): Node[] =>
    bindersOf(this.file.module, name).filter((each) => each.kind !== "import" && !this.testClasses.has(each)),
  );

  private readonly classesAround = (owner: Node | undefined): ClassDefinition[] =>
    [...new Set(owner && this.heirs.get(owner)?.flatMap(({ lineage }) => lineage))].filter((each) =>
      contains(this.file.module, each),
    );

  private readonly membersOf = remembered((owner: Node | undefined) =>
    groupedBy(
      this.classesAround(owner)
        .flatMap(({ body }) => statementsIn(body))
        .flatMap((node) => namesBoundIn(node).map((name) => ({ name, node })))
        .filter(({ name, node }) => node.kind === "assignment" || hook.test(name)),
      ({ name }) => name,
    ),
  );

  private readonly moduleHooks = remembered((_: undefined) =>
    statementsIn(this.file.module.body).filter((each) => namesBoundIn(each).some((name) => hook.test(name))),
  );

  private readonly surroundingsOf = remembered((owner: Node | undefined): Node[] => [
    ...this.moduleHooks(undefined),
    ...[...this.membersOf(owner)].flatMap(([name, members]) =>
      hook.test(name) ? members.map(({ node }) => node) : [],
    ),
    ...this.classesAround(owner).flatMap((type) => [
      ...type.decorators,
      ...this.usesOf(type).flatMap(({ node }) => (node.parent?.kind === "call" ? [this.unitOf(node)] : [])),
    ]),
  ]);

  private readonly stepFrom = remembered((unit: Node) => {
    const mentions = this.mentions.get(unit) ?? [];
    const guards = new Set([
      ...(this.guards.get(unit) ?? []),
      ...mentions.flatMap(({ context }) => context.guard ?? []),
    ]);
    for (const { context } of guards) if (context.guard) guards.add(context.guard);
    const nodes = new Set([
      ...mentions.flatMap((mention): Node[] => {
        const { node, value } = mention;
        const isCode = value.kind === "function" || (value.kind === "class" && !this.testClasses.has(value.node));
        return [node, ...(isCode ? [value.node] : []), ...this.bindersOf(mention)];
      }),
      ...[...guards].flatMap(({ node, probes }) => [node, ...probes.map((probe) => probe.node)]),
    ]);
    return {
      guards: [...guards],
      reached: new Set([...nodes].flatMap((node) => (contains(this.file.module, node) ? [this.unitOf(node)] : []))),
      attributes: new Set(mentions.flatMap(({ node }) => (node.kind === "attribute" ? [node.name] : []))),
    };
  });
}

const byFlow = rememberedWeakly((_: AnalyzedFile["flow"]): { needs?: Needs } => ({}));

export function needsIn(file: AnalyzedFile): Needs {
  const known = byFlow(file.flow);
  known.needs ??= new Needs(file);
  return known.needs;
}
