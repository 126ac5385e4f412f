import type { Node } from "../../syntax/ast";
import { modulesOf } from "../../syntax/imports";
import { parseModule } from "../../syntax/module";
import { descendants } from "../../syntax/walk";
import { cachedByText } from "../../text/by-text";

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

/** The modules that a text imports. `from a import b` counts as `a` and as `a.b`, since `b` may be a module. */
export const importedModules = cachedByText((text: string): readonly string[] => {
  const mayImport = ({ kind, start, end }: Node): boolean =>
    kind !== "function" || text.slice(start, end).includes("import");
  return descendants(parseModule(text), mayImport)
    .filter((node) => node.kind === "import")
    .flatMap(modulesOf);
});
