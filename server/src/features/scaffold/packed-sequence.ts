import { leafOf } from "../api/names";
import { expectation } from "./plain";
import { type Subject, snakeCase, type TestMethod } from "./subject";
import { castDtypes } from "./tensors";

const packedSequence = "torch.nn.utils.rnn.PackedSequence";

const sizesOnCpu = (packed: string): string => `self.assertEqual(${packed}.batch_sizes.device.type, "cpu")`;

/** Data and indices go to the NPU; `batch_sizes` must not, and one test shows that. */
export function packedSequenceTests(subject: Subject): TestMethod[] | undefined {
  const { api, refer } = subject;
  const built = api.owner ?? api;
  if (built.identity !== packedSequence) return undefined;
  const type = refer(built.name);
  const torch = refer("torch");
  const npu = subject.npu();
  const data = `data = ${torch}.tensor([1.0, 2.0, 3.0], device=${npu})`;
  const sizes = `batch_sizes = ${torch}.tensor([2, 1])`;
  const bare = [data, sizes, `packed = ${type}(data, batch_sizes)`];
  const indexed = [
    data,
    sizes,
    `indices = ${torch}.tensor([1, 0], device=${npu})`,
    `packed = ${type}(data, batch_sizes, indices, indices)`,
  ];
  const isOn = (packed: string, device: string): string[] => [
    ...["data", "sorted_indices", "unsorted_indices"].map(
      (field) => `self.assertEqual(${packed}.${field}.device.type, ${device})`,
    ),
    sizesOnCpu(packed),
    `self.assertEqual(${packed}.data.tolist(), [1.0, 2.0, 3.0])`,
  ];
  const fields: TestMethod = {
    name: "only_batch_sizes_stay_on_cpu",
    body: [...indexed, ...isOn("packed", npu), "self.assertEqual(packed.batch_sizes.tolist(), [2, 1])"],
  };
  const roundTrip = (name: string, there: string, back: string): TestMethod => ({
    name: `${name}_moves_all_but_batch_sizes`,
    body: [
      ...indexed,
      `on_cpu = packed.${there}`,
      ...isOn("on_cpu", '"cpu"'),
      `back = on_cpu.${back}`,
      ...isOn("back", npu),
    ],
  });
  const viaTo = roundTrip("to", 'to("cpu")', `to(${npu})`);

  function testsOf(member: string): TestMethod[] {
    const checks = (name: string, ...lines: string[]): TestMethod[] => [{ name, body: [...bare, ...lines] }];
    const dtype = castDtypes.get(member);
    if (dtype) {
      return checks(
        `${member}_casts_only_data`,
        `cast = packed.${member}()`,
        `self.assertEqual(cast.data.dtype, ${torch}.${dtype})`,
        `self.assertEqual(cast.data.device.type, ${npu})`,
        `self.assertEqual(cast.batch_sizes.dtype, ${torch}.int64)`,
        sizesOnCpu("cast"),
      );
    }
    if (built.definition?.fields?.includes(member)) return [fields];
    switch (member) {
      case "to":
        return [viaTo];
      case "cpu":
      case "npu":
        return [roundTrip(member, "cpu()", "npu()")];
      // Searching for a tensor or a number would compare it with the tensors in the tuple, which raises.
      case "count":
        return checks(
          "count_gives_the_number_of_absent_indices",
          "self.assertEqual(packed.count(None), 2)",
          'self.assertEqual(packed.count("missing"), 0)',
        );
      case "index":
        return checks(
          "index_finds_the_first_absent_index",
          "self.assertEqual(packed.index(None), 2)",
          "with self.assertRaises(ValueError):",
          '    packed.index("missing")',
        );
      case "is_npu":
        return checks("is_npu_follows_data", "self.assertTrue(packed.is_npu)", "self.assertFalse(packed.cpu().is_npu)");
      case "is_pinned":
      case "pin_memory":
        return checks(
          "only_data_on_cpu_is_pinned",
          "self.assertFalse(packed.is_pinned())",
          "self.assertTrue(packed.cpu().pin_memory().is_pinned())",
        );
      default:
        return checks(snakeCase(member), ...expectation(subject, `packed.${member}`));
    }
  }

  const refusal: TestMethod = {
    name: "batch_sizes_on_npu_are_refused",
    body: [
      data,
      `batch_sizes = ${torch}.tensor([2, 1], device=${npu})`,
      'with self.assertRaisesRegex(ValueError, "batch_sizes should always be on CPU"):',
      `    ${type}(data, batch_sizes)`,
    ],
  };
  return [...(api.owner ? testsOf(leafOf(api.name)) : [fields, viaTo]), refusal];
}
