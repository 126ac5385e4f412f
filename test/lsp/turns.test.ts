import { expect, test } from "vitest";
import { connect, cudaTest } from "./client";

// These look at the order of the answers, and never at a clock.

const helper = `def check(x):\n${"    x = x + torch.ones(2).npu()\n".repeat(40)}`;
const slow = `import torch\n${helper}${Array.from(
  { length: 3000 },
  (_, index) => `def test_${index}():\n    value_${index} = torch.ones(2).npu()\n    check(value_${index})\n`,
).join("")}`;

async function withSlowCheck() {
  const client = await connect({ files: { "test_slow.py": slow, "test_quick.py": cudaTest } });
  await client.open("test_quick.py");
  await client.pull("test_quick.py");
  await client.open("test_slow.py");
  const state = { isDone: false };
  const findings = client.pull("test_slow.py").finally(() => Object.assign(state, { isDone: true }));
  // The slow check has begun once a later request about its file is answered.
  await client.hover("test_slow.py", "value_7 =");
  return { client, state, findings };
}

test("another file's findings and a hover do not wait for a slow check", async () => {
  const { client, state, findings } = await withSlowCheck();
  await client.type("test_quick.py", ".cuda()", ".npu()");
  expect(await client.rules("test_quick.py")).toEqual([]);
  expect(await client.hover("test_slow.py", "value_2999 =")).toContain("On the NPU");
  expect(state.isDone).toBe(false);
  await findings;
});

test("a newer keystroke gives the check up, and the answer is of the new text", async () => {
  const { client, findings } = await withSlowCheck();
  await client.type("test_slow.py", slow, cudaTest);
  expect((await findings).map(({ code }) => code)).toEqual(["cuda-without-transfer"]);
});

test("a hover in a helper, or in a test that another calls, takes every caller into account", async () => {
  const text =
    "import torch\ndef check(given):\n    given.sum()\ndef test_a():\n    own = torch.ones(2)\n    check(own)\n";
  const other = "def test_b():\n    with torch.device('npu'):\n        test_a()\n";
  const client = await connect({ files: { "test_a.py": text, "test_b.py": text + other } });
  for (const name of ["test_a.py", "test_b.py"]) await client.open(name);
  for (const at of ["given.sum", "own ="]) {
    expect(await client.hover("test_a.py", at)).toContain("On the CPU");
    expect(await client.hover("test_b.py", at)).toBeUndefined();
  }
});

test("the status says which back ends apply, and why", async () => {
  const client = await connect({ files: { "test_a.py": cudaTest } });
  await client.open("test_a.py");
  expect((await client.ask("status", "test_a.py")).detail).toContain("NPU only (guessed)");
  await client.configure(".", { backends: "several" });
  expect((await client.ask("status", "test_a.py")).detail).toContain("Several back ends (set)");
});
