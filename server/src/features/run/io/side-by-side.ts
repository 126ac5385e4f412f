import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { orNothing } from "../../../workspace/files/tree";

/** Each run holds a PyTorch of its own in memory. */
const mostAtOnce = 8;

/** Such tests mostly listen on one fixed port, so two of them would meet. */
function mayListen(file: string): boolean {
  return /\bdistributed\b|MASTER_PORT|torchrun/.test(orNothing(readFileSync)(file)?.toString() ?? "");
}

/** Works on as many files at once as there are cores, and gives the results in the files' order. */
export async function sideBySide<File extends { readonly path: string }, Result>(
  files: readonly File[],
  work: (file: File) => Promise<Result>,
): Promise<Result[]> {
  const entries = [...files.entries()];
  const listening = entries.filter(([, file]) => mayListen(file.path));
  const batches = [listening, ...entries.filter((each) => !listening.includes(each)).map((each) => [each])].values();
  const results: Result[] = [];
  async function takeBatches(): Promise<void> {
    for (const batch of batches) for (const [index, file] of batch) results[index] = await work(file);
  }
  await Promise.all(Array.from({ length: Math.min(availableParallelism(), mostAtOnce) }, takeBatches));
  return results;
}
