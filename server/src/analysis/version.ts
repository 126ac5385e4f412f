import type { FunctionDefinition, Module } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { outerFunctions } from "../syntax/walk";

/** One version of the checked file. */
export class Version {
  /** Two versions with the same outline have the same functions at the same indexes. */
  readonly functions: readonly FunctionDefinition[];
  readonly indexes: ReadonlyMap<unknown, number>;

  constructor(readonly module: Module) {
    this.functions = outerFunctions(module.body);
    this.indexes = new Map(this.functions.map((node, index) => [node, index]));
  }

  answer(query: Query): string | undefined {
    if (typeof query !== "number") return query(this);
    const node = this.functions[query];
    return node && textOf(this.module, node);
  }
}

/** Something that can be asked of any version, so it holds no node. A number asks for the text of that function. */
export type Query = number | ((version: Version) => string);

/** All of the code but its functions' bodies. */
export function outline({ module: { text, lines }, functions }: Version): string {
  const kept: string[] = [];
  let next = 0;
  for (const { start, end, indent } of lines) {
    while (start >= (functions[next]?.end ?? text.length)) next++;
    if (start <= (functions[next]?.name.start ?? text.length)) kept.push(`${indent} ${text.slice(start, end)}`);
  }
  return kept.join("\n");
}

export function functionMentions(index: number, pattern: RegExp): Query {
  return (version: Version): string => `${pattern.test(version.answer(index) ?? "")}`;
}
