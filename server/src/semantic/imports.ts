import type { Import, Module, Node } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { modulesOf } from "../syntax/imports";
import { withinLimits } from "../syntax/limits";
import { descendants } from "../syntax/walk";
import { rememberedWeakly } from "../text/remembered";

const importLike = /\bimport\b(?:[ \t]*\([^()]*\)|(?:\\\r?\n|[^\r\n])*)/g;
const longestModuleName = 200;

/** Every word of what looks like an import. A cheap way to rule a file out before `importedModules` parses it. */
export function importedWords(text: string): Set<string> {
  const statements = [...text.matchAll(importLike)].map((match) => {
    const before = text.slice(Math.max(0, match.index - longestModuleName), match.index).replace(/[\s\\]+$/, "");
    return `${before.slice(before.lastIndexOf(" ") + 1)} ${match[0]}`;
  });
  return new Set(statements.join(" ").match(/[\w\u0080-\uFFFF]+/g));
}

/** The modules that a file imports. `from a import b` counts as `a` and as `a.b`, since `b` may be a module. */
export const importedModules = rememberedWeakly(
  (module: Module): readonly string[] => withinLimits(() => importsIn(module).flatMap(modulesOf)) ?? [],
);

/** All of a file's import statements. Only the functions that have one are parsed. */
export function importsIn(module: Module): Import[] {
  const mayImport = (node: Node): boolean => node.kind !== "function" || textOf(module, node).includes("import");
  return module.sections
    .filter((section) => textOf(module, section).includes("import"))
    .flatMap((section) => section.statements().flatMap((statement) => descendants(statement, mayImport)))
    .filter((node) => node.kind === "import");
}
