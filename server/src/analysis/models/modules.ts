import { statelessLayer, weightedLayer } from "../../facts/operations";
import { flagOf } from "../domain/flags";
import { Scope } from "../domain/store";
import {
  contentsOf,
  type Instance,
  type Placement,
  tensor,
  tensorOf,
  tuple,
  unknown,
  type Value,
} from "../domain/values";
import type { Argument, Invocation } from "../flow";
import type { Interpreter } from "../interpreter/interpreter";
import { defaultPlacement, requestedPlacement } from "./placing";

// No Python attribute has these names.
const weightsSlot = "<weights>";
const layersSlot = "<layers>";

export function newInstance(of: Instance["of"], isModule = false): Instance {
  return { kind: "instance", of, attributes: new Scope(), isModule };
}

function heldBy(machine: Interpreter, instance: Instance, name: string): Value {
  const variable = instance.attributes.variables.get(name);
  return variable ? machine.read(variable) : unknown;
}

/** Where a tensor is, or where all of a module's weights are. */
export function placementOf(machine: Interpreter, value: Value): Placement | undefined {
  if (value.kind !== "instance") return tensorOf(value)?.at;
  return value.isModule ? placementOfWeights(machine, value) : undefined;
}

function placementOfWeights(machine: Interpreter, root: Instance): Placement | undefined {
  const all = familyOf(machine, root)
    .filter((module) => module.attributes.variables.has(weightsSlot))
    .map((module) => tensorOf(heldBy(machine, module, weightsSlot))?.at);
  return all.every((at) => at?.place === all[0]?.place) ? all[0] : undefined;
}

/** A module and the modules in it. */
function familyOf(machine: Interpreter, root: Instance): Instance[] {
  const family = new Set([root]);
  for (const module of family) {
    for (const variable of module.attributes.variables.values()) {
      for (const held of contentsOf(machine.read(variable)))
        if (held.kind === "instance" && held.isModule) family.add(held);
    }
  }
  return [...family];
}

/** A module moves in place, with its layers and parameters. */
export function moveModule(
  machine: Interpreter,
  root: Instance,
  destination: (at: Placement | undefined) => Placement | undefined,
): void {
  for (const module of familyOf(machine, root)) {
    for (const [name, variable] of module.attributes.variables) {
      const held = machine.read(variable);
      if (name === weightsSlot) machine.store.set(variable, tensor(destination(tensorOf(held)?.at)));
      // A parameter or a buffer moves and a plain tensor does not, and we do not tell them apart.
      else if (contentsOf(held).some((each) => each.kind === "tensor")) machine.store.set(variable, unknown);
    }
  }
}

export function forgetPlacement(machine: Interpreter, value: Value): void {
  for (const each of contentsOf(value))
    if (each.kind === "instance" && each.isModule) moveModule(machine, each, () => undefined);
}

export function forgetWeights(machine: Interpreter): void {
  for (const module of machine.modules) forgetPlacement(machine, module);
}

function layerName(path: Instance["of"] | undefined): string | undefined {
  return typeof path === "string" ? /^torch\.nn\.(?:modules\.\w+\.)?([A-Z]\w*)$/.exec(path)?.[1] : undefined;
}

/** A new layer of `torch.nn`. */
export function layerResult(machine: Interpreter, call: Invocation): Instance | undefined {
  const name = layerName(call.path);
  if (!name || !call.path || name === "Parameter") return undefined;
  const layer = newInstance(call.path, true);
  machine.modules.push(layer);
  const isBare = ["affine", "elementwise_affine"].some((keyword) => {
    const setting = call.keywords.get(keyword);
    return setting && flagOf(setting.value).here !== true;
  });
  if (weightedLayer.test(name) && !isBare && !(name.endsWith("Norm") && call.args.length > 2)) {
    machine.write(layer.attributes.own(weightsSlot), tensor(requestedPlacement(call, defaultPlacement(machine, call))));
  } else {
    const layers = call.args.map((each) => each.value);
    machine.write(layer.attributes.own(layersSlot), tuple(...layers, ...(call.isWhole ? [] : [unknown])));
  }
  return layer;
}

/** Calls a layer of `torch.nn`, or the layers of a `Sequential` in turn. */
export function callLayer(machine: Interpreter, layer: Value, call: Invocation, inputs: readonly Argument[]): Value {
  const [input] = inputs;
  const name = layer.kind === "instance" ? layerName(layer.of) : undefined;
  const source = tensorOf(input?.value);
  if (!name || !input || layer.kind !== "instance") return unknown;
  if (name === "Sequential") {
    const layers = heldBy(machine, layer, layersSlot);
    return (layers.kind === "sequence" ? layers.items : [unknown]).reduce(
      (value, each) => callLayer(machine, each, call, [{ node: input.node, value, isUnpacked: input.isUnpacked }]),
      input.value,
    );
  }
  if (statelessLayer.test(name))
    return source && call.keywords.size === 0 ? tensor(source.at, name === "Flatten" ? 1 : source.rank) : unknown;
  if (!weightedLayer.test(name)) return unknown;
  const weights = placementOf(machine, layer);
  const isRecurrent = /^(RNN|LSTM|GRU)/.test(name);
  for (const each of isRecurrent ? inputs : [input]) {
    if (weights) machine.events.layerCalls.push({ node: call.node, weights, input: each, context: machine.context });
  }
  // After a mismatch nothing is known, so that one fault makes one finding.
  const at =
    weights && source?.at && weights.place !== source.at.place
      ? undefined
      : (source?.at ?? (weights?.place === "npu" ? weights : undefined));
  const output = tensor(at, Math.max(1, source?.rank ?? 0), source?.type === "packed" ? "packed" : "tensor");
  if (name === "LSTMCell" || name === "MultiheadAttention") return tuple(output, tensor(at));
  if (!isRecurrent || name.endsWith("Cell")) return output;
  return tuple(source ? output : unknown, name === "LSTM" ? tuple(tensor(at, 2), tensor(at, 2)) : tensor(at, 2));
}
