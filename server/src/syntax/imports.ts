import type { Alias, Compound, Import, Node } from "./ast";
import { lastName, literalText } from "./walk";

/** `from module import name`, where the module may be nothing but dots. */
export function memberPath(module: string, name: string): string {
  return module.endsWith(".") ? module + name : `${module}.${name}`;
}

/** The full path of what an alias imports. */
export function pathImported({ from }: Import, alias: Alias): string {
  return from === undefined ? alias.name : memberPath(from, alias.name);
}

export function nameBound(alias: Alias): string {
  return alias.as ?? alias.name.split(".")[0] ?? alias.name;
}

/** The path that an alias's name stands for. `import a.b` binds just `a`. */
export function pathBound(statement: Import, alias: Alias): string {
  return statement.from === undefined && !alias.as ? nameBound(alias) : pathImported(statement, alias);
}

/** The modules that a statement may load: `from a import b` loads `a`, and `a.b` if that is a module. */
export function modulesOf(statement: Import): string[] {
  const paths = statement.aliases.filter((alias) => alias.name !== "*").map((alias) => pathImported(statement, alias));
  return statement.from === undefined ? paths : [statement.from, ...paths];
}

/** The modules that an import statement, `importlib.import_module("a")` or `__import__("a")` loads. */
export function modulesLoadedBy(node: Node): string[] {
  if (node.kind === "import") return modulesOf(node);
  if (node.kind !== "call" || !/^(import_module|importorskip|__import__)$/.test(lastName(node) ?? "")) return [];
  const module = literalText(node.args[0]);
  if (module === undefined) return [];
  const fromList = node.args[3] ?? node.keywords.find((keyword) => keyword.name === "fromlist")?.value;
  const names = fromList?.kind === "collection" ? fromList.items.flatMap((item) => literalText(item) ?? []) : [];
  return [module, ...names.map((name) => `${module}.${name}`)];
}

/** `if __name__ == "__main__":` */
export function isMainGuard(node: Node): node is Compound {
  const test = node.kind === "if" ? node.arms[0]?.test : undefined;
  if (test?.kind !== "comparison" || test.operators[0] !== "==") return false;
  const { operands } = test;
  return (
    operands.some((each) => lastName(each) === "__name__") && operands.some((each) => literalText(each) === "__main__")
  );
}

/** A branch that only a type checker or a script takes, or nothing does. */
export function neverRunsOnImport(node: Node): boolean {
  const test = node.kind === "arm" ? node.test : undefined;
  const isOff = test && (lastName(test) === "TYPE_CHECKING" || (test.kind === "constant" && test.value === false));
  return Boolean(isOff) || isMainGuard(node);
}
