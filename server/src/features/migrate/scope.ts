import type { AnalyzedFile } from "../../analysis/file";
import { needsIn } from "../../analysis/queries/needs";
import { isTestName } from "../../semantic/tests";
import type { FunctionDefinition, Module, Node } from "../../syntax/ast";
import { enclosing, outerFunctions } from "../../syntax/walk";
import { contains, indexAt, type Span } from "../../text/edits";
import { say, UserError } from "../../text/localized";
import { remembered } from "../../text/remembered";

/** `Class.name` or `name`, which finds a function again in another version of its file. */
export function idOf(node: FunctionDefinition): string {
  const owner = enclosing(node, "class");
  return owner ? `${owner.name.id}.${node.name.id}` : node.name.id;
}

export function testsIn(module: Module): FunctionDefinition[] {
  return outerFunctions(module.body).filter(({ name }) => isTestName(name.id));
}

/** Selects the ids that `name`, `Class` or `Class.name` means or, if there is none, those that contain it. */
export function isCalled(ids: readonly string[], name: string): (id: string) => boolean {
  const isExact = (id: string): boolean => id === name || id.split(".").includes(name);
  return ids.some(isExact) ? isExact : (id: string): boolean => id.includes(name);
}

export function testsCalled(module: Module, name: string): string[] {
  const ids = testsIn(module).map(idOf);
  return ids.filter(isCalled(ids, name));
}

export function noSuchTest(name: string): UserError {
  return new UserError(say(`no test is named "${name}"`, `没有名为“${name}”的测试`));
}

/** Some tests of a file, with all the code that they need. */
export class Scope {
  readonly tests: readonly FunctionDefinition[];
  /** In text order. None lies inside another. */
  private readonly units: readonly Node[];

  constructor(
    readonly file: AnalyzedFile,
    ids: readonly string[],
    withNeeds = true,
  ) {
    const wanted = new Set(ids);
    this.tests = ids.length > 0 ? testsIn(file.module).filter((test) => wanted.has(idOf(test))) : [];
    const units = this.tests.flatMap((test) => [test, ...(withNeeds ? needsIn(file).of(test) : [])]);
    const sorted = [...new Set(units)].sort((a, b) => a.start - b.start || b.end - a.end);
    let end = -1;
    this.units = sorted.filter((unit) => {
      const isNew = unit.end > end;
      end = Math.max(end, unit.end);
      return isNew;
    });
  }

  has(span: Span): boolean {
    const unit = this.units[indexAt(this.units, span.end)];
    return unit !== undefined && contains(unit, span);
  }

  /** The other tests that need one of these places. */
  othersNeeding(places: readonly Span[]): FunctionDefinition[] {
    const needs = needsIn(this.file);
    const holds = remembered((unit: Node) => places.some((place) => contains(unit, place)));
    const own = new Set(this.tests);
    const tests = places.length > 0 ? testsIn(this.file.module) : [];
    return tests.filter((test) => !own.has(test) && [test, ...needs.of(test)].some(holds));
  }
}
