import { rulesFor } from "../../engine/selection";
import type { Settings } from "../../engine/settings";
import { Suppressions } from "../../engine/suppressions";
import { moveStyles } from "../../fixes/trial-move";
import { testStaysOnCpu } from "../../rules/test-stays-on-cpu";
import type { SourceFile } from "../../semantic/project";
import { parseModule } from "../../syntax/module";
import { type Localized, say, UserError } from "../../text/localized";
import { Draft, type Move } from "./draft";
import { type Leftover, leftoversIn, type Migration, type MigrationOptions, rewritten, settingsFor } from "./migrate";
import { harmTo, isWorse, type Outcome, type Outcomes, outcomesOf, type Trial } from "./outcomes";
import { idOf, testsIn } from "./scope";
import { maxRuns, putBackBecause, staysOnCpu, type TestVerdict, whatCameOf } from "./verdicts";

export interface VerifiedMigration extends Migration {
  readonly runs: number;
  /** The tests that the migration changed, or tried to. */
  readonly tests: readonly TestVerdict[];
}

/** Migrates a file, and keeps a test's changes only if the stand-in does not refute them. All tests share each run. */
export function verify(
  file: SourceFile,
  settings: Settings,
  options: MigrationOptions,
  run: (text: string) => Promise<Trial>,
): Promise<VerifiedMigration> {
  return new Verification(file, settings, options, run).result();
}

class Verification {
  private readonly original: Draft;
  /** With CUDA rewritten, and no tensor moved. */
  private draft: Draft;
  private readonly runs = new Map<string, Outcomes>();
  private readonly spared: string[] = [];
  private readonly sparedWithNeeds: string[] = [];
  private readonly moves = new Map<string, Move>();
  /** Why each test's changes were refused, the first time. */
  private readonly refusals = new Map<string, Outcome>();

  private reason: Localized | undefined;

  constructor(
    private readonly file: SourceFile,
    private readonly settings: Settings,
    private readonly options: MigrationOptions,
    private readonly runner: (text: string) => Promise<Trial>,
  ) {
    this.original = new Draft(file, settings);
    this.draft = this.redraft();
  }

  async result(): Promise<VerifiedMigration> {
    const { file } = this;
    const movable = this.movable();
    const isIdle = this.draft.analysis.module.text === file.text && this.meantForNpu().length === 0;
    if (isIdle || this.reason) return { ...this.report(file.text), reason: this.reason };
    const before = await this.run(file.text);
    await this.tryMoves(movable, before);
    for (;;) {
      const text = this.draft.with(this.moves);
      const after = await this.run(text);
      const refuted = this.refuted(before, after, text);
      if (refuted.length === 0) {
        const harm = harmTo(before.trial, after.trial);
        return harm ? this.giveUp(before, harm) : this.report(text, after);
      }
      for (const id of refuted) this.putBack(id, after(id), isWorse(before(id), after(id)));
      this.draft = this.redraft();
      const next = this.draft.with(this.moves);
      // No text is written that has not run.
      if (next === text || (this.runs.size >= maxRuns && !this.runs.has(next)))
        return this.giveUp(before, harmTo(before.trial, after.trial));
    }
  }

  private redraft(): Draft {
    const { file, settings, options, spared, sparedWithNeeds } = this;
    const { text, reason } = rewritten(file, settings, { ...options, moveTensors: false, spared, sparedWithNeeds });
    this.reason ??= reason;
    return text === this.draft?.analysis.module.text ? this.draft : new Draft({ ...file, text }, settings);
  }

  private async run(text: string): Promise<Outcomes> {
    const known = this.runs.get(text);
    if (known) return known;
    const trial = await this.runner(text);
    const isFirst = this.runs.size === 0;
    if (trial.verdict === "unavailable" || trial.verdict === "cancelled" || (isFirst && trial.verdict === "timed-out"))
      throw new UserError(trial.detail);
    const outcomes = outcomesOf(
      this.original.analysis.module,
      this.file,
      trial,
      this.runs.get(this.file.text)?.trial ?? trial,
    );
    this.runs.set(text, outcomes);
    return outcomes;
  }

