import { type Class, optionsOf, type Tensor, type Value } from "../../analysis/domain/values";
import type { CallEvent, Flow, Mention } from "../../analysis/flow";
import type { Alias, Import } from "../../syntax/ast";
import { pathImported } from "../../syntax/imports";
import { statementsIn } from "../../syntax/walk";
import type { Api, Catalog } from "./catalog";

const classOfTensor: Readonly<Record<Tensor["type"], string | undefined>> = {
  tensor: "torch.Tensor",
  storage: "torch.TypedStorage",
  "untyped-storage": "torch.UntypedStorage",
  packed: "torch.nn.utils.rnn.PackedSequence",
  any: undefined,
};

/** The dotted name that one name of an import statement brings in. */
export function importedName(alias: Alias): string {
  return pathImported(alias.parent as Import, alias);
}

/** Tells which API a name or an attribute in one file stands for. */
export class Mentions {
  private readonly makers = new Map<unknown, CallEvent>();

  constructor(
    private readonly catalog: Catalog,
    flow: Flow,
  ) {
    for (const call of flow.calls) this.makers.set(call.node, call);
  }

  /** More than one where the paths through the code disagree; none where the flow does not know. */
  apisOf({ node, value, owner }: Mention): Api[] {
    const members =
      node.kind === "attribute" && owner ? optionsOf(owner).flatMap((each) => this.membersOf(each, node.name)) : [];
    if (members.length > 0) return members;
    return optionsOf(value).flatMap((each) => (each.kind === "reference" ? [this.catalog.resolve(each.path)] : []));
  }

  /** Whether the flow knows enough of an attribute's object to tell if the attribute is some API. */
  knowsOwnerOf({ owner }: Mention): boolean {
    const isKnown = (value: Value): boolean => {
      if (value.kind === "tensor") return value.type !== "any";
      if (value.kind !== "instance" || typeof value.of !== "string") return value.kind !== "unknown";
      return this.catalog.resolve(`${value.of}.member`).owner !== undefined;
    };
    return owner !== undefined && optionsOf(owner).every(isKnown);
  }

  private membersOf(owner: Value, member: string): Api[] {
    const apis = this.classesOf(owner, member).map((name) => this.catalog.resolve(`${name}.${member}`));
    const api = apis.find((each) => each.definition) ?? apis.find((each) => each.owner);
    return api ? [api] : [];
  }

  /** The classes that may supply a member of this value, the most specific first. */
  private classesOf(value: Value, member: string): string[] {
    if (value.kind === "instance") return typeof value.of === "string" ? [value.of] : basesSupplying(value.of, member);
    if (value.kind !== "tensor") return [];
    const general = classOfTensor[value.type];
    // The flow keeps no storage's class, but it does keep the call that placed it.
    const maker = value.type === "storage" ? this.makers.get(value.at?.by)?.path : undefined;
    return [...(maker?.endsWith("Storage") ? [maker] : []), ...(general ? [general] : [])];
  }
}

function basesSupplying({ node, bases }: Class, member: string): string[] {
  if (statementsIn(node.body).some((each) => each.kind === "function" && each.name.id === member)) return [];
  return bases.flatMap((base) => {
    if (base.kind === "class") return basesSupplying(base, member);
    return base.kind === "reference" ? [base.path] : [];
  });
}
