import { packedFields } from "../../facts/operations";
import type { Attribute } from "../../syntax/ast";
import { lastName } from "../../syntax/walk";
import { deviceOf, typeOfDevice } from "../device-names";
import { askingFor, flag } from "../domain/flags";
import { elementOf, join } from "../domain/join";
import {
  type Callable,
  type Class,
  type Instance,
  isNone,
  pathOf,
  reference,
  type Tensor,
  tensor,
  tensorOf,
  unknown,
  type Value,
} from "../domain/values";
import { placementOf } from "../models/modules";
import { packedField } from "../models/packed";
import { shapeOf } from "../models/tensors";
import { testIsCuda } from "./comparisons";
import { runBody } from "./functions";
import type { Interpreter } from "./interpreter";

export function attributeOf(machine: Interpreter, owner: Value, node: Attribute): Value {
  const { name } = node;
  const source = tensorOf(owner);
  if (source) return tensorAttribute(machine, source, node);
  switch (owner.kind) {
    case "reference":
      return reference(machine.paths.member(owner.path, name), node, owner);
    case "instance":
      return instanceAttribute(machine, owner, node);
    case "class":
      return memberOf(machine, owner, name) ?? unknown;
    case "device":
      return name === "type" ? typeOfDevice(owner.name) : unknown;
    case "sequence":
      // What `sort`, `topk` and `max` return is a named tuple.
      return name === "values" || name === "indices" ? (tensorOf(elementOf(owner)) ?? unknown) : unknown;
    case "union":
      return attributeOfAny(machine, owner.options, node);
    case "unknown":
      break;
    default:
      return unknown;
  }
  if (name === "is_cuda") return testIsCuda(machine, node, undefined);
  if (name === "is_npu") return askingFor("npu");
  if (name === "batch_sizes") return tensor(undefined, 1);
  return name === "device" ? deviceOf(undefined) : unknown;
}

function attributeOfAny(machine: Interpreter, owners: readonly Value[], node: Attribute): Value {
  // A tensor among other things is no longer known to be anywhere.
  if (owners.some((owner) => owner.kind === "tensor")) return attributeOf(machine, unknown, node);
  return join(owners.filter((owner) => !isNone(owner)).map((owner) => attributeOf(machine, owner, node)));
}

function tensorAttribute(machine: Interpreter, source: Tensor, node: Attribute): Value {
  const { name } = node;
  const place = source.at?.place;
  if (name === "is_cuda") return testIsCuda(machine, node, source);
  if (name === "is_npu" && !place) return askingFor("npu");
  if (name === "is_npu" || name === "is_cpu")
    return flag(place && place !== "cuda" ? name === `is_${place}` : undefined);
  const field = (packedFields as readonly string[]).indexOf(name);
  if (field >= 0 && (source.type === "packed" || field > 0)) return packedField(source, field, node);
  switch (name) {
    case "device":
      return deviceOf(source.at);
    case "data":
    case "grad":
    case "T":
    case "mT":
    case "real":
    case "imag":
      return tensor(source.at, source.rank);
    case "dtype":
      return reference("torch.dtype");
    case "shape":
      return shapeOf(source.rank);
    default:
      return unknown;
  }
}

/** The imported classes that a class of this file derives from, also through others of this file. */
export function importedBases({ lineage }: Class): string[] {
  return lineage.flatMap(({ bases }) => bases.map(pathOf).filter((path) => path !== undefined));
}

export function memberOf(machine: Interpreter, { lineage }: Class, name: string, skip = 0): Value | undefined {
  for (let index = skip; index < lineage.length; index++) {
    const variable = lineage[index]?.members.variables.get(name);
    if (variable && machine.store.get(variable)) return machine.read(variable);
  }
  return undefined;
}

function isMarked({ node }: Callable, mark: RegExp): boolean {
  return node.kind === "function" && node.decorators.some((decorator) => mark.test(lastName(decorator) ?? ""));
}

function isProperty(member: Callable): boolean {
  return isMarked(member, /property$|^setter$/);
}

function propertyValue(machine: Interpreter, owner: Instance, getter: Callable): Value {
  const canRun = machine.hasBudget && getter.node.parameters.length === 1 && machine.callStack.length < 3;
  return canRun ? runBody(machine, getter, () => owner).result : unknown;
}

export function boundTo(receiver: Value, member: Value): Value {
  if (member.kind !== "function") return member;
  if (isProperty(member)) return unknown;
  const { node, closure, defaults } = member;
  return isMarked(member, /^staticmethod$/) ? member : { kind: "function", node, closure, defaults, receiver };
}

function instanceAttribute(machine: Interpreter, owner: Instance, node: Attribute): Value {
  const { name } = node;
  const variable = owner.attributes.variables.get(name);
  if (variable && machine.store.get(variable)) return machine.read(variable);
  if (typeof owner.of !== "string") {
    const member = memberOf(machine, owner.of, name);
    if (member?.kind === "function" && isProperty(member)) return propertyValue(machine, owner, member);
    return member ? boundTo(owner, member) : unknown;
  }
  if (owner.isModule && /^(weight|bias)$/.test(name)) return tensor(placementOf(machine, owner), 1);
  if (/^(unittest\.mock|argparse|types|collections)\./.test(owner.of))
    return owner.of.startsWith("unittest.mock") ? owner : unknown;
  return attributeOf(machine, unknown, node);
}
