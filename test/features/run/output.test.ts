import { expect, test } from "vitest";
import { printedTests } from "../../../server/src/features/run/output";

const closing = (ran: number, verdict: string) => `\n${"-".repeat(70)}\nRan ${ran} tests in 0.001s\n\n${verdict}\n`;
const statuses = (output: string) => printedTests(output).map(({ name, status }) => `${name} ${status}`);

test("a log with only unittest's output gives its tests", () => {
  const lines = [
    "test_a (__main__.T) ... ok",
    "test_b (__main__.T.test_b) ... loading ... ok\nskipped 'no card'",
    "test_c (__main__.T.test_c) ... FAIL",
    `\n${"=".repeat(70)}\nFAIL: test_c (__main__.T.test_c)`,
  ];
  expect(statuses(lines.join("\n") + closing(3, "FAILED (failures=1, skipped=1)"))).toEqual([
    "test_a passed",
    "test_b skipped",
    "test_c failed",
  ]);
});

test.each([
  ["a skip that was only printed", `test_a (__main__.T) ... skipped 'x'\nok${closing(1, "OK")}`],
  ["a test that was not printed", `test_a (__main__.T) ... ok${closing(2, "OK")}`],
  ["no end", "test_a (__main__.T) ... ok\n"],
])("it gives none if it has %s", (_, output) => {
  expect(statuses(output)).toEqual([]);
});
