import type { KeptLog } from "../run/log";
import type { Verdict } from "../run/verdict";

export interface Run extends KeptLog {
  readonly isWhole: boolean;
}

/** These end a run outside any test's verdict, so they cast doubt on every test of the file. */
const breakdowns: readonly Verdict[] = ["crashed", "timed-out", "disconnected"];

export function brokeDown({ verdict }: Run): boolean {
  return breakdowns.includes(verdict);
}

/** Of one environment's runs of the same content, oldest first, those that no later one outranks. */
export function standingRuns(runs: readonly Run[]): Run[] {
  let standing: Run[] = [];
  for (const run of runs) {
    // A selection that matched no test tells nothing.
    if (!run.isWhole && run.tests.length === 0 && !brokeDown(run)) continue;
    const isElsewhere = (earlier: Run): boolean => JSON.stringify(hostOf(earlier)) !== JSON.stringify(hostOf(run));
    const isRepeated = (earlier: Run): boolean =>
      !earlier.isWhole &&
      !brokeDown(earlier) &&
      earlier.tests.every((test) => run.tests.some((each) => idOf(each) === idOf(test)));
    const outranks = (earlier: Run): boolean =>
      run.isWhole || brokeDown(run) || (!brokeDown(earlier) && isElsewhere(earlier)) || isRepeated(earlier);
    standing = [...standing.filter((earlier) => !outranks(earlier)), run];
  }
  return standing;
}

/** The device's name and CANN's version may be missing from a run whose tests did not start the NPU. */
function hostOf({ host }: Run): unknown[] {
  return [host?.python, host?.torch, host?.torchNpu, host?.device !== undefined];
}

/** As it ran: `TestAddNPU.test_add_npu_float32`. */
export function idOf({ className, name }: { readonly className: string; readonly name: string }): string {
  return className === "" ? name : `${className}.${name}`;
}

/** The last result of each test. */
export function resultsOf(runs: readonly Run[]): KeptLog["tests"] {
  // Each rank of a launcher reports under the same names, so a run replaces all of a name's results at once.
  return runs.reduce<KeptLog["tests"]>((earlier, { tests }) => {
    const names = new Set(tests.map(idOf));
    return [...earlier.filter((test) => !names.has(idOf(test))), ...tests];
  }, []);
}

/** The results of a test that is written as `Class.test`, under all the names that it ran as. */
export function resultsFor(results: KeptLog["tests"], written: string): KeptLog["tests"] {
  return results.filter(({ source, ...ran }) => {
    const { className, name } = source?.test ? { className: source.className, name: source.test } : ran;
    // A nested class runs as `Outer.Inner`.
    return idOf({ className: className.replace(/.*\./, ""), name }) === written;
  });
}
