import type { Fix } from "../fixes/fix";
import type { SourceFile } from "../semantic/project";
import { applyEdits } from "../text/edits";
import { type Analysis, analyze } from "./analysis";
import { mergeFixes } from "./merge-fixes";
import { type Found, findProblems, type Judge } from "./problems";
import { rulesFor } from "./selection";
import type { Settings } from "./settings";

/** One fix can bring out the next fault: `sizes.cuda()` becomes `sizes.npu()`, and then just `sizes`. */
const maxPasses = 10;

export interface Fixed {
  readonly text: string;
  readonly fixed: number;
}

/** Checks and fixes until `choose` picks nothing more. */
export function fixRepeatedly(
  file: SourceFile,
  settings: Settings,
  choose: (found: Found, analysis: Analysis) => Fix | undefined,
  judge?: Judge,
): Fixed {
  let current = file;
  let fixed = 0;
  for (let pass = 0; pass < maxPasses; pass++) {
    const analysis = analyze(current, settings);
    const fixes = findProblems(analysis, rulesFor(settings), judge).found.flatMap(
      (found) => choose(found, analysis) ?? [],
    );
    const { edits, taken } = mergeFixes(analysis.module, fixes);
    const text = applyEdits(current.text, edits);
    if (text === current.text) break;
    current = { ...file, text };
    fixed += taken;
  }
  return { text: current.text, fixed };
}

export function fixSafely(file: SourceFile, settings: Settings): Fixed {
  return fixRepeatedly(file, settings, ({ problem }) => problem.fixes?.find((fix) => fix.safe));
}
