import { cpuTests, saysItIsForCpu } from "../../analysis/queries/cpu-tests";
import { needsIn } from "../../analysis/queries/needs";
import { type Analysis, analyze } from "../../engine/analysis";
import type { Settings } from "../../engine/settings";
import { Suppressions } from "../../engine/suppressions";
import { planTensorMove } from "../../fixes/tensor-move";
import { type MoveStyle, trialMove } from "../../fixes/trial-move";
import { testStaysOnCpu } from "../../rules/test-stays-on-cpu";
import type { SourceFile } from "../../semantic/project";
import type { FunctionDefinition, Node } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { ifSound } from "../../syntax/soundness";
import { applyEdits, type Edit } from "../../text/edits";
import { idOf, testsIn } from "./scope";

/** How one test's tensors move: as the analysis would move them, or on trial. */
export type Move = "analysis" | MoveStyle;

/** A version of a file, to which the tensor moves of any of its tests can be added. */
export class Draft {
  readonly analysis: Analysis;
  readonly tests: ReadonlyMap<string, FunctionDefinition>;
  private readonly trials = new Map<MoveStyle, Map<Node, Edit[]>>();

  constructor(file: SourceFile, settings: Settings) {
    this.analysis = analyze(file, settings);
    this.tests = new Map(testsIn(this.analysis.module).map((test) => [idOf(test), test]));
  }

  /** A test's own text. */
  textOf(id: string): string {
    const test = this.tests.get(id);
    return test ? textOf(this.analysis.module, test) : "";
  }

  /** A test's text with that of all it needs. */
  codeOf(id: string): string {
    return [this.textOf(id), ...this.needsOf(id).map((need) => textOf(this.analysis.module, need))].join("\n");
  }

  needsOf(id: string): readonly Node[] {
    const test = this.tests.get(id);
    return test ? needsIn(this.analysis).of(test) : [];
  }

  /** The tests that are not meant for the CPU, by their own words or by a comment. */
  movable(): string[] {
    const { module, flow } = this.analysis;
    const suppressions = new Suppressions(module);
    const forCpu = new Set(flow.tests.filter((test) => saysItIsForCpu(this.analysis, test)).map(({ node }) => node));
    return [...this.tests].flatMap(([id, test]) =>
      forCpu.has(test) || suppressions.silences(testStaysOnCpu, test.name) ? [] : [id],
    );
  }

  /** The edits of a move, by the test or helper that they are in. Empty if there is nothing to move in that way. */
  editsOf(id: string, move: Move): Map<Node, Edit[]> {
    const test = this.tests.get(id);
    if (!test) return new Map();
    if (move === "analysis") {
      const cpuTest = cpuTests(this.analysis).find((each) => each.test.node === test);
      const plan = cpuTest && planTensorMove(this.analysis, cpuTest);
      return new Map(plan && "edits" in plan ? [[test, plan.edits]] : []);
    }
    const helpers = move.movesHelpers
      ? this.needsOf(id).filter(({ kind }) => kind === "function" || kind === "class")
      : [];
    const known = this.trials.get(move) ?? new Map<Node, Edit[]>();
    this.trials.set(move, known);
    for (const unit of [test, ...helpers]) if (!known.has(unit)) known.set(unit, trialMove(this.analysis, unit, move));
    return new Map(
      [test, ...helpers].map((unit) => [unit, known.get(unit) ?? []] as const).filter(([, edits]) => edits.length > 0),
    );
  }

  /** Where two moves reach one helper, the earlier one's edits stand. */
  with(moves: Iterable<readonly [string, Move]>): string {
    const edits = new Map<Node, Edit[]>();
    for (const [id, move] of moves)
      for (const [unit, own] of this.editsOf(id, move)) if (!edits.has(unit)) edits.set(unit, own);
    const { module } = this.analysis;
    return applyEdits(module.text, ifSound(module, [...edits.values()].flat()));
  }
}
