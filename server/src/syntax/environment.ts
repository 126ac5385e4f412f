import type { Expression, Node } from "./ast";
import { lastName, literalText } from "./walk";

export interface EnvironmentSetting {
  readonly name: string;
  /** The string or the keyword that names the variable. */
  readonly key: Node;
  readonly value: Expression;
}

function isEnviron(expression: Expression | undefined): boolean {
  return expression !== undefined && expression.kind !== "call" && lastName(expression) === "environ";
}

function setting(key: Expression | undefined, value: Expression | undefined): EnvironmentSetting[] {
  const name = literalText(key);
  return key && value && name !== undefined ? [{ name, key, value }] : [];
}

/** The variables that one assignment or one call sets in `os.environ`. */
export function environmentSettings(node: Node): EnvironmentSetting[] {
  if (node.kind === "assignment") {
    return node.targets.flatMap((target) =>
      target.kind === "subscript" && isEnviron(target.object) ? setting(target.indices[0], node.value) : [],
    );
  }
  if (node.kind !== "call" || node.callee.kind !== "attribute" || !isEnviron(node.callee.object)) return [];
  const [first, second] = node.args;
  if (node.callee.name === "setdefault") return setting(first, second);
  if (node.callee.name !== "update") return [];
  return [
    ...(first?.kind === "dictionary" ? first.entries.flatMap((entry) => setting(entry.key, entry.value)) : []),
    ...node.keywords.flatMap((key) => (key.name ? [{ name: key.name, key, value: key.value }] : [])),
  ];
}
