import { statelessLayer, weightedLayer } from "../../../facts/operations";
import { flagOf } from "../../domain/flags";
import {
  type Class,
  contentsOf,
  type Instance,
  newInstance,
  type Placement,
  tensor,
  tensorOf,
  tuple,
  unknown,
  type Value,
} from "../../domain/values";
import type { Argument, Invocation } from "../../flow";
import { importedBases } from "../../interpreter/attributes";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";
import { defaultPlacement, requestedPlacement } from "./placing";

// No Python attribute has these names.
const weightsName = "<weights>";
const layersName = "<layers>";

/** An instance of one of the project's classes. */
export function instantiate(interpreter: Interpreter, type: Class): Instance {
  const isModule = importedBases(type).some((base) => /^torch\.nn\.(modules\.(module\.)?)?Module$/.test(base));
  const instance = newInstance(type, isModule);
  if (isModule) interpreter.modules.push(instance);
  return instance;
}

function heldBy(interpreter: Interpreter, instance: Instance, name: string): Value {
  const variable = instance.attributes.variables.get(name);
  return variable ? interpreter.read(variable) : unknown;
}

/** Where a tensor is, or where all of a module's weights are. */
export function placementOf(interpreter: Interpreter, value: Value): Placement | undefined {
  if (value.kind !== "instance") return tensorOf(value)?.at;
  return value.isModule ? placementOfWeights(interpreter, value) : undefined;
}

function placementOfWeights(interpreter: Interpreter, root: Instance): Placement | undefined {
  const all = familyOf(interpreter, root)
    .filter((module) => module.attributes.variables.has(weightsName))
    .map((module) => tensorOf(heldBy(interpreter, module, weightsName))?.at);
  return all.every((at) => at?.place === all[0]?.place) ? all[0] : undefined;
}

/** A module and the modules in it. */
function familyOf(interpreter: Interpreter, root: Instance): Instance[] {
  const family = new Set([root]);
  for (const module of family) {
    for (const variable of module.attributes.variables.values()) {
      for (const held of contentsOf(interpreter.read(variable)))
        if (held.kind === "instance" && held.isModule) family.add(held);
    }
  }
  return [...family];
}

/** A module moves in place, with its layers and parameters. */
export function moveModule(
  interpreter: Interpreter,
  root: Instance,
  destination: (at: Placement | undefined) => Placement | undefined,
): void {
  for (const module of familyOf(interpreter, root)) {
    for (const [name, variable] of module.attributes.variables) {
      const held = interpreter.read(variable);
      if (name === weightsName) interpreter.store.set(variable, tensor(destination(tensorOf(held)?.at)));
      // A parameter or a buffer moves and a plain tensor does not, and we do not tell them apart.
      else if (contentsOf(held).some((each) => each.kind === "tensor")) interpreter.store.set(variable, unknown);
    }
  }
}

export function forgetPlacement(interpreter: Interpreter, value: Value): void {
  for (const each of contentsOf(value))
    if (each.kind === "instance" && each.isModule) moveModule(interpreter, each, () => undefined);
}

export function forgetWeights(interpreter: Interpreter): void {
  for (const module of interpreter.modules) forgetPlacement(interpreter, module);
}

function layerName(path: Instance["of"] | undefined): string | undefined {
  return typeof path === "string" ? /^torch\.nn\.(?:modules\.\w+\.)?([A-Z]\w*)$/.exec(path)?.[1] : undefined;
}

/** A new layer of `torch.nn`. */
function layerResult(interpreter: Interpreter, call: Invocation): Instance | undefined {
  const name = layerName(call.path);
  // Beside its layers, `torch.nn` has these kinds of tensor.
  if (!name || !call.path || /(Parameter|Buffer)$/.test(name)) return undefined;
  const layer = newInstance(call.path, true);
  interpreter.modules.push(layer);
  const isBare = ["affine", "elementwise_affine"].some((keyword) => {
    const setting = call.keywords.get(keyword);
    return setting && flagOf(setting.value).actual !== true;
  });
  if (weightedLayer.test(name) && !isBare && !(name.endsWith("Norm") && call.args.length > 2)) {
    interpreter.write(
      layer.attributes.own(weightsName),
      tensor(requestedPlacement(call, defaultPlacement(interpreter, call))),
    );
  } else {
    const layers = call.args.map((each) => each.value);
    interpreter.write(layer.attributes.own(layersName), tuple(...layers, ...(call.isWhole ? [] : [unknown])));
  }
  return layer;
}

/** Calls a layer of `torch.nn`, or the layers of a `Sequential` in turn. */
export function callLayer(
  interpreter: Interpreter,
  layer: Value,
  call: Invocation,
  inputs: readonly Argument[],
): Value {
  const [input] = inputs;
  const name = layer.kind === "instance" ? layerName(layer.of) : undefined;
  const source = tensorOf(input?.value);
  if (!name || !input || layer.kind !== "instance") return unknown;
  if (name === "Sequential") {
    const layers = heldBy(interpreter, layer, layersName);
    return (layers.kind === "sequence" ? layers.items : [unknown]).reduce(
      (value, each) => callLayer(interpreter, each, call, [{ node: input.node, value, isUnpacked: input.isUnpacked }]),
      input.value,
    );
  }
  if (statelessLayer.test(name))
    return source && call.keywords.size === 0 ? tensor(source.at, name === "Flatten" ? 1 : source.rank) : unknown;
  if (!weightedLayer.test(name)) {
    const held = heldBy(interpreter, layer, layersName);
    // One that is built of other modules or functions may run any code.
    const isLeaf =
      !/^(Module|DataParallel)|^Transformer/.test(name) &&
      contentsOf(held).every(({ kind }) => kind !== "instance" && kind !== "function");
    return source?.at?.place === "npu" && isLeaf ? tensor(source.at, 0, "any") : unknown;
  }
  const weights = placementOf(interpreter, layer);
  const isRecurrent = /^(RNN|LSTM|GRU)/.test(name);
  for (const each of isRecurrent ? inputs : [input]) {
    if (weights)
      interpreter.events.layerCalls.push({ node: call.node, weights, input: each, context: interpreter.context });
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

export const layers: CallModel = { callees: /^torch\.nn\.(modules\.\w+\.)?[A-Z]\w*$/, result: layerResult };
