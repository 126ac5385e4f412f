import type { Import, Module, Node } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { modulesOf } from "../syntax/imports";
import { withinLimits } from "../syntax/limits";
import { parseModule } from "../syntax/module";
import { descendants } from "../syntax/walk";
import { cachedByText } from "../text/by-text";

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

/**
 * The modules that a text imports, or none if it is past the limits. `from a import b` counts as `a` and as `a.b`,
 * since `b` may be a module.
 */
export const importedModules = cachedByText(
  (text: string): readonly string[] => withinLimits(() => importsIn(parseModule(text)).flatMap(modulesOf)) ?? [],
);

/** All of a file's import statements. Only the functions that have one are parsed. */
export function importsIn(module: Module): Import[] {
  const mayImport = (node: Node): boolean => node.kind !== "function" || textOf(module, node).includes("import");
  return descendants(module, mayImport).filter((node) => node.kind === "import");
}
