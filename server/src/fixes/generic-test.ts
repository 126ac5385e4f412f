import type { AnalyzedFile } from "../analysis/file";
import { commonDeviceType, dtypesIfNpu } from "../facts/test-framework";
import { qualifiedName } from "../semantic/names";
import type { Expression, FunctionDefinition } from "../syntax/ast";
import { type Change, importsBefore } from "../syntax/changes";
import { indentationAt, lineEnd, lineStart, newlineAt, textOf } from "../syntax/edits";
import { insert, replace } from "../text/edits";

// A device-generic test is made for the NPU by itself, unless its decorators keep it away or give it dtypes that it lacks.

function decoratorOf(test: FunctionDefinition, name: string): Expression | undefined {
  return test.decorators.find(
    (each) => qualifiedName(each.kind === "call" ? each.callee : each) === `${commonDeviceType}.${name}`,
  );
}

const narrower: Readonly<Record<string, string>> = {
  double: "float",
  float64: "float32",
  cdouble: "cfloat",
  complex128: "complex64",
};

/** The same list in 32 bits, if a test has no dtypes but those that the NPU cannot compute in. */
function narrowedDtypes({ module }: AnalyzedFile, test: FunctionDefinition): string | undefined {
  const call = decoratorOf(test, "dtypes");
  if (call?.kind !== "call" || decoratorOf(test, dtypesIfNpu.text) || call.keywords.length > 0) return undefined;
  const names = call.args.map((each) => {
    const name = narrower[qualifiedName(each)?.replace(/^torch\./, "") ?? ""];
    return name && textOf(module, each).replace(/\w+$/, name);
  });
  return names.length > 0 && names.every(Boolean) ? names.join(", ") : undefined;
}

export function hasOnlyWideDtypes(file: AnalyzedFile, test: FunctionDefinition): boolean {
  return narrowedDtypes(file, test) !== undefined;
}

export function genericTestChanges(file: AnalyzedFile, test: FunctionDefinition): Change[] {
  const { module } = file;
  const { text } = module;
  const changes: Change[] = [];
  const onlyCpu = decoratorOf(test, "onlyCPU");
  if (onlyCpu)
    changes.push(replace({ start: lineStart(text, onlyCpu.start), end: lineEnd(text, onlyCpu.end).end }, ""));
  const [list, call] = [narrowedDtypes(file, test), decoratorOf(test, "dtypes")];
  const beside = importsBefore(module, test).find(({ statement }) => statement.from === commonDeviceType)?.alias;
  if (list && call?.kind === "call" && beside) {
    // PyTorch looks up the dtypes of a class's first test under `privateuse1`, and those of the rest under `npu`.
    const lines = [
      `@${dtypesIfNpu.text}(${list})`,
      `@${textOf(module, call.callee)}(${list}, device_type="privateuse1")`,
    ];
    const start = newlineAt(text, call.end) + indentationAt(text, call.start);
    changes.push(
      insert(lineEnd(text, call.end).start, lines.map((line) => start + line).join("")),
      ...dtypesIfNpu.needs.map((need) => ({ ...need, beside, user: call })),
    );
  }
  return changes;
}
