import path from "node:path";
import type { Definition } from "../../../facts/api";
import { parseModule } from "../../../syntax/module";
import { disk, orNothing } from "../../../workspace/files/tree";
import { engineReady } from "../../check/io/check";
import { operatorOf } from "../schema";
import { definitionIn } from "../signature";

/** A module's own file and, since a package gathers the names of its modules, the files beside that. */
function filesOf(checkout: string, module: readonly string[]): string[] {
  const folder = path.join(checkout, ...module);
  const inside = disk.namesIn(folder).filter((name) => name.endsWith(".py"));
  return [`${folder}.py`, ...["__init__.py", ...inside].map((name) => path.join(folder, name))];
}

function inSource(checkout: string, name: string): [string, Definition][] {
  const parts = name.replace(/^torch\.npu\./, "torch_npu.npu.").split(".");
  // A function or a class, and else a member of a class.
  for (const depth of [1, 2].filter((each) => each < parts.length)) {
    const [own = "", member] = parts.slice(-depth);
    for (const text of filesOf(checkout, parts.slice(0, -depth)).map((file) => disk.textOf(file) ?? "")) {
      const module = new RegExp(`^(def|class) ${own}\\b`, "m").test(text) && orNothing(parseModule)(text);
      const [outer, inner] = module ? [definitionIn(module, own), definitionIn(module, own, member)] : [];
      if (!outer || !inner) continue;
      const owner: [string, Definition][] = member ? [[name.slice(0, -member.length - 1), outer]] : [];
      return [...owner, [name, inner]];
    }
  }
  return [];
}

function inSchemas(opPlugin: string, name: string): [string, Definition][] {
  const text = disk.textOf(path.join(opPlugin, "op_plugin/config/op_plugin_functions.yaml")) ?? "";
  const leaf = /^torch_npu\.(\w+)$/.exec(name)?.[1];
  const custom = /^custom:\s*$.*?(?=^\w|(?!.))/ms.exec(text)?.[0] ?? "";
  const schema = leaf && new RegExp(`- func: *["']?(${leaf}[.(].*?)["']?\\s*$`, "m").exec(custom)?.[1];
  const operator = schema ? operatorOf(schema) : undefined;
  return operator ? [[name, operator.definition]] : [];
}

/** What the checkouts' own source says of `torch.npu` and `torch_npu` names. It is read, and not run. */
export async function definitionsInCheckouts(
  names: readonly string[],
  checkout: string | undefined,
  opPlugin: string | undefined,
): Promise<[string, Definition][]> {
  await engineReady();
  return names.flatMap((name) => {
    const operator = opPlugin ? inSchemas(opPlugin, name) : [];
    return operator.length > 0 || !checkout ? operator : inSource(checkout, name);
  });
}
