import { cpuTests } from "../analysis/queries/cpu-tests";
import { planTensorMove, tensorMoveTitle } from "../fixes/tensor-move";
import { transferImportChanges } from "../fixes/transfer-import";
import type { SourceFile } from "../semantic/project";
import { isTestName } from "../semantic/tests";
import { ifSound } from "../syntax/soundness";
import { outerFunctions } from "../syntax/walk";
import type { Edit } from "../text/edits";
import { type Localized, say } from "../text/localized";
import { analyze } from "./analysis";
import type { Settings } from "./settings";

/** Empty if transfer_to_npu is in force already. */
export function transferImportEdits(file: SourceFile, settings: Settings): Edit[] {
  const analysis = analyze(file, settings);
  return analysis.flow.process.transfer ? [] : ifSound(analysis.module, transferImportChanges(analysis));
}

export type MoveAction = { readonly title: Localized } & ({ readonly edits: Edit[] } | { readonly refusal: Localized });

export function leftOnCpu(name: string, why: Localized): Localized {
  return say(`${name} is left on the CPU: ${why.en}.`, `${name} 保留在 CPU 上：${why.zh}。`);
}

/** The tensor move for the CPU test at an offset, whether or not its rule is on. */
export function moveTensorsAt(file: SourceFile, settings: Settings, offset: number): MoveAction | undefined {
  const analysis = analyze(file, settings);
  const node = outerFunctions(analysis.module.body).find(({ start, end }) => start <= offset && offset <= end);
  if (!node || !isTestName(node.name.id)) return undefined;
  const cpuTest = cpuTests(analysis).find(({ test }) => test.node === node);
  if (!cpuTest) return undefined;
  const move = planTensorMove(analysis, cpuTest);
  const title = tensorMoveTitle;
  return "edits" in move
    ? { title, edits: ifSound(analysis.module, move.edits) }
    : { title, refusal: leftOnCpu(node.name.id, move.refusal) };
}
