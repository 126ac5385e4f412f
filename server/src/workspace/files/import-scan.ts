export function modulesImportedBy(file: string, tree: { textOf(file: string): string | undefined }): Set<string> {
  const modules = new Set<string>();
  for (const [, from, list = ""] of (tree.textOf(file) ?? "").matchAll(
    /^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*|[^\r\n#]*)/gm,
  )) {
    if (from) modules.add(from);
    for (const name of list.match(/[\w.]+/g) ?? []) modules.add(from ? `${from}.${name}` : name);
  }
  return modules;
}
