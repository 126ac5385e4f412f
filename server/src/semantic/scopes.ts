import type { Command, Expression, FunctionDefinition, Lambda, Module, Node } from "../syntax/ast";
import { descendants } from "../syntax/walk";

/** The globals that some function declares, and so may rebind at any time. No function's body is parsed for this. */
export function declaredGlobals({ text, lines }: Module): string[] {
  if (!text.includes("global")) return [];
  return lines
    .filter(({ start }) => text.startsWith("global", start))
    .flatMap(({ start, end }) => /^global\s([^;]*)/.exec(text.slice(start, end))?.[1]?.match(/[^\s,\\]+/g) ?? []);
}

/** The plain names that a target binds: those of `a, *b = ...`, and none of `a.b = ...`. */
export function namesBoundBy(target: Expression): string[] {
  if (target.kind === "starred") return namesBoundBy(target.value);
  if (target.kind === "collection") return target.items.flatMap(namesBoundBy);
  return target.kind === "name" ? [target.id] : [];
}

/** What a function may do to the variables around it, whenever it is called. */
export interface OuterEffects {
  /** Those that it declares `nonlocal` or `global`. */
  readonly rebinds: readonly string[];
  /** What it assigns into, calls or calls a method of: `a.b` for `a.b[0] = 1` and for `a.b.append(1)`. */
  readonly changes: readonly { readonly object: Expression; readonly member: string | undefined }[];
}

const effectsByFunction = new WeakMap<Node, OuterEffects>();

export function outerEffectsOf(node: FunctionDefinition | Lambda): OuterEffects {
  // The body is read each time, so that whatever asks is seen to depend on it.
  const body = node.kind === "function" ? node.body : [node.result];
  let effects = effectsByFunction.get(node);
  if (!effects) {
    const nodes = body.flatMap((each: Node) => descendants(each));
    effects = {
      rebinds: nodes
        .filter((each): each is Command => each.kind === "nonlocal" || each.kind === "global")
        .flatMap((each) => each.values.flatMap(namesBoundBy)),
      changes: nodes.filter(({ kind }) => kind === "assignment" || kind === "call").flatMap(changesAt),
    };
    effectsByFunction.set(node, effects);
  }
  return effects;
}

function changesAt(node: Node): OuterEffects["changes"] {
  const changedBy = (target: Expression): OuterEffects["changes"] => {
    if (target.kind === "collection") return target.items.flatMap(changedBy);
    if (target.kind === "attribute") return [{ object: target.object, member: target.name }];
    return target.kind === "subscript" ? [{ object: target.object, member: undefined }] : [];
  };
  if (node.kind === "assignment") return node.targets.flatMap(changedBy);
  if (node.kind !== "call") return [];
  return node.callee.kind === "name" ? [{ object: node.callee, member: undefined }] : changedBy(node.callee);
}
