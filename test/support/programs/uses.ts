import { type Draft, indented, opposite } from "./draft";
import { combined, freshTensor, index, move, operand, placed, spelling, tensor } from "./tensors";

/** Statements that run only if their values are on the right devices. */
export type Use = (draft: Draft) => string[];

function operation(draft: Draft): string[] {
  const device = draft.anyDevice();
  const value = combined(draft, device, 1).replace(/^\(([^()]*)\)$/, "$1");
  return [`${draft.bind(device)} = ${value}`];
}

function inPlace(draft: Draft): string[] {
  const device = draft.anyDevice();
  const [start, other] = [tensor(draft, device), operand(draft, device)];
  const anywhere = tensor(draft, draft.anyDevice());
  const name = draft.bind(device);
  const change = draft.random.pick(
    `${name} += ${other}`,
    `${name} *= ${other}`,
    `${name}.sub_(${other})`,
    `${name}.copy_(${anywhere}).add_(${other})`,
  );
  // A clone shares its memory with nothing, which an in-place operation requires.
  return [`${name} = ${start}.clone()`, change, ...(draft.random.chance(30) ? [`${name}[:] = ${anywhere}`] : [])];
}

function joinedList(draft: Draft): string[] {
  const device = draft.anyDevice();
  const name = draft.name("parts");
  const one = () => operand(draft, device, 0);
  const lines = draft.random.oneOf(
    () => [`${name} = [${one()}, ${one()}]`],
    () => [`${name} = [${one()}]`, `${name}.append(${one()})`],
    () => [`${name} = [t * 2 for t in (${one()}, ${one()})]`],
    () => [
      `${name} = [${tensor(draft, "cpu", 0)}, ${tensor(draft, "npu", 0)}]`,
      `${name} = [t${move(draft, device)} for t in ${name}]`,
    ],
    () => [
      `${name} = [${tensor(draft, device, 0)}, ${tensor(draft, opposite(device), 0)}]`,
      `${name}[1] = ${name}[1]${move(draft, draft.needed(device))}`,
    ],
  );
  return [
    ...lines,
    `${draft.bind(device)} = torch.${draft.random.pick("cat($)[:2]", "stack($)[0]").replace("$", name)}`,
  ];
}

const ownModule = `class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(2, 2)

    def forward(self, x):
        return torch.relu(self.fc(x))`;

function moduleCall(draft: Draft): string[] {
  const { random } = draft;
  const wanted = draft.anyDevice();
  const device = draft.needed(wanted);
  const [name, alias] = [draft.name("model"), draft.name("layer")];
  const built = random.oneOf(
    () => "nn.Linear(2, 2)",
    () => "torch.nn.Linear(2, 2, bias=False)",
    () => "nn.Sequential(nn.Linear(2, 2), nn.ReLU())",
    () => `${draft.define(ownModule)}()`,
  );
  const there = move(draft, device);
  const lines = random.oneOf(
    () => [`${name} = ${built}${device === draft.ambient ? "" : there}`],
    () => [`${name} = ${built}`, name + there],
    () => [`${name} = ${built}${move(draft, opposite(device))}`, `${name}${there}.eval()`],
    () => [`${name} = ${built}`, `${alias} = ${name}`, alias + there],
    () => [`${name} = ${built}${there}`, `${alias} = copy.deepcopy(${name})${move(draft, opposite(device))}`],
    () => [`${name} = nn.Linear(2, 2, device=${spelling(draft, device)})`],
    () => [`${name} = ${built}`, `${draft.define(`def send_${device}(m):\n    m.${device}()`)}(${name})`],
    // Having no weights, it takes its input from anywhere.
    () => [`${name} = ${random.pick("nn.ReLU()", "nn.Sequential(nn.Tanh())")}${move(draft, draft.anyDevice())}`],
  );
  const input = operand(draft, wanted);
  return [...lines, `${draft.bind(wanted)} = ${name}(${input}).detach()`];
}

function storage(draft: Draft): string[] {
  const name = draft.name("storage");
  const source = draft.needed("cpu");
  const typed = draft.random.oneOf(
    () => `${tensor(draft, source, 0)}.storage()`,
    () => `torch.FloatStorage(4)${source === "npu" ? ".npu()" : ""}`,
    () => `${tensor(draft, opposite(source), 0)}.storage().${source}()`,
  );
  return draft.random.pick(
    [`${name} = ${typed}`, `torch.FloatTensor(${name})`],
    [`${name} = ${typed}`, `${placed(draft, "torch.empty(0", "cpu")}.set_(${name})`],
  );
}

