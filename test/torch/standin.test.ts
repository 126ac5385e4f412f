import { expect, test } from "vitest";
import { runTextOnStandin } from "../support/standin";

test("the stand-in computes on its device, and refuses mixed devices and CUDA", async () => {
  const run = await runTextOnStandin(`
import torch
x = torch.ones(2).npu()
print((x + x).device, (x + x).tolist())
for fault in (lambda: x + torch.ones(2), x.cuda):
    try:
        fault()
    except (RuntimeError, AssertionError) as error:
        print(error)
`);
  expect(run.stdout.split("\n")).toEqual([
    "npu:0 [2.0, 2.0]",
    expect.stringContaining("same device"),
    expect.stringContaining("CUDA"),
  ]);
});
