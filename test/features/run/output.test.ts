import { readFileSync } from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { discoverTests } from "../../../server/src/features/run/discover";
import { OutputReader, type PrintedTest } from "../../../server/src/features/run/output";
import { outcomeOf, ResultLocator } from "../../../server/src/features/run/results";
import { judge } from "../../../server/src/features/run/verdict";
import { parseModule } from "../../../server/src/syntax/module";
import { loadParser } from "../../../server/src/syntax/parser";

beforeAll(() => loadParser("dist"));

const recorded = (name: string) => readFileSync(path.join(__dirname, "recorded", name), "utf8");
const rule = "-".repeat(70);

function read(chunks: string[], source = recorded("sample.py")) {
  const early: PrintedTest[] = [];
  const reader = new OutputReader((each) => early.push(each));
  for (const chunk of chunks) reader.push(chunk);
  const locator = new ResultLocator("sample.py", source, discoverTests(parseModule(source)));
  const results = reader.finish().map((each) => locator.resultOf(each));
  return { early, results, summary: reader.summary };
}

describe.each(["3.9", "3.10", "3.11", "3.12", "3.13"])("what Python %s printed", (version) => {
  const output = recorded(`python-${version}.txt`);

  test("gives each test its status, whatever the tests print", () => {
    const statuses = Object.fromEntries(
      read([output]).results.map((each) => [`${each.className}.${each.name}`, each.status]),
    );
    expect(statuses).toEqual({
      "TestA.test_docstring": "passed",
      "TestA.test_fails": "failed",
      "TestA.test_noisy": "passed",
      "TestA.test_raises": "errored",
      "TestA.test_skips_late": "skipped",
      "TestA.test_subtests": "failed",
      "TestA.test_wrong_as_expected": "expected-failure",
      "TestA.test_wrongly_right": "failed",
      "TestA.test_zz_last": "passed",
      "TestB.setUpClass": "errored",
      "TestC.test_passes": "passed",
      // Before 3.11, nothing names the class that was skipped.
      ...(["3.9", "3.10"].includes(version) ? {} : { "TestD.setUpClass": "skipped" }),
    });
  });

  test("puts failures on their line in the test, and keeps a skip's reason", () => {
    const { results } = read([output]);
    const failures = results.flatMap((each) => each.failures.filter(({ line }) => line !== undefined));
    expect(failures.map(({ line, subtest, message }) => [line, subtest, message]).sort()).toEqual([
      [17, undefined, "AssertionError: 1 != 2"],
      [25, undefined, "ValueError: from the helper"],
      [34, "(index=1)", "AssertionError: 1 != 0"],
      [34, "(index=2)", "AssertionError: 2 != 0"],
      [51, undefined, "RuntimeError: no device"],
    ]);
    expect(results.find(({ name }) => name === "test_skips_late")?.skipReason).toBe("it's 两张卡 only");
    expect(outcomeOf(results, { className: "TestB", test: "test_never" })?.status).toBe("errored");
  });

  test("reads the same in any chunks, and with CRLF", () => {
    const whole = read([output]).results;
    expect(read([output.replaceAll("\n", "\r\n")]).results).toEqual(whole);
    const property = fc.property(fc.integer({ min: 1, max: 200 }), (size) => {
      expect(read(output.match(new RegExp(`.{1,${size}}`, "gs")) ?? []).results).toEqual(whole);
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test("is never a pass when it is cut short", () => {
    const property = fc.property(fc.nat(output.length), (length) => {
      const { summary, results } = read([output.slice(0, length)]);
      expect(judge(0, summary, results, undefined).verdict).not.toBe("passed");
    });
    fc.assert(property, { seed: 2, numRuns: 40 });
  });
});

test("tells of a pass as soon as the next test starts", () => {
  const { early } = read(["test_a (__main__.T.test_a) ... ok\ntest_b (__main__.T.test_b) ... "]);
  expect(early.map(({ name, status }) => [name, status])).toEqual([["test_a", "passed"]]);
});

test("reads xmlrunner, which torch_npu's runner uses in CI, and names with odd characters", () => {
  const { results, summary } = read([
    "  test_a_shape_(2, 3) (__main__.T.test_a_shape_(2, 3)) ... ok (0.004s)\n",
    "  test_b (jit.test_x.T) ... skip: needs two devices (0.000s)\n",
    "  test_c (__main__.T) ... FAIL (0.001s)\n\n",
    `${"=".repeat(70)}\nFAIL [0.001s]: test_c (__main__.T)\n${rule}\nAssertionError: no\n\n`,
    `${rule}\nRan 3 tests in 0.005s\n\nFAILED (failures=1, skipped=1)\n`,
  ]);
  expect(results.map(({ name, status, skipReason }) => [name, status, skipReason])).toEqual([
    ["test_a_shape_(2, 3)", "passed", undefined],
    ["test_b", "skipped", "needs two devices"],
    ["test_c", "failed", undefined],
  ]);
  expect(summary).toEqual({ ran: 3, skipped: 1, successful: false });
});

test.each([
  ["passed", 0, `test_a (__main__.T) ... ok\n${rule}\nRan 1 test in 0s\n\nOK\n`],
  ["passed", 0, `..\n${rule}\nRan 2 tests in 0s\n\nOK\n`],
  ["all-skipped", 0, `test_a (__main__.T) ... skipped 'no'\n${rule}\nRan 1 test in 0s\n\nOK (skipped=1)\n`],
  [
    "all-skipped",
    5,
    `test_a (__main__.T.test_a) ... skipped 'no'\n${rule}\nRan 0 tests in 0s\n\nNO TESTS RAN (skipped=1)\n`,
  ],
  ["nothing-ran", 0, `${rule}\nRan 0 tests in 0s\n\nOK\n`],
  ["nothing-ran", 5, `${rule}\nRan 0 tests in 0s\n\nNO TESTS RAN\n`],
  ["nothing-ran", 0, "OK\n"],
  ["failed", 0, `F\n${rule}\nRan 1 test in 0s\n\nFAILED (failures=1)\n`],
  ["crashed", 139, `test_a (__main__.T) ... ok\n${rule}\nRan 1 test in 0s\n\nOK\n`],
  ["crashed", 0, "test_a (__main__.T) ... ok\ntest_b (__main__.T) ... "],
])("a run is %s with exit code %i", (verdict, exitCode, output) => {
  const { summary, results } = read([output]);
  expect(judge(exitCode, summary, results, undefined).verdict).toBe(verdict);
});

test.each([
  ["3.10", ""],
  ["3.11", `${"=".repeat(70)}\nUNEXPECTED SUCCESS: test_a (__main__.T.test_a)\n`],
])("an unexpected success says why it failed, on Python %s", (_, block) => {
  const reader = new OutputReader();
  reader.push(`test_a (__main__.T) ... unexpected success\n\n${block}${rule}\n`);
  reader.push("Ran 1 test in 0.001s\n\nFAILED (unexpected successes=1)\n");
  expect(reader.finish()).toMatchObject([{ status: "failed", failures: [{ traceback: "unexpected success" }] }]);
});
