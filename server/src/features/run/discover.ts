import type { Neighbours } from "../../semantic/project";
import { testCasesOf } from "../../semantic/tests";
import type { ClassDefinition, FunctionDefinition, Module } from "../../syntax/ast";
import { contains, type Span } from "../../text/edits";

export interface TestMethod extends Span {
  readonly name: string;
  readonly nameSpan: Span;
  /** It may run under longer names, as `test_add` does as `test_add_npu_float32`. */
  readonly mayExpand: boolean;
}

export interface TestClass extends Span {
  readonly name: string;
  readonly nameSpan: Span;
  /** It runs once for each device, as `TestAdd` does as `TestAddCPU` and `TestAddNPU`. */
  readonly deviceGeneric: boolean;
  /** With those that it inherits. One from another file has the span of this class's name. */
  readonly tests: readonly TestMethod[];
}

/** A test method, or with no `test` its whole class. */
export interface TestId {
  readonly className: string;
  readonly test?: string;
  /** Only this one of the tests that are generated from the method. */
  readonly generated?: string;
}

export type MethodId = Required<Pick<TestId, "className" | "test">>;

/** The classes that unittest would load from a file. With no neighbours, a base from another file is judged by its name. */
export function discoverTests(module: Module, neighbours?: Neighbours): TestClass[] {
  return testCasesOf({ module, neighbours }).map(({ node, isDeviceGeneric, tests }) => {
    const own = spansOf(node);
    const methods = tests.map((test) => ({
      ...(contains(module, test) ? spansOf(test) : { ...own.nameSpan, name: test.name.id, nameSpan: own.nameSpan }),
      mayExpand: isDeviceGeneric || test.decorators.length > 0,
    }));
    return { ...own, deviceGeneric: isDeviceGeneric, tests: methods };
  });
}

function spansOf({ start, end, name }: ClassDefinition | FunctionDefinition): Span & { name: string; nameSpan: Span } {
  return { start, end, name: name.id, nameSpan: { start: name.start, end: name.end } };
}
