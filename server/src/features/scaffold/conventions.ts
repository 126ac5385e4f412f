import { commonUtils } from "../../facts/test-framework";
import type { Api } from "../api/catalog";
import { leafOf } from "../api/names";
import { variablePattern, withoutTolerance } from "./code";
import { marked } from "./imports";
import { snakeCase } from "./subject";

/** How one repository writes its tests, and where it keeps them. */
export interface Convention {
  readonly testCase: string;
  readonly runTests: string;
  /** What makes `assertEqual` allow for the digits that a recording leaves out, and for the NPU's rounding. */
  readonly tolerance: readonly string[];
  /** From the repository's root, best first. */
  paths(api: Api): string[];
  /** Rewrites a test or a helper, which is in torch_npu's convention. */
  adapt(code: string): string;
}

/** The folders of torch_npu's test/ that hold the tests of one torch package. CI does not run those in `jit`. */
const folders: ReadonlyMap<string, string> = new Map([
  ..."autograd distributed fx nn npu onnx optim package profiler testing utils _inductor"
    .split(" ")
    .map((name): [string, string] => [name, name]),
  ["cuda", "npu"],
  ["_dynamo", "dynamo"],
  ["func", "functorch"],
  ["_functorch", "functorch"],
]);

const torchNpu: Convention = {
  testCase: marked(commonUtils, "TestCase"),
  runTests: marked(commonUtils, "run_tests"),
  tolerance: ["precision = rel_tol = 1e-4"],
  // A member of Tensor gets a file of its own; those of other classes share one.
  paths(api: Api): string[] {
    const { name } = api.owner ?? api;
    const subject =
      api.owner?.identity === "torch.Tensor" ? `tensor_${snakeCase(leafOf(api.name))}` : snakeCase(leafOf(name));
    const [, torchPackage = ""] = name.split(".").slice(0, -1);
    const folder = /\.(DistributedDataParallel|SyncBatchNorm)\b/.test(name) ? "distributed" : folders.get(torchPackage);
    const prefix = folder || torchPackage === "" ? "" : `${snakeCase(torchPackage)}_`;
    return [`test/${folder ? `${folder}/` : ""}test_${prefix}${subject}_api.py`];
  },
  adapt: (code: string): string => code,
};

const sampleTensor =
  /^( *)(\w+) = «torch\.testing:make_tensor»\((\([\d, ]+\)), dtype=(dtype|torch\.\w+), device="cpu", low=(\S+), high=(\S+)\)$/gm;
/** NumPy has no bfloat16, and uniform numbers make poor booleans and complex numbers. */
const numpyDtype = /^torch\.(float|int)\d+$/;

/** `create_common_tensor` gives the CPU's tensor and the NPU's at once. It takes NumPy's dtypes, so a loop must too. */
function withCommonTensors(code: string): string {
  const samples = [...code.matchAll(sampleTensor)];
  const looped = /^for dtype in \((.*)\):$/m.exec(code)?.[1]?.split(/, ?/).filter(Boolean);
  const dtypes = (looped ?? samples.map((sample) => sample[4] ?? "")).filter((each) => numpyDtype.test(each));
  const usesDtypeElsewhere = /dtype=dtype(?!\):)/.test(code.replace(sampleTensor, ""));
  if (samples.length === 0 || usesDtypeElsewhere || dtypes.length < (looped ? 1 : samples.length)) return code;
  const numpy = (dtype: string): string => dtype.replace("torch.", `${marked("numpy")}.`);
  let result = code.replace(/^for dtype in .*/m, `for dtype in [${dtypes.map(numpy).join(", ")}]:`);
  for (const [line, margin, name = "", shape, dtype = "", low, high] of samples) {
    const rest = result
      .replace(line, "\0")
      .replaceAll(new RegExp(`\\b${name}\\.to\\(device_type\\)`, "g"), `npu_${name}`)
      .replace(`npu_${name} = npu_${name}\n`, "")
      .replace(`npu_${name} = npu_${name}.`, `npu_${name}.`);
    const onCpu = variablePattern(name).test(rest) ? name : "_";
    const create = marked("torch_npu.testing.common_utils", "create_common_tensor");
    result = rest.replace(
      "\0",
      `${margin}${onCpu}, npu_${name} = ${create}([${numpy(dtype)}, -1, ${shape}], ${low}, ${high})`,
    );
  }
  return withRelativeTolerance(result);
}

/** `assertRtolEqual` takes no complex numbers, which these operators give of real ones. */
const givesComplex = /(fft\w*|\.stft|\.polar|\.eig(vals)?|\.cfloat|\.cdouble)\(|complex/;

function withRelativeTolerance(code: string): string {
  if (givesComplex.test(code)) return code;
  return code.replaceAll("self.assertEqual(actual.cpu(), expected)", "self.assertRtolEqual(expected, actual.cpu())");
}

/** Only `assertRtolEqual` has a wider tolerance for half precision. */
function withHalfTolerance(code: string): string {
  return /^for dtype in .*float16/m.test(code) ? withRelativeTolerance(code) : code;
}

const opPlugin: Convention = {
  testCase: marked("torch_npu.testing.testcase", "TestCase"),
  runTests: marked("torch_npu.testing.testcase", "run_tests"),
  // Unlike PyTorch's, this `assertEqual` ignores dtypes unless it is told not to.
  tolerance: ["precision = 1e-4", "exact_dtype = True"],
  paths({ name }: Api): string[] {
    const stem = `test/${name.startsWith("torch_npu.") ? "test_custom_ops" : "test_base_ops"}/test_${snakeCase(leafOf(name))}`;
    return [`${stem}.py`, `${stem}_api.py`];
  },
  adapt: (code: string): string =>
    withHalfTolerance(withCommonTensors(withoutTolerance(code)))
      .replaceAll(", exact_device=True", "")
      .replaceAll(".to(device_type)", ".npu()")
      .replaceAll('f"{device_type}', '"npu')
      .replace(variablePattern("device_type"), '"npu"'),
};

export const conventions = { torch_npu: torchNpu, "op-plugin": opPlugin } as const;

export type Repository = keyof typeof conventions;
