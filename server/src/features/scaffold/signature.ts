import type { Definition, RequiredParameter } from "../../facts/api";
import type { FunctionDefinition, Module, Statement } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { lastName } from "../../syntax/walk";

function called(module: Module, node: FunctionDefinition, isBound: boolean): Omit<Definition, "kind"> {
  const parameters = node.parameters.slice(isBound ? 1 : 0);
  const required = parameters.flatMap((each): RequiredParameter[] => {
    if (each.fallback || each.mode.startsWith("*")) return [];
    const type = /:\s*(torch\.)?Tensor\b/.test(textOf(module, each)) || /^(input|tensor|x)$/.test(each.name);
    return [
      { name: each.name, type: type ? "tensor" : undefined, keywordOnly: each.mode === "keyword-only" || undefined },
    ];
  });
  const isOpaque = parameters.length > 0 && parameters.every(({ mode }) => mode.startsWith("*"));
  return {
    signature: `(${parameters.map((each) => textOf(module, each)).join(", ")})`,
    required: isOpaque ? undefined : required,
  };
}

function named(block: readonly Statement[], name: string): Statement | undefined {
  return block.find((each) => (each.kind === "function" || each.kind === "class") && each.name.id === name);
}

/** Of a function or a class that a module defines or, with `member`, of a method that the class does. */
export function definitionIn(module: Module, name: string, member?: string): Definition | undefined {
  const node = named(module.body, name);
  if (node?.kind === "function") return member ? undefined : { kind: "function", ...called(module, node, false) };
  if (node?.kind !== "class") return undefined;
  const method = member ? named(node.body, member) : (named(node.body, "__init__") ?? named(node.body, "__new__"));
  if (method?.kind !== "function") return member ? undefined : { kind: "class" };
  const decorators = method.decorators.map(lastName);
  if (decorators.includes("property")) return { kind: "property" };
  const isStatic = decorators.includes("staticmethod") || decorators.includes("classmethod");
  const kind = member ? (isStatic ? "static method" : "method") : "class";
  return { kind, ...called(module, method, !decorators.includes("staticmethod")) };
}
