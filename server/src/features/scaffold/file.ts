import type { Api, Catalog } from "../api/catalog";
import { leafOf } from "../api/names";
import { apisToTest, blankPattern, deviceTypeLine, type ScaffoldOptions, testClasses } from "./classes";
import { Imports, runTests } from "./imports";
import { snakeCase } from "./subject";

export interface Scaffold {
  /** What is tested, under full names. */
  readonly apis: readonly Api[];
  /** Proposed, from the root of a torch_npu checkout. */
  readonly path: string;
  readonly text: string;
  /** How many places in the text fail until the author fills them in. */
  readonly blanks: number;
}

/** The folders of torch_npu's test/ that hold the tests of one torch package. */
const folders: ReadonlyMap<string, string> = new Map([
  ...[
    "autograd",
    "distributed",
    "fx",
    "jit",
    "nn",
    "npu",
    "onnx",
    "optim",
    "package",
    "profiler",
    "testing",
    "utils",
  ].map((name): [string, string] => [name, name]),
  ["cuda", "npu"],
  ["_dynamo", "dynamo"],
  ["_inductor", "_inductor"],
  ["func", "functorch"],
]);

/** A new test file. Throws a UserError for a name that no test can be written for. */
export function scaffold(catalog: Catalog, names: readonly string[], options: ScaffoldOptions): Scaffold {
  const apis = apisToTest(catalog, names);
  const imports = new Imports(catalog);
  const { classes, usesDevice } = testClasses(catalog, apis, imports, options);
  const guard = mainGuard(imports);
  if (usesDevice) imports.refer("torch");
  const head = [
    commented(options.licenseHeader),
    docstring(apis),
    imports.statements(),
    usesDevice ? [deviceTypeLine] : [],
  ];
  const blocks = [
    head
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.join("\n"))
      .join("\n\n"),
    ...[...classes, guard].map((lines) => lines.join("\n")),
  ];
  const text = `${blocks.join("\n\n\n")}\n`;
  return { apis, path: proposedPath(apis), text, blanks: classes.join("\n").match(blankPattern)?.length ?? 0 };
}

export function mainGuard(imports: Imports): string[] {
  return ['if __name__ == "__main__":', `    ${imports.refer(runTests)}()`];
}

/** The text in the snippet syntax of LSP and VS Code, with a tab stop on each blank. One that is skipped still fails. */
export function asSnippet(text: string): string {
  let stop = 0;
  return text.replace(/[$\\}]/g, "\\$&").replace(blankPattern, (blank) => `\${${++stop}:${blank}}`);
}

/** Whatever the header holds, it stays a comment. */
function commented(header = ""): string[] {
  const text = header.replace(/^\uFEFF?(\s*[\r\n])?/, "").trimEnd();
  const lines = text === "" ? [] : text.split(/\r\n?|\n/);
  return lines.map((line) => (line.startsWith("#") ? line : `# ${line}`).replace(/[^\P{Cc}\t]/gu, " ").trimEnd());
}

export function docstringEntry({ name }: Api): string {
  return `- ${name}`;
}

function docstring(apis: readonly Api[]): string[] {
  return [
    '"""',
    "Check that these APIs behave on an NPU host as PyTorch documents them:",
    "",
    ...apis.map(docstringEntry),
    '"""',
  ];
}

/** The first API names the file. A member of Tensor gets a file of its own; those of other classes share one. */
function proposedPath([api]: readonly Api[]): string {
  const { name = "" } = api?.owner ?? api ?? {};
  const subject =
    api?.owner?.identity === "torch.Tensor" ? `tensor_${snakeCase(leafOf(api.name))}` : snakeCase(leafOf(name));
  const [, torchPackage = ""] = name.split(".").slice(0, -1);
  const folder = folders.get(torchPackage);
  const prefix = folder || torchPackage === "" ? "" : `${snakeCase(torchPackage)}_`;
  return `test/${folder ? `${folder}/` : ""}test_${prefix}${subject}_api.py`;
}
