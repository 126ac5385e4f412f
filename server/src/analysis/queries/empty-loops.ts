import type { Arm, Call, Expression, FunctionDefinition, Module, Name, Node } from "../../syntax/ast";
import { descendants, dottedName, lastName, outerFunctions, siblingsOf } from "../../syntax/walk";
import { contains } from "../../text/edits";
import { holdAllChecks, ownNodes } from "./checks";

/** In the text of any function that makes an empty container. */
export const spellsEmpty =
  /(=|\bin|[(,])\s*(\[(\s|#.*\n)*\]|\((\s|#.*\n)*\)|\{(\s|#.*\n)*\}|(list|tuple|set|dict)\(\)|range\(0\))/;
/** They give nothing if any argument is empty. */
const iterates = /^(list|tuple|set|sorted|reversed|enumerate|zip|product)$/;
const views = /^(items|keys|values)$/;

/** A use of a name that cannot add to what it holds. */
function isOnlyIterated(node: Node): boolean {
  const { parent } = node;
  if (parent?.kind === "clause") return parent.source === node;
  if (parent?.kind === "arm") return parent.test === node;
  if (parent?.kind === "attribute") return views.test(parent.name);
  return parent?.kind === "call" && (iterates.test(lastName(parent) ?? "") || lastName(parent) === "len");
}

/** Tells which of one function's expressions are empty. */
class Emptiness {
  private readonly names: readonly Name[];

  constructor(
    private readonly owner: FunctionDefinition,
    private readonly emptyParameters: readonly string[] = [],
  ) {
    this.names = owner.body.flatMap((statement) => descendants(statement)).filter((node) => node.kind === "name");
  }

  loops(): Arm[] {
    return ownNodes(this.owner)
      .filter((node) => node.kind === "arm")
      .filter((arm) => arm.keyword === "for" && this.holds(arm.test));
  }

  holds(node: Expression | undefined): boolean {
    switch (node?.kind) {
      case "collection":
        return node.items.length === 0;
      case "dictionary":
        return node.entries.length === 0;
      case "comprehension":
        return node.clauses.some(({ target, source }) => target !== undefined && this.holds(source));
      case "name":
        return this.holdsOfName(node);
      case "call":
        return node.keywords.length === 0 && this.holdsOfCall(node);
      default:
        return false;
    }
  }

  private holdsOfCall(call: Call): boolean {
    const { callee, args } = call;
    const name = lastName(call) ?? "";
    if (callee.kind === "attribute" && views.test(name)) return this.holds(callee.object);
    if (name === "range") return args.length === 1 && args[0]?.kind === "constant" && args[0].value === 0;
    if (args.length === 0) return callee.kind === "name" && /^(list|tuple|set|dict)$/.test(name);
    return iterates.test(name) && args.some((each) => this.holds(each));
  }

  /** It is given one value, and none of its other uses can change that. */
  private holdsOfName(name: Name): boolean {
    const others = this.names.filter((each) => each.id === name.id && each !== name);
    if (this.emptyParameters.includes(name.id)) return others.every(isOnlyIterated);
    const [first, ...rest] = others;
    const statement = first?.parent;
    if (statement?.kind !== "assignment" || statement.operator || statement.targets.length > 1) return false;
    const comesFirst = siblingsOf(statement).some((each) => each.start > statement.start && contains(each, name));
    return statement.targets[0] === first && comesFirst && rest.every(isOnlyIterated) && this.holds(statement.value);
  }
}

/** A test's loops over nothing, and its calls of the file's helpers whose only checks are in such a loop. */
export function emptyLoopsIn(module: Module, test: FunctionDefinition): (Arm | Call)[] {
  const emptiness = new Emptiness(test);
  const checksNothing = ({ callee, args, keywords }: Call): boolean => {
    const [, self, name] = /^(self\.)?(\w+)$/.exec(dottedName(callee) ?? "") ?? [];
    const given = [...args, ...keywords.map(({ value }) => value)];
    if (!name || args.some(({ kind }) => kind === "starred") || !given.some((each) => emptiness.holds(each)))
      return false;
    const [helper, namesake] = outerFunctions(module.body).filter((each) => each.name.id === name);
    if (!helper || namesake || helper.decorators.length > 0) return false;
    const parameters = helper.parameters.slice(self ? 1 : 0).filter(({ name, mode }, index) => {
      const value = (mode === "plain" && args[index]) || keywords.find((keyword) => keyword.name === name)?.value;
      return emptiness.holds(value);
    });
    const names = parameters.map((parameter) => parameter.name);
    return holdAllChecks(module, helper, new Emptiness(helper, names).loops());
  };
  const calls = ownNodes(test).filter((node) => node.kind === "call");
  return [...emptiness.loops(), ...calls.filter(checksNothing)];
}
