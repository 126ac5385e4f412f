import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";

/** A Python that has CPU-only PyTorch. */
export const python = process.env.NPUKIT_PYTHON ?? "python3";

/** `python standinRunner FILE ARGS...` is `python FILE ARGS...` on a host with an `npu` device. */
export const standinRunner = join(import.meta.dirname, "../standin/run.py");

/** The same, for a test that needs npukit to take the device for a card. */
export const cardRunner = join(import.meta.dirname, "../standin/card.py");

/** transfer_to_npu and torch_npu.testing are loaded from a torch_npu checkout; tests of them skip without one. */
export const hasTorchNpuSource = Boolean(process.env.TORCH_NPU_SOURCE);

export interface StandinRun {
  readonly exitCode: number | undefined;
  readonly stdout: string;
  /** unittest reports here. */
  readonly stderr: string;
}

export async function runOnStandin(file: string, args: string[] = [], env = {}): Promise<StandinRun> {
  const { exitCode, stdout, stderr, cause } = await execa(python, [standinRunner, file, ...args], {
    env,
    reject: false,
  });
  if (cause) throw new Error(`Cannot start ${python}; set NPUKIT_PYTHON to a Python with PyTorch`, { cause });
  return { exitCode, stdout, stderr };
}

export async function runTextOnStandin(text: string, args: string[] = [], env = {}): Promise<StandinRun> {
  const folder = await mkdtemp(join(tmpdir(), "npukit-standin-"));
  try {
    const file = join(folder, "test_case.py");
    await writeFile(file, text);
    return await runOnStandin(file, args, env);
  } finally {
    await rm(folder, { recursive: true });
  }
}
