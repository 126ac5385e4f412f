import type { Catalog } from "../api/catalog";
import { blankPattern } from "./blanks";
import { definitions, deviceTypeLine, type ScaffoldOptions } from "./classes";
import { conventions } from "./conventions";
import { Imports } from "./imports";
import type { Subject } from "./subject";

/** The text of a new test file. */
export function scaffold(catalog: Catalog, subjects: readonly Subject[], options: ScaffoldOptions): string {
  const imports = new Imports();
  const { blocks, usesDevice } = definitions(catalog, subjects, imports, options);
  const guard = mainGuard(imports, options);
  const device = usesDevice ? [imports.resolve(deviceTypeLine)] : [];
  const head = [commented(options.licenseHeader), docstring(subjects), imports.statements(), device]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"));
  return `${[head.join("\n\n"), ...blocks, guard].join("\n\n\n")}\n`;
}

export function mainGuard(imports: Imports, { repository = "torch_npu" }: ScaffoldOptions): string {
  return imports.resolve(`if __name__ == "__main__":\n    ${conventions[repository].runTests}()`);
}

/** How many places in the text fail until the author fills them in. */
export function blanksIn(text: string): number {
  return text.match(blankPattern)?.length ?? 0;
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

export function docstringEntry({ asked }: Subject): string {
  return `- ${asked.name}`;
}

function docstring(subjects: readonly Subject[]): string[] {
  return [
    '"""',
    "Check that these APIs behave on an NPU host as PyTorch defines them:",
    "",
    ...subjects.map(docstringEntry),
    '"""',
  ];
}
