import type { Guard, Mention } from "../../analysis/flow";
import { needsIn } from "../../analysis/queries/needs";
import { namesBoundIn } from "../../semantic/globals";
import { isTest, isTestName } from "../../semantic/tests";
import type { ClassDefinition, FunctionDefinition, Module, Node } from "../../syntax/ast";
import { indentationAt, insertLineAbove, lineEnd, lineStart, removeStatement, textOf } from "../../syntax/edits";
import { ifSound } from "../../syntax/soundness";
import { docstringOf, enclosing, lastName, outerFunctions, statementsIn } from "../../syntax/walk";
import { contains, type Edit, replace } from "../../text/edits";
import type { Scope } from "./scope";

// A guard that other tests share would open for them too. These edits give the chosen tests a copy of their own, and
// change what no test does.

/** One step. What it copies may be shared in its turn, as when one flag is made of another. */
export function unsharingEdits(scope: Scope): Edit[] {
  const { file, tests } = scope;
  const guards = new Set(tests.flatMap((test) => needsIn(file).guardsOf(test)));
  const shared = placesOf([...guards]).filter(
    (place) => contains(file.module, place) && scope.othersNeeding([place]).length > 0,
  );
  const marks = shared.flatMap((node) => handedDown(scope, node));
  return ifSound(file.module, marks.length > 0 ? marks : tests.flatMap((test) => copiedFlags(scope, test, shared)));
}

/** The conditions, and the questions from which they take their answers. */
export function placesOf(guards: readonly Guard[]): Node[] {
  return [...new Set(guards.flatMap(({ node, probes }) => [node, ...probes.map((probe) => probe.node)]))];
}

/** Source for a new place, with its later lines indented to suit. A string that spans lines must stay as it is. */
function movedTo(module: Module, node: Node, offset: number): string {
  const source = textOf(module, node);
  const [from, to] = [indentationAt(module.text, node.start), indentationAt(module.text, offset)];
  return /"""|'''|\\[\r\n]/.test(source) ? source : source.replaceAll(`\n${from}`, `\n${to}`);
}

/** A skip on a class goes on each of its tests, and `pytestmark` on each test or class of the file. */
function handedDown(scope: Scope, mark: Node): Edit[] {
  const { module } = scope.file;
  const { parent } = mark;
  const decorate = (each: Node): Edit => insertLineAbove(module, each.start, `@${movedTo(module, mark, each.start)}`);
  if (parent?.kind === "class" && parent.decorators.some((each) => each === mark) && hasAllItsTests(scope, parent)) {
    const line = { start: lineStart(module.text, mark.start), end: lineEnd(module.text, mark.end).end };
    const isAlone = /^\s*@\s*$/.test(module.text.slice(line.start, mark.start) + module.text.slice(mark.end, line.end));
    return isAlone ? [replace(line, ""), ...outerFunctions(parent.body).filter(isTest).map(decorate)] : [];
  }
  if (parent?.kind !== "assignment" || parent.parent !== module || mark.kind !== "call") return [];
  const removal = namesBoundIn(parent).join() === "pytestmark" ? removeStatement(module, parent) : undefined;
  const marked = statementsIn(module.body).filter(
    (each) => (each.kind === "function" && isTest(each)) || (each.kind === "class" && isCollected(scope, each)),
  );
  return removal ? [removal, ...marked.map(decorate)] : [];
}

function isCollected({ file }: Scope, type: ClassDefinition): boolean {
  const lineage = file.flow.classes.find(({ node }) => node === type)?.lineage ?? [];
  return type.name.id.includes("Test") || lineage.some(({ body }) => outerFunctions(body).some(isTest));
}

/** None is inherited, handed to a subclass or made by other code, and so would lose the skip. */
function hasAllItsTests({ file }: Scope, type: ClassDefinition): boolean {
  const needs = needsIn(file);
  const { lineage = [], bases = [] } = file.flow.classes.find(({ node }) => node === type) ?? {};
  return (
    needs.heirCount(type) === 1 &&
    lineage.every((each) => each === type || !outerFunctions(each.body).some(isTest)) &&
    bases.every((base) => /Case$|\.object$/.test(base)) &&
    needs
      .usesOf(type)
      .every(({ node }) => node.parent?.kind === "call" && /^instantiate_/.test(lastName(node.parent) ?? "")) &&
    type.body.every((each) => each.kind === "function" || each.kind === "expression" || isPlainAssignment(each))
  );
}

function isPlainAssignment(statement: Node): boolean {
  return statement.kind === "assignment" && !namesBoundIn(statement).some(isTestName);
}

/** A flag, a decorator or a device that the top level works out is worked out again for the test. */
function copiedFlags({ file }: Scope, test: FunctionDefinition, shared: readonly Node[]): Edit[] {
  const { module, flow } = file;
  const needs = needsIn(file);
  const definitionOf = (mention: Mention): (Node & { kind: "assignment" }) | undefined => {
    const [binder, ...more] = needs.bindersOf(mention);
    if (binder?.kind !== "assignment" || binder.parent !== module || more.length > 0) return undefined;
    return binder.targets.length === 1 && binder.targets[0]?.kind === "name" && !binder.operator ? binder : undefined;
  };
  const leadsToShared = (binder: Node, depth = 0): boolean =>
    shared.some((place) => contains(binder, place)) ||
    (depth < 3 &&
      flow.mentionsIn(binder).some((each) => {
        const next = definitionOf(each);
        return next !== undefined && leadsToShared(next, depth + 1);
      }));
  const first = test.body.find((each) => each !== docstringOf(test.body));
  const mentions = new Map(flow.mentionsIn(test).map((each) => [each.node, each]));
  return [...mentions.values()].flatMap((mention): Edit[] => {
    const { node } = mention;
    const binder = definitionOf(mention);
    if (!binder || !leadsToShared(binder)) return [];
    if (node.start > test.name.start)
      return first && first.start > lineEnd(module.text, test.name.end).start && enclosing(node, "function")
        ? [insertLineAbove(module, first.start, movedTo(module, binder, first.start))]
        : [];
    const source = movedTo(module, binder.value, node.start);
    return [replace(node, /^(call|name|attribute)$/.test(binder.value.kind) ? source : `(${source})`)];
  });
}
