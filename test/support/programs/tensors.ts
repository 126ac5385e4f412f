import { type Device, type Draft, opposite } from "./draft";

/** One of the ways to name a device. */
export function spelling(draft: Draft, device: Device): string {
  const { random } = draft;
  const variables = draft.variablesOn(device);
  if (variables.length > 0 && random.chance(15)) return `${random.pick(...variables)}.device`;
  if (device === "cpu") return random.pick('"cpu"', "'cpu'", 'torch.device("cpu")');
  return random.oneOf(
    () => random.pick('"npu"', "'npu'", '"npu:0"'),
    () => random.pick('torch.device("npu")', 'torch.device("npu", 0)', 'f"npu:{torch.npu.current_device()}"'),
    () => draft.define('DEVICE = "npu" if torch.npu.is_available() else "cpu"'),
    () => draft.define("device_type = torch.accelerator.current_accelerator().type"),
  );
}

/** The method call that takes a tensor, module or PackedSequence to a device. */
export function move(draft: Draft, device: Device): string {
  return draft.random.oneOf(
    () => `.${device}()`,
    () => `.${device}()`,
    () => `.to(${spelling(draft, device)})`,
    () => `.to(device=${spelling(draft, device)})`,
  );
}

/** Completes `torch.ones(2` so that the result is on a device. */
export function placed(draft: Draft, openCall: string, device: Device): string {
  if (device === draft.ambient && draft.random.chance(85)) return `${openCall})`;
  return draft.random.chance(50)
    ? `${openCall}, device=${spelling(draft, device)})`
    : `${openCall})${move(draft, device)}`;
}

export function freshTensor(draft: Draft, device: Device): string {
  const factory = draft.random.pick(
    "ones(2, 2",
    "zeros((2, 2)",
    "rand(2, 2",
    "randn(2, 2, dtype=torch.float32",
    "eye(2",
    "full((2, 2), 0.5",
    "tensor([[1.0, 2.0], [3.0, 4.0]]",
    "as_tensor([[0.0, 1.0], [1.0, 0.0]]",
  );
  return placed(draft, `torch.${factory}`, device);
}

export function index(draft: Draft, device: Device): string {
  return placed(draft, draft.random.pick("torch.tensor([1, 0]", "torch.arange(2"), device);
}

export function scalar(draft: Draft, device: Device): string {
  return draft.random.oneOf(
    () => placed(draft, draft.random.pick("torch.tensor(0.5", "torch.ones(()"), device),
    () => `${tensor(draft, device, 0)}.${draft.random.pick("sum()", "mean()", "max()", "flatten()[0]")}`,
  );
}

/** A value that has to be on this device for the code around it to run. */
export function operand(draft: Draft, device: Device, depth = 1): string {
  return tensor(draft, draft.needed(device), depth);
}

/** An expression for a 2 by 2 tensor, which a method call can follow. */
export function tensor(draft: Draft, device: Device, depth = 1): string {
  const { random } = draft;
  const variables = draft.variablesOn(device);
  if (depth === 0 || random.chance(40))
    return variables.length > 0 && random.chance(80) ? random.pick(...variables) : freshTensor(draft, device);
  return random.pick(kept, kept, moved, derived, combined, throughHelper)(draft, device, depth - 1);
}

const keepers = [
  ...["$.clone()", "$.detach()", "$.contiguous()", "$.t()", "$.T", "$.abs()", "$.float()", "$.data", "(-$)"],
  ...["$.reshape(2, 2)", "$.transpose(0, 1)", "$.unsqueeze(0).squeeze(0)", "$.to(torch.float32)", "$[:, :]"],
  ...["$.clamp(min=0)", "$.cumsum(0)", "$.sort().values", "$.sort(dim=0)[0]", "($ > 0).float()", "($ * 0.5)"],
  ...["(1 - $)", "torch.relu($)", "torch.sigmoid($)", "torch.tanh(input=$)", "F.softmax($, dim=1)", "F.relu($)"],
  ...["copy.deepcopy($)", "torch.flip($, [0])"],
];

function kept(draft: Draft, device: Device, depth: number): string {
  return draft.random.pick(...keepers).replace("$", tensor(draft, device, depth));
}

function moved(draft: Draft, device: Device, depth: number): string {
  const source = tensor(draft, draft.random.chance(80) ? opposite(device) : device, depth);
  return draft.random.oneOf(
    () => source + move(draft, device),
    () => source + move(draft, device),
    () => `${source}.to(${spelling(draft, device)}, torch.float32)`,
    () => `${source}.${draft.random.pick("to", "type_as")}(${tensor(draft, device, 0)})`,
  );
}

function derived(draft: Draft, device: Device, depth: number): string {
  const { random } = draft;
  const like = `torch.${random.pick("zeros", "ones", "rand")}_like`;
  const method = random.pick("new_zeros(2, 2", "new_ones((2, 2)", "new_full((2, 2), 3.0");
  return random.oneOf(
    () => `${like}(${tensor(draft, device, depth)})`,
    () => `${like}(${tensor(draft, opposite(device), depth)}, device=${spelling(draft, device)})`,
    () => `${tensor(draft, device, depth)}.${method})`,
    () => `${tensor(draft, opposite(device), depth)}.${method}, device=${spelling(draft, device)})`,
  );
}

export function combined(draft: Draft, device: Device, depth: number): string {
  const { random } = draft;
  const one = () => operand(draft, device, depth);
  const arithmetic = () => `(${one()} ${random.pick("+", "-", "*", "@")} ${one()})`;
  // The NPU takes scalars and indices from the CPU too.
  const lenient = () => (device === "npu" ? draft.anyDevice() : draft.needed("cpu"));
  return random.oneOf(
    arithmetic,
    arithmetic,
    () => `(${one()} ${random.pick("<", "==", ">=")} ${one()}).float()`,
    () => `torch.${random.pick("add", "mul", "sub", "maximum", "matmul", "mm")}(${one()}, ${one()})`,
    () => `${one()}.${random.pick("add", "mul", "minimum", "matmul")}(${one()})`,
    () => `torch.where(${one()} > 0, ${one()}, ${one()})`,
    () => `F.linear(${one()}, ${one()})`,
    () => `torch.cat([${one()}, ${one()}]${random.pick("", ", dim=0")})[1:3]`,
    () => `torch.stack((${one()}, ${one()})).mean(0)`,
    () => `(${tensor(draft, device, depth)} ${random.pick("+", "*")} ${scalar(draft, lenient())})`,
    () => `(${scalar(draft, lenient())} * ${tensor(draft, device, depth)})`,
    () => `${tensor(draft, device, depth)}[${index(draft, lenient())}]`,
  );
}

function throughHelper(draft: Draft, device: Device, depth: number): string {
  const call = (source: string, ...values: string[]) => `${draft.define(source)}(${values.join(", ")})`;
  const make = 'def make(device="npu"):\n    return torch.ones(2, 2, device=device)';
  return draft.random.oneOf(
    () => (device === "npu" ? call(make) : call(make, 'device="cpu"')),
    () => call(make, spelling(draft, device)),
    () => call("def halve(t):\n    half = t / 2\n    return half", tensor(draft, device, depth)),
    () => call(`def to_${device}(t):\n    return t.${device}()`, tensor(draft, draft.anyDevice(), depth)),
    () => call("def blend(a, b):\n    return a + b", operand(draft, device, depth), operand(draft, device, depth)),
    () =>
      call(
        "def align(t, like):\n    return t.to(like.device)",
        tensor(draft, draft.anyDevice(), depth),
        tensor(draft, device, 0),
      ),
  );
}
