/** Statuses stored in logs. Dry runs keep no log. */
export const loggedStatuses = ["passed", "failed", "errored", "skipped", "expected-failure"] as const;
export type TestStatus = (typeof loggedStatuses)[number];

export interface PrintedTest {
  readonly className: string;
  readonly name: string;
  readonly status: TestStatus;
}

// `test_a (__main__.Class)` up to Python 3.10, and `test_a (__main__.Class.test_a)` since.
const title = /^(test\S*) \(__main__\.(\w+)(?:\.\1)?\)/gm;

/**
 * The tests of a log that has only unittest's output. A test can print anything there, so there are none unless
 * unittest's own closing counts bear every one of them out.
 */
export function printedTests(output: string): PrintedTest[] {
  const closing = [...output.matchAll(/^Ran (\d+) tests? in .*\n\n(?:OK|FAILED)(.*)$/gm)].at(-1);
  const titles = [...output.matchAll(title)];
  const tests = titles.map(({ 0: whole, 1: name = "", 2: className = "", index }, position): PrintedTest => {
    const text = output.slice(index, titles[position + 1]?.index);
    const told = (word: string): boolean => output.includes(`${"=".repeat(70)}\n${word}: ${whole}`);
    const quiet = /\bskipped ['"].*$/m.test(text)
      ? "skipped"
      : /expected failure$/m.test(text)
        ? "expected-failure"
        : "passed";
    return { className, name, status: told("ERROR") ? "errored" : told("FAIL") ? "failed" : quiet };
  });
  const count = (word: string): number => Number(new RegExp(`${word}=(\\d+)`).exec(closing?.[2] ?? "")?.[1] ?? 0);
  const agrees =
    tests.length === Number(closing?.[1]) &&
    tests.filter(({ status }) => status === "skipped").length === count("skipped") &&
    count("unexpected successes") === 0;
  return agrees ? tests : [];
}
