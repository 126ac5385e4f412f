import { existsOnNpu } from "../api/catalog";
import { leafOf } from "../api/names";
import { expectation } from "./plain";
import { type Subject, snakeCase, type TestMethod } from "./subject";
import { castDtypes } from "./tensors";

/** One of the twins. `storage` holds `values`, and `other` is a value that differs from the first of them. */
interface Twin {
  readonly device: string;
  readonly dtype: string;
  readonly isTyped: boolean;
  readonly values: string;
  readonly other: string;
}

const typelessClasses: ReadonlyMap<string, string> = new Map([
  ["torch.TypedStorage", "float32"],
  ["torch.UntypedStorage", "uint8"],
]);

function samplesOf(dtype: string): { values: string; other: string } {
  if (dtype === "bool") return { values: "[True, False, True]", other: "False" };
  if (dtype.includes("int")) return { values: "[1, 2, 3]", other: "7" };
  return dtype.startsWith("complex")
    ? { values: "[1j, 2j, 3j]", other: "7j" }
    : { values: "[0.5, 1.0, 2.0]", other: "7.0" };
}

/** Each test comes twice, for the CPU and for the NPU. */
export function storageTests(subject: Subject): TestMethod[] | undefined {
  const { api, refer } = subject;
  const built = api.owner ?? api;
  const dtype = built.definition?.dtype ?? typelessClasses.get(built.identity);
  // A quantized storage has no plain values to compare.
  if (!dtype || dtype.startsWith("q") || api.definition?.kind === "static method") return undefined;
  const torch = refer("torch");
  const type = leafOf(built.identity);
  const { values, other } = samplesOf(dtype);
  const construction = (device: string): string => {
    if (type === "UntypedStorage") return `${torch}.${type}(${values}, device=${device})`;
    if (device === '"cpu"' && type !== "TypedStorage") return `${torch}.${type}(${values})`;
    if (existsOnNpu(`torch.npu.${type}`)) return `${torch}.npu.${type}(${values})`;
    return `${torch}.TypedStorage(${values}, dtype=${torch}.${dtype}, device=${device})`;
  };
  return Object.entries({ cpu: '"cpu"', npu: subject.npu() }).flatMap(([place, device]) => {
    const twin = { device, dtype: `${torch}.${dtype}`, isTyped: type !== "UntypedStorage", values, other };
    const member = leafOf(api.name);
    const tests = api.owner
      ? [{ name: snakeCase(member), body: memberChecks(member, twin) ?? expectation(subject, `storage.${member}`) }]
      : classChecks(twin);
    return tests.map(({ name, body }) => ({
      name: `${name}_on_${place}`,
      body: [`storage = ${construction(device)}`, ...body],
    }));
  });
}

function classChecks(twin: Twin): TestMethod[] {
  const checks = (...members: string[]): string[] => members.flatMap((member) => memberChecks(member, twin) ?? []);
  return [
    { name: "construction", body: checks("device", "dtype", "size", "element_size", "tolist") },
    {
      name: "indexing",
      body: [
        `storage[0] = ${twin.other}`,
        `self.assertEqual(storage[0], ${twin.other})`,
        "with self.assertRaises(IndexError):",
        "    storage[3]",
      ],
    },
    { name: "fill", body: checks("fill_") },
  ];
}

function memberChecks(member: string, { device, dtype, isTyped, values, other }: Twin): string[] | undefined {
  const equal = (actual: string, expected: string): string => `self.assertEqual(${actual}, ${expected})`;
  const cast = castDtypes.get(member);
  if (cast && isTyped) {
    return [`cast = storage.${member}()`, equal("cast.dtype", `torch.${cast}`), equal("cast.device.type", device)];
  }
  const checks: Record<string, string[] | undefined> = {
    device: [equal("storage.device.type", device)],
    dtype: isTyped ? [equal("storage.dtype", dtype)] : undefined,
    size: [equal("storage.size()", "3")],
    element_size: [equal("storage.element_size()", `${dtype}.itemsize`)],
    nbytes: [equal("storage.nbytes()", `3 * ${dtype}.itemsize`)],
    tolist: [equal("storage.tolist()", values)],
    fill_: [`storage.fill_(${other})`, equal("storage.tolist()", `[${other}] * 3`)],
    resize_: ["storage.resize_(5)", equal("storage.size()", "5"), equal("storage.device.type", device)],
    cpu: [equal("storage.cpu().device.type", '"cpu"'), equal("storage.cpu().tolist()", values)],
    clone: [
      "copy = storage.clone()",
      `storage.fill_(${other})`,
      equal("copy.tolist()", values),
      equal("copy.device.type", device),
    ],
    copy_: [
      `source = storage.clone().fill_(${other})`,
      "storage.copy_(source)",
      equal("storage.tolist()", `[${other}] * 3`),
    ],
  };
  return new Map(Object.entries(checks)).get(member);
}
