import type { Definition, RequiredParameter } from "../../facts/api";
import { say } from "../../text/localized";
import { isBelow, leafOf } from "../api/names";
import { expectation } from "./plain";
import {
  blankFor,
  bracketed,
  indented,
  isCalled,
  onNpu,
  passed,
  type Subject,
  snakeCase,
  type TestMethod,
  variableFor,
} from "./subject";

/** What `x.half()` and its like give. `double` is left out: on an NPU it gives float32. */
export const castDtypes: ReadonlyMap<string, string> = new Map(
  Object.entries({
    bfloat16: "bfloat16",
    bool: "bool",
    byte: "uint8",
    char: "int8",
    float: "float32",
    half: "float16",
    int: "int32",
    long: "int64",
    short: "int16",
  }),
);

/** Must match `sample` in scripts/facts/probe.py, which found out for which APIs such a tensor will do. */
function sampleTensor({ refer }: Subject, dtype = "dtype"): string {
  return `${refer("torch.testing.make_tensor")}(4, 4, dtype=${dtype}, device="cpu", low=-3, high=3, exclude_zero=True)`;
}

/** The CPU is the reference, so a listed dtype with which it cannot run the call is left out, and named. */
export function forEachDtype(
  subject: Subject,
  usable: readonly string[] | undefined,
  body: readonly string[],
): string[] {
  const listed = subject.dtypes ?? [];
  const shared = listed.filter((dtype) => usable?.includes(dtype) ?? true);
  const dtypes = shared.length > 0 ? shared : [usable?.[0] ?? "float32"];
  const left = listed.filter((dtype) => !dtypes.includes(dtype));
  const items = dtypes.map((dtype) => `${subject.refer("torch")}.${dtype}`);
  return [
    ...(left.length > 0 ? [`# Listed too, but with no CPU result to compare with: ${left.join(", ")}.`] : []),
    ...bracketed("for dtype in ", items.length === 1 ? [`${items[0]},`] : items, ":"),
    ...indented(["with self.subTest(dtype=dtype):", ...indented(body)]),
  ];
}

/** A variable for each parameter. Unless a call was seen to work with samples alone, one at least is a blank. */
export function inputsOf(subject: Subject, parameters: readonly RequiredParameter[], isProven: boolean): string[] {
  const needsMore = parameters.some(({ type }) => !type);
  return parameters.map((parameter, position) => {
    const { name, type } = parameter;
    const isSample = type && (isProven || (needsMore && position === 0));
    if (isSample && type === "tensor") return `${variableFor(name)} = ${sampleTensor(subject)}`;
    if (isSample) return `${variableFor(name)} = [${sampleTensor(subject)} for _ in range(2)]`;
    return blankFor(subject, parameter);
  });
}

export function comparison(subject: Subject, { returns, isRandom }: Definition): string[] {
  const same = "self.assertEqual(actual, expected)";
  if (!returns) return [same];
  const tensor = returns === "tensor" ? "" : "[0]";
  const device = `self.assertEqual(actual${tensor}.device.type, ${subject.npu()})`;
  if (!isRandom) return [device, returns === "tensor" ? "self.assertEqual(actual.cpu(), expected)" : same];
  const holds = say("a condition that the values meet on every run", "每次运行的取值都满足的条件");
  return [
    device,
    ...["shape", "dtype"].map((each) => `self.assertEqual(actual${tensor}.${each}, expected${tensor}.${each})`),
    `self.assertTrue(${subject.blank(holds)})`,
  ];
}

/** A function of tensors, a member of Tensor or a factory: the same call on the NPU and on the CPU. */
export function tensorTests(subject: Subject): TestMethod[] | undefined {
  const { name, definition, owner } = subject.api;
  if (owner?.identity === "torch.Tensor" && definition?.kind !== "static method") return [memberTest(subject)];
  // A collective needs a process group, and has no CPU result to match.
  if (definition?.kind !== "function" || isBelow(name, "torch.distributed") || !isComparable(definition))
    return undefined;
  const { required = [], takesDevice } = definition;
  const callee = (): string => subject.refer(name);
  if (required.some(({ type }) => type)) {
    return [
      matchesCpu(subject, definition, required, (result, value) =>
        bracketed(`${result} = ${callee()}`, argumentsFor(required, value)),
      ),
    ];
  }
  const own = required.filter((parameter) => parameter.name !== "dtype" && parameter.name !== "device");
  if (!takesDevice || own.length === 0) return undefined;
  const call: CallWriter = (result, value, device) =>
    bracketed(`${result} = ${callee()}`, [...argumentsFor(own, value), "dtype=dtype", `device=${device}`]);
  return [matchesCpu(subject, definition, own, call)];
}

/** Writes `result = call(...)`, given how to write each parameter's value and the device. */
type CallWriter = (result: string, value: (parameter: RequiredParameter) => string, device: string) => string[];

function argumentsFor(
  parameters: readonly RequiredParameter[],
  value: (parameter: RequiredParameter) => string,
): string[] {
  return parameters.map((parameter) => passed(parameter, value(parameter)));
}

function isComparable({ kind, required, runsWith, returns }: Definition): boolean {
  return (kind === "property" || required !== undefined) && (runsWith ?? returns) !== undefined;
}

function matchesCpu(
  subject: Subject,
  definition: Definition,
  parameters: readonly RequiredParameter[],
  call: CallWriter,
): TestMethod {
  const body = [
    ...inputsOf(subject, parameters, definition.runsWith !== undefined),
    // The NPU's call comes first: it works on copies, while the CPU's may change the inputs.
    ...call("actual", (parameter) => onNpu(subject, parameter), subject.npu()),
    ...call("expected", ({ name }) => variableFor(name), '"cpu"'),
    ...comparison(subject, definition),
  ];
  return {
    name: `${snakeCase(leafOf(subject.api.name))}_matches_cpu`,
    body: forEachDtype(subject, definition.runsWith, body),
  };
}

function memberTest(subject: Subject): TestMethod {
  const { api } = subject;
  const { definition } = api;
  const member = leafOf(api.name);
  const required = definition?.required ?? [];
  const isTaken = required.some(({ name }) => variableFor(name) === "x");
  const receiver: RequiredParameter = { name: isTaken ? "receiver" : "x", type: "tensor" };
  const staysOnCpu = subject.staysOnCpu("self");
  if (definition && isComparable(definition) && !staysOnCpu) {
    return matchesCpu(subject, definition, [receiver, ...required], (result, value) => {
      const access = `${result} = ${value(receiver)}.${member}`;
      return isCalled(api) ? bracketed(access, argumentsFor(required, value)) : [access];
    });
  }
  const body = [
    `${receiver.name} = ${sampleTensor(subject, `${subject.refer("torch")}.float32`)}`,
    ...(staysOnCpu ? [] : [`${receiver.name} = ${onNpu(subject, receiver)}`]),
    ...expectation(subject, `${receiver.name}.${member}`),
  ];
  return { name: snakeCase(member) + (staysOnCpu ? "_on_cpu" : ""), body };
}
