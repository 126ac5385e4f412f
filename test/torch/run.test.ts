import { chmodSync } from "node:fs";
import { join } from "shlex";
import { beforeAll, expect, test } from "vitest";
import { type RunOptions, runTests } from "../../server/src/features/run/io/run";
import { loadParser } from "../../server/src/syntax/parser";
import { Folder } from "../support/cli";
import { cardRunner, python, standinRunner } from "../support/standin";

beforeAll(() => loadParser("dist"));

const source = `import torch
from torch.testing._internal.common_device_type import dtypes, instantiate_device_type_tests
from torch.testing._internal.common_utils import TestCase, instantiate_parametrized_tests, parametrize, run_tests


class TestOps(TestCase):
    @dtypes(torch.float32, torch.int64)
    def test_add(self, device, dtype):
        self.assertEqual(torch.ones(1, device=device, dtype=dtype) + 1, [2])

    def test_add_out(self, device):
        torch.ones(1, device=device).numpy()


class TestPlain(TestCase):
    @parametrize("dim", [0, -1])
    def test_sum(self, dim):
        self.assertEqual(torch.ones(2).npu().sum(dim), 2)

    def test_sum_twice(self):
        self.skipTest("needs two devices")


instantiate_device_type_tests(TestOps, globals(), only_for="privateuse1")
instantiate_parametrized_tests(TestPlain)
run_tests()
`;

/** Through a wrapper script that runs the file within its own Python. */
function run(options?: RunOptions, runner = standinRunner) {
  const folder = new Folder({
    "test_ops.py": source,
    standin: `#!/bin/sh\nexec ${join([python, runner])} "$@"\n`,
  });
  chmodSync(folder.path("standin"), 0o755);
  // With CI set, PyTorch's runner wants a package for XML reports.
  const environment = { name: "stand-in", python: folder.path("standin"), sshOptions: [], env: { CI: "" }, paths: {} };
  return runTests(folder.path("test_ops.py"), environment, options);
}

test("PyTorch's generated tests are matched to their source", async () => {
  const { results } = await run();
  expect(results.map(({ name, source, status }) => [name, source?.test, status])).toEqual([
    ["test_add_npu_float32", "test_add", "passed"],
    ["test_add_npu_int64", "test_add", "passed"],
    ["test_add_out_npu", "test_add_out", "errored"],
    ["test_sum_dim_-1", "test_sum", "passed"],
    ["test_sum_dim_0", "test_sum", "passed"],
    ["test_sum_twice", "test_sum_twice", "skipped"],
  ]);
  expect(results[2]?.failures).toMatchObject([
    { line: 12, message: expect.stringMatching(/^TypeError: can't convert npu.*$/) },
  ]);
});

test("selected tests run in all their forms, without those whose names start the same", async () => {
  const select = [
    { className: "TestOps", test: "test_add" },
    { className: "TestPlain", test: "test_sum" },
  ];
  expect(await run({ select })).toMatchObject({ verdict: "passed", detail: { en: "4 passed" } });
});

test("the stand-in is no NPU, even as an environment; what passes for a card is", async () => {
  const select = [{ className: "TestPlain" }];
  const [standin, card] = [await run({ select }), await run({ select }, cardRunner)];
  expect(standin).toMatchObject({
    release: expect.stringMatching(/^2\.\d+\.\d+$/),
    warnings: [{ en: expect.stringContaining("no NPU") }],
  });
  expect(card).toMatchObject({ host: { device: "Ascend910B4" }, warnings: [] });
  expect(card.results.map(({ touchedNpu }) => touchedNpu)).toEqual([true, true, false]);
});