  /** The tests that the user asked to move, less those that a comment excuses. */
  private meantForNpu(): string[] {
    const { original, options } = this;
    if (!rulesFor(settingsFor(this.settings, options)).includes(testStaysOnCpu)) return [];
    const suppressions = new Suppressions(original.analysis.module);
    return [...original.tests]
      .filter(([id, test]) => (options.only?.includes(id) ?? true) && !suppressions.silences(testStaysOnCpu, test.name))
      .map(([id]) => id);
  }

  /** Those that have something to move, and no CUDA of their own to say where they belong. */
  private movable(): string[] {
    const { draft } = this;
    const meant = new Set(this.meantForNpu());
    return draft
      .movable()
      .filter((id) => meant.has(id) && draft.textOf(id) === this.original.textOf(id))
      .filter((id) => moveStyles.some((style) => draft.editsOf(id, style).size > 0));
  }

  /** Tries each style in turn, on the tests that no earlier one has got onto the NPU. */
  private async tryMoves(movable: readonly string[], before: Outcomes): Promise<void> {
    const isVouched = (id: string): boolean => this.draft.editsOf(id, "analysis").size > 0;
    const isOpen = (id: string): boolean => before(id).status === "passed" && !before(id).touchedNpu;
    for (const id of movable)
      if (!/passed|failed/.test(before(id).status) && isVouched(id)) this.moves.set(id, "analysis");
    const notModelled = new Set<string>();
    for (const [round, style] of moveStyles.entries()) {
      const trying = new Map(
        movable
          .filter((id) => isOpen(id) && !this.moves.has(id))
          .map((id) => [id, round === 0 && isVouched(id) ? "analysis" : style] as const)
          .filter(([id, move]) => this.draft.editsOf(id, move).size > 0),
      );
      if (trying.size === 0) continue;
      const after = await this.run(this.draft.with([...this.moves, ...trying]));
      // A helper stays as it is if any test that needs it is the worse for its move.
      const isHarmed = (id: string): boolean => before(id).status === "passed" && after(id).status !== "passed";
      const harmful = new Set([...this.draft.tests.keys()].filter(isHarmed).flatMap((id) => this.draft.needsOf(id)));
      for (const [id, move] of trying) {
        const outcome = after(id);
        const holds = outcome.status === "passed" && outcome.touchedNpu && !isWorse(before(id), outcome);
        if (holds && ![...this.draft.editsOf(id, move).keys()].some((unit) => harmful.has(unit))) {
          this.moves.set(id, move);
          this.refusals.delete(id);
        } else if (!this.refusals.has(id)) this.refusals.set(id, outcome);
        if (outcome.status === "not-modelled" && move === "analysis") notModelled.add(id);
      }
      if (round === 0) this.spareFailing(before, after, trying);
    }
    for (const id of notModelled) if (!this.moves.has(id) && this.refusals.delete(id)) this.moves.set(id, "analysis");
  }

  /** The first run of the moves has also tried the CUDA rewrites, which saves a run later. */
  private spareFailing(before: Outcomes, after: Outcomes, moved: ReadonlyMap<string, Move>): void {
    const failing = [...this.draft.tests.keys()].filter(
      (id) => !moved.has(id) && after(id).status === "failed" && this.draft.codeOf(id) !== this.original.codeOf(id),
    );
    const refuted = failing.filter(
      (id) => isWorse(before(id), after(id)) || this.draft.textOf(id) !== this.original.textOf(id),
    );
    for (const id of refuted) this.putBack(id, after(id), false);
    if (refuted.length > 0) this.draft = this.redraft();
  }