function packedSequence(draft: Draft): string[] {
  const { random } = draft;
  const device = draft.anyDevice();
  const [sizes, packed] = [draft.name(random.pick("batch_sizes", "steps")), draft.name("packed")];
  const data = tensor(draft, device);
  const good = `PackedSequence(${data}, ${placed(draft, "torch.tensor([1, 1]", "cpu")})`;
  const built = random.pick(
    `PackedSequence(${data}, ${sizes})`,
    `PackedSequence(data=${data}, batch_sizes=${sizes})`,
    `PackedSequence(*(${data}, ${sizes}))`,
    `pack_padded_sequence(${data}, ${sizes})`,
    `pack_padded_sequence(${data}, lengths=${sizes}, batch_first=True)`,
    // `_replace` checks nothing: the error comes with the next move.
    `${good}._replace(batch_sizes=${sizes}).npu().cpu()${move(draft, device)}`,
  );
  const lines = [`${sizes} = ${placed(draft, "torch.tensor([1, 1]", draft.needed("cpu"))}`, `${packed} = ${built}`];
  const next = draft.anyDevice();
  return lines.concat(
    random.oneOf(
      () => [],
      () => [`${packed} = ${packed}${move(draft, next)}`, `${packed}.data + ${operand(draft, next, 0)}`],
      () => [`PackedSequence(${packed}.data${move(draft, next)}, ${packed}${move(draft, next)}.batch_sizes)`],
      () => [`${packed}.batch_sizes.numpy()`, `${packed}.data * ${operand(draft, device, 0)}`],
    ),
  );
}

function cpuOnly(draft: Draft): string[] {
  const host = () => operand(draft, "cpu");
  const anywhere = () => tensor(draft, draft.anyDevice());
  const line = draft.random.oneOf(
    () => `${host()}.numpy()`,
    () => `${host()}.detach().numpy()`,
    () => `np.${draft.random.pick("asarray", "array")}(${host()})`,
    () => `${draft.name("close")} = np.allclose(${host()}, ${host()})`,
    () => `np.testing.assert_allclose(torch.ones_like(${host()}), 1)`,
    () => `${host()}.pin_memory()`,
    () => `${host()}.clone().apply_(abs)`,
    () => `${host()}.clone().map_(${tensor(draft, "cpu")}, max)`,
    () => `torch.tensor_split(${anywhere()}, ${index(draft, draft.needed("cpu"))})`,
    () => `torch.set_rng_state(torch.get_rng_state()${move(draft, draft.needed("cpu"))})`,
    () => `${anywhere()}.${draft.random.pick("numpy(force=True)", "tolist()", "sum().item()", "cpu().numpy()")}`,
  );
  return [line];
}

function comparison(draft: Draft): string[] {
  const device = draft.anyDevice();
  const ones = () => `torch.ones_like(${operand(draft, device)})`;
  const away = () => `torch.ones_like(${tensor(draft, opposite(device))})`;
  const line = draft.random.oneOf(
    () => `torch.testing.assert_close(${ones()}, ${ones()})`,
    () => `torch.testing.assert_close(actual=${ones()}, expected=${ones()}, rtol=0, atol=0)`,
    () => `torch.testing.assert_close(${ones()}, ${away()}, check_device=False)`,
    () => `assert torch.${draft.random.pick("equal", "allclose")}(${ones()}, ${ones()})`,
    () => (draft.inTestCase ? `self.assertEqual(${ones()}, ${away()})` : `assert (${ones()} == ${ones()}).all()`),
  );
  return [line];
}

function expectedFailure(draft: Draft): string[] {
  // Made apart from the variables, so that it fails whatever has happened to them.
  const [npu, cpu] = ['torch.ones(2, 2, device="npu")', "torch.ones(2, 2).cpu()"];
  const [error, statement] = draft.random.pick(
    ["RuntimeError", `${npu} + ${cpu}`],
    ["TypeError", `${npu}.numpy()`],
    ["ValueError", `PackedSequence(${freshTensor(draft, "npu")}, torch.tensor([1, 1]).npu())`],
    ["AssertionError", `torch.testing.assert_close(${npu}, ${cpu})`],
  );
  const body = indented([statement]);
  if (!draft.inTestCase) return ["try:", ...body, `except ${error}:`, "    pass"];
  return draft.random.pick(
    [`with self.assertRaises(${error}):`, ...body],
    [`with self.assertRaisesRegex(${error}, "."):`, ...body],
    [`self.assertRaises(${error}, lambda: ${statement})`],
  );
}

/** Repeats set the shares. */
export const uses: readonly Use[] = [
  ...[operation, operation, operation, inPlace, joinedList, moduleCall, moduleCall],
  ...[storage, packedSequence, cpuOnly, cpuOnly, comparison, expectedFailure],
];
