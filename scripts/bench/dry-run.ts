import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { type Command, cli, cpuMs, sideBySide, wallMs } from "./processes";

// `npx tsx scripts/bench/dry-run.ts [RUNS]` times a dry run against plain Python, on a file that needs no device.

const text = `import unittest

import torch


class TestSum(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(torch.ones(3).sum().item(), 3)


if __name__ == "__main__":
    unittest.main()
`;

const python = process.env.NPUKIT_PYTHON ?? "python3";
const folder = mkdtempSync(path.join(tmpdir(), "npukit-bench-"));
try {
  const file = path.join(folder, "test_sum.py");
  writeFileSync(file, text);
  const dryRun: Command = [process.execPath, cli, "run", file, "--dry-run", "--python", python];
  // The first may build the stand-in.
  wallMs(dryRun);
  for (const [name, measure] of Object.entries({ "Wall time": wallMs, "CPU time": cpuMs })) {
    const [ours, plain] = sideBySide(measure, dryRun, [python, file], Number(process.argv[2] ?? 5));
    console.log(
      `${name}: ${(ours / plain).toFixed(2)}x (${ours.toFixed(0)} ms / ${plain.toFixed(0)} ms); at most 1.5x`,
    );
  }
} finally {
  rmSync(folder, { recursive: true });
}
