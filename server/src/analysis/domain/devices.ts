import { dtypePath, legacyTensorType } from "../../facts/operations";
import type { Node } from "../../syntax/ast";
import {
  observedText,
  optionsOf,
  type Place,
  type Placement,
  retyped,
  type Text,
  tensorOf,
  text,
  type Value,
} from "./values";

/** The string in a value that may name a device. */
export function nameOf(value: Value): Text | undefined {
  if (value.kind === "device") return value.name;
  return value.kind === "text" ? value : undefined;
}

const deviceName =
  /^(cpu|npu|cuda|meta|xpu|mps|xla|hpu|lazy|hip|rocm|mlu|musa|mtia)(?::\d*)?$|^torch\.(cuda|npu)\.(?:\w*Tensor)?$/;

/** The place that a device string, or the name of a legacy tensor type, stands for. */
export function placeNamed(name: Text | undefined): Place | undefined {
  if (!name) return undefined;
  const match = deviceName.exec(name.text);
  const type = match?.[1] ?? match?.[2];
  if (!type) return undefined;
  return type === "cpu" || type === "npu" || type === "cuda" ? type : "other";
}

export function isCudaName(name: Text | undefined): boolean {
  return placeNamed(name) === "cuda" || isNcclName(name);
}

/** `nccl`, or a list such as `cpu:gloo,cuda:nccl`. */
export function isNcclName(name: Text | undefined): boolean {
  return name !== undefined && /^(\w+:\w+,\s*)*(cuda:)?nccl(,\s*\w+:\w+)*$/i.test(name.text);
}

/** A device or a backend of the NPU's. */
export function isNpuName(name: Text | undefined): boolean {
  return name !== undefined && /^(npu(:\d*)?|hccl|privateuse1)$/.test(name.text);
}

export function isDtype(value: Value): boolean {
  return optionsOf(value).every((option) => option.kind === "reference" && dtypePath.test(option.path));
}

function placeMeant(value: Value): Place | undefined {
  // A bare index is a device of the current accelerator.
  if (value.kind === "scalar") return value.value === null || typeof value.value === "boolean" ? undefined : "npu";
  if (value.kind !== "reference") return placeNamed(nameOf(value));
  const legacy = legacyTensorType.exec(value.path);
  return legacy ? ((legacy[1] as Place | undefined) ?? "cpu") : undefined;
}

/** Where a device argument, or another tensor given as one, sends a value. */
export function placementFor(device: Value, by: Node, transfer: boolean): Placement | undefined {
  const options = optionsOf(device);
  const model = tensorOf(device)?.at ?? (options.length === 1 ? nameOf(device)?.of : undefined);
  if (model) return { place: model.place, by, asCuda: model.asCuda };
  const meant = options.map(placeMeant);
  const [place, ...others] = meant.map((each) => (each === "cuda" && transfer ? "npu" : each));
  if (!place || others.some((other) => other !== place)) return undefined;
  return { place, by, asCuda: meant.includes("cuda") };
}

/** The `torch.device` of a value with this placement. */
export function deviceOf(at: Placement | undefined): Value {
  const name = at?.place === "cpu" ? "cpu" : at && at.place !== "other" ? `${at.place}:` : "";
  return { kind: "device", name: observedText(name, name === "cpu", at) };
}

/** `device.type`. */
export function typeOfDevice(name: Text): Text {
  const [type = ""] = name.text.split(":");
  return retyped(name, type, name.isWhole || placeNamed(name) !== undefined);
}

/** `tensor.type()`. */
export function typeNameOf(at: Placement | undefined): Text {
  if (at?.place === "npu" || at?.place === "cuda") return observedText(`torch.${at.place}.`, false, at);
  return { ...text("", false), of: at };
}