  private refuted(before: Outcomes, after: Outcomes, text: string): string[] {
    const now = new Map(testsIn(parseModule(text)).map((test) => [idOf(test), text.slice(test.start, test.end)]));
    return [...this.original.tests.keys()].filter((id) => {
      const { status, touchedNpu } = after(id);
      const isChanged = now.get(id) !== this.original.textOf(id);
      const isIdle = this.moves.has(id) && status === "passed" && !touchedNpu;
      return isWorse(before(id), after(id)) || (isChanged && status === "failed") || isIdle;
    });
  }

  /** Takes back a test's own changes or, if it has none left and is still the worse, those of what it needs. */
  private putBack(id: string, outcome: Outcome, isHarmed: boolean): void {
    if (!this.refusals.has(id)) this.refusals.set(id, outcome);
    const needs = new Set(this.draft.needsOf(id));
    const isOwn = this.draft.textOf(id) !== this.original.textOf(id);
    this.moves.delete(id);
    for (const [other, move] of isHarmed ? this.moves : []) {
      if (![...this.draft.editsOf(other, move).keys()].some((unit) => needs.has(unit))) continue;
      this.moves.delete(other);
      this.refusals.set(other, { ...outcome, status: "passed", touchedNpu: true });
    }
    (isOwn ? this.spared : this.sparedWithNeeds).push(id);
  }

  private giveUp(before: Outcomes, harm: Localized | undefined): VerifiedMigration {
    const worked: Outcome = { status: "passed", touchedNpu: true, detail: say("", ""), results: [] };
    const refusal: Outcome = harm ? { ...worked, status: "failed", detail: harm } : worked;
    for (const id of this.original.tests.keys()) {
      const isChanged = this.moves.has(id) || this.draft.codeOf(id) !== this.original.codeOf(id);
      if (isChanged && !this.refusals.has(id)) this.refusals.set(id, refusal);
    }
    this.moves.clear();
    this.draft = this.original;
    return this.report(this.file.text, before);
  }

  private verdictOn(name: string, after: Outcomes): TestVerdict[] {
    const refusal = this.refusals.get(name);
    if (refusal) return [{ name, verdict: "put-back", reason: putBackBecause(name, refusal) }];
    if (!this.moves.has(name) && this.draft.codeOf(name) === this.original.codeOf(name)) return [];
    const outcome = after(name);
    if (outcome.status === "passed" && outcome.touchedNpu) return [{ name, verdict: "proved" }];
    const why = whatCameOf(outcome);
    const reason = say(`${name} is changed but unproved: ${why.en}`, `${name} 已修改但未经证实：${why.zh}`);
    return [{ name, verdict: "unproved", reason }];
  }

  private report(text: string, after?: Outcomes): VerifiedMigration {
    const tests = after ? [...this.original.tests.keys()].flatMap((id) => this.verdictOn(id, after)) : [];
    const nodes = new Map(testsIn(parseModule(text)).map((test) => [idOf(test), test.name]));
    const notes = tests.flatMap(({ name, verdict, reason }): Leftover[] => {
      const node = nodes.get(name);
      return node && reason ? [{ start: node.start, end: node.end, rule: verdict, reason }] : [];
    });
    const rest = leftoversIn({ ...this.file, text }, this.settings, this.options).filter(
      ({ start }) => !notes.some((note) => note.start === start),
    );
    const listed = [...notes, ...rest];
    const movable = new Set(after ? this.original.movable() : []);
    const staying = this.meantForNpu().flatMap((id): Leftover[] => {
      const [node, outcome] = [nodes.get(id), after?.(id)];
      if (!node || !outcome || outcome.results.some(({ touchedNpu }) => touchedNpu)) return [];
      if (listed.some(({ start }) => start === node.start)) return [];
      const reason = staysOnCpu(id, outcome, !movable.has(id));
      return [{ start: node.start, end: node.end, rule: testStaysOnCpu.name, reason }];
    });
    return { text, tests, runs: this.runs.size, leftovers: [...listed, ...staying].sort((a, b) => a.start - b.start) };
  }
}
