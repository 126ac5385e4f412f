import type { Definition, RequiredParameter } from "../../facts/api";
import { leafOf } from "../api/names";
import { expectation } from "./plain";
import {
  blankArguments,
  bracketed,
  onNpu,
  passed,
  type Subject,
  snakeCase,
  type TestMethod,
  variableFor,
} from "./subject";
import { comparison, forEachDtype, inputsOf } from "./tensors";

const baseClass = "torch.nn.Module";
const weightDtypes = ["float32", "float16", "bfloat16", "float64"];

/** A layer gives the same output on both devices. Its other members are tried on the NPU. */
export function layerTests(subject: Subject): TestMethod[] | undefined {
  const { api, refer } = subject;
  const { name, identity, definition } = api.owner ?? api;
  const isLayer = identity === baseClass || definition?.bases?.includes(baseClass);
  if (!definition || !isLayer || api.definition?.kind === "static method") return undefined;
  const member = api.owner ? leafOf(api.name) : "forward";
  if (member === "forward")
    return [{ name: "forward_matches_cpu", body: forwardComparison(subject, name, definition) }];
  const { setUp, args } = blankArguments(subject, definition);
  const construction =
    identity === baseClass
      ? [`module = ${refer("torch.nn.Linear")}(2, 2)`]
      : [...setUp, ...bracketed(`module = ${refer(name)}`, args)];
  const body = [...construction, `module.to(${subject.npu()})`, ...expectation(subject, `module.${member}`)];
  return [{ name: snakeCase(member), body }];
}

function forwardComparison(subject: Subject, layer: string, definition: Definition): string[] {
  const { runsWith, takesDevice } = definition;
  const forward = subject.catalog.resolve(`${layer}.forward`).definition;
  const declared = forward?.required ?? [{ name: "input" }];
  const inputs = declared.map((input): RequiredParameter => ({ type: "tensor", ...input }));
  const hasWeights = takesDevice && !runsWith;
  const { setUp, args } = blankArguments(subject, definition);
  // In training mode, dropout would make the two outputs differ.
  const mode = runsWith ? "" : ".eval()";
  return forEachDtype(subject, hasWeights ? weightDtypes : runsWith, [
    ...setUp,
    ...bracketed(`module = ${subject.refer(layer)}`, hasWeights ? [...args, "dtype=dtype"] : args, mode),
    ...inputsOf(subject, inputs, runsWith !== undefined),
    ...bracketed(
      "expected = module",
      inputs.map((input) => passed(input, variableFor(input.name))),
    ),
    `module.to(${subject.npu()})`,
    ...bracketed(
      "actual = module",
      inputs.map((input) => passed(input, onNpu(subject, input))),
    ),
    ...comparison(subject, { kind: "method", returns: definition.returns ?? forward?.returns }),
  ]);
}
