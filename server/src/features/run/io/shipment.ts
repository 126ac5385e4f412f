import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { importedModules } from "../../../semantic/imports";
import { sourceAt } from "../../../workspace/files/neighbours";
import { ancestorsOf, isInside, relativePath } from "../../../workspace/files/paths";
import { rootOf } from "./logs";

/** What is sent to an environment that does not have a test file. Paths are from the temporary folder there. */
export interface Shipment {
  readonly file: string;
  readonly files: Readonly<Record<string, Buffer>>;
}

/** In the folders above a test, these change how it is collected. */
const companions = ["__init__.py", "conftest.py", "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"];

/** The file, its companions, and the project's files that any of them imports. The parser must be loaded. */
export function filesBehind(file: string): string[] {
  const root = rootOf(file);
  const { neighbours } = sourceAt(file, "");
  const above = ancestorsOf(path.dirname(file)).filter((folder) => isInside(root, folder));
  const beside = above.flatMap((folder) => companions.map((name) => path.join(folder, name))).filter(existsSync);
  const files = new Set([file, ...beside]);
  for (const each of files) {
    const from = each.endsWith(".py") ? neighbours?.at(each) : undefined;
    const module = from?.module();
    for (const name of module ? importedModules(module) : []) {
      for (const imported of from?.imported(name) ?? []) files.add(imported.file);
    }
  }
  return [...files];
}

export function shipmentOf(file: string): Shipment {
  const [root, files] = [rootOf(file), filesBehind(file)];
  // Outside any project, a test may import from a folder above its own.
  const top = ancestorsOf(root).find((folder) => files.every((each) => isInside(folder, each))) ?? root;
  const there = (each: string): string => `/${relativePath(path.dirname(top), each)}`;
  return { file: there(file), files: Object.fromEntries(files.map((each) => [there(each), readFileSync(each)])) };
}
