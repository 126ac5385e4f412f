import path from "node:path";
import type { FileTree } from "../../semantic/files";
import { importedWords } from "../../semantic/imports";
import { groupedBy } from "../../text/grouping";

function moduleName(file: string): string {
  const name = path.basename(file, ".py");
  return name === "__init__" ? path.basename(path.dirname(file)) : name;
}

/**
 * Each file after those that it may import, and after conftest.py. A helper's guard opens when the helper is migrated,
 * and only then can the code behind it follow.
 */
export function helpersFirst<File extends { readonly path: string }>(files: readonly File[], tree: FileTree): File[] {
  const byName = groupedBy(files, (file) => moduleName(file.path));
  const seen = new Set<File>();
  const ordered: File[] = [];
  const visit = (file: File): void => {
    if (seen.has(file)) return;
    seen.add(file);
    for (const name of [...importedWords(tree.textOf(file.path) ?? ""), "conftest"]) byName.get(name)?.forEach(visit);
    ordered.push(file);
  };
  files.forEach(visit);
  return ordered;
}
