import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { keptLogs } from "../../server/src/features/run/io/logs";
import { type NamedEnvironment, type RunOptions, type RunReport, runTests } from "../../server/src/features/run/io/run";
import { loadParser } from "../../server/src/syntax/parser";
import { type Files, Folder } from "../support/cli";
import { python } from "../support/standin";

beforeAll(() => loadParser("dist"));

const here: NamedEnvironment = { name: "here", python, sshOptions: [], env: {}, paths: {} };
const minor = Number(execFileSync(python, ["-c", "import sys; print(sys.version_info[1])"], { encoding: "utf8" }));
const sample = (name: string) => readFileSync(path.join(import.meta.dirname, "verdicts", `test_${name}.py`), "utf8");
const statuses = ({ results }: RunReport) => Object.fromEntries(results.map(({ name, status }) => [name, status]));
const unit = (body: string) => `import os, subprocess, sys, unittest
class T(unittest.TestCase):
    def test_a(self):
        ${body}
if __name__ == "__main__":
    unittest.main()
`;

function run(files: string | Files, environment: Partial<NamedEnvironment> = {}, options?: RunOptions) {
  const all = typeof files === "string" ? { "test_a.py": files } : files;
  return runTests(new Folder(all).path(Object.keys(all)[0]), { ...here, ...environment }, options);
}

describe.each(["script", "pytest"] as const)("run as %s", (runner) => {
  test.each([
    ["prints_ok", "all-skipped", { test_a: "skipped" }],
    ["prints_skipped", "passed", { test_a: "passed" }],
    ["inner_runner", "passed", { test_a: "passed" }],
    ["crash_after_failure", "crashed", { test_a: "failed", test_b: "errored" }],
  ])("%s is %s", async (name, verdict, expected) => {
    const report = await run(sample(name), { runner });
    expect([report.verdict, statuses(report)]).toEqual([verdict, expected]);
  });

  test("what escapes a passing test is a doubt, and a dead worker is the cause of a failure", async () => {
    const text = sample("escapes");
    const { results } = await run(text, { runner });
    const line = text.split("\n").findIndex((each) => each.includes("raise KeyError")) + 1;
    const lost = { message: "KeyError: 'lost'", line };
    const seen = results.map(({ name, status, doubts, failures }) => [name, failures[0] ?? [status, ...doubts]]);
    expect(Object.fromEntries(seen)).toMatchObject({
      test_thread: ["passed", { kind: "thread", subject: lost.message }],
      test_process: ["passed", { kind: "process", subject: lost.message }],
      test_expected_death: ["passed"],
      test_coroutine: ["passed", { kind: "coroutine" }],
      test_generator: ["passed", { kind: "generator" }],
      test_driven: ["passed"],
      test_awaited: ["passed"],
      test_exit_code: lost,
      test_waiting: lost,
      test_pool: lost,
    });
  });

  test("a missing package is named", async () => {
    const { verdict, detail, crash } = await run(`import no_such_package\n${unit("pass")}`, { runner });
    expect([verdict, crash?.missing]).toEqual(["crashed", "no_such_package"]);
    expect(detail.en).toMatch(/^no_such_package is not installed/);
  });

  test("a signal is the failure of the test that it ended", async () => {
    const { results } = await run(sample("crash_after_failure"), { runner });
    expect(results.map(({ failures }) => failures)).toMatchObject([
      [{ line: 8, message: "AssertionError: 1 != 2" }],
      [{ line: 11, message: "Fatal Python error: Aborted" }],
    ]);
  });

  test.skipIf(minor < 11)("an exception group names its members", async () => {
    const { results } = await run(sample("exception_group"), { runner });
    expect(results[0].failures[0].message).toContain("ValueError: first");
  });

  test("an expected failure alone is no pass", async () => {
    const text = unit("self.fail()").replace("    def", "    @unittest.expectedFailure\n$&");
    expect((await run(text, { runner })).verdict).toBe("expected-failure");
  });

  test("an exit from within a test is no pass", async () => {
    const report = await run(unit("os._exit(0)"), { runner });
    expect([report.verdict, statuses(report)]).toEqual(["crashed", { test_a: "errored" }]);
  });

  test("a suite in a test's child process is not reported, and its output is clean", async () => {
    const child = `subprocess.run([sys.executable, __file__, "-k", "nothing"], capture_output=True).stdout`;
    const report = await run(unit(`self.assertEqual(${child}, b"")`), { runner });
    expect(report).toMatchObject({ verdict: "passed", results: [{ name: "test_a" }] });
  });

  test("a long message arrives whole amid a thread's output", async () => {
    const noise = `import threading; threading.Thread(target=lambda: [os.write(1, b"x" * 99) for _ in range(9999)]).start()`;
    const { results } = await run(unit(`${noise}; self.fail("长\\n" * 5000 + "end")`), { runner });
    expect(results[0].failures[0].message).toBe(`AssertionError: ${"长\n".repeat(5000)}end`);
  });

  test("a text runs in the file's place, beside its neighbours, and leaves no trace", async () => {
    const folder = new Folder({ "test_a.py": unit("pass"), "helper.py": "two = 2\n" });
    const text = `\uFEFF${unit("import helper; self.assertEqual(helper.two, 3)  # 新")}`;
    const { results, log } = await runTests(folder.path("test_a.py"), { ...here, runner }, { text });
    expect(results[0].failures).toMatchObject([{ line: 4, traceback: expect.stringContaining("# 新") }]);
    expect([log, readdirSync(folder.root)]).toEqual([undefined, ["helper.py", "test_a.py"]]);
  });
});

test("each test gets its status and its lines, whatever the tests print", async () => {
  const report = await run(sample("every_status"));
  expect(statuses(report)).toEqual({
    test_docstring: "passed",
    test_fails: "failed",
    test_noisy: "passed",
    test_raises: "errored",
    test_skips_late: "skipped",
    test_subtests: "failed",
    test_wrong_as_expected: "expected-failure",
    test_wrongly_right: "failed",
    test_zz_last: "passed",
    test_passes: "passed",
    setUpClass: "skipped",
  });
  expect(
    report.results.flatMap(({ failures }) => failures.map((each) => [each.line, each.subtest, each.message])),
  ).toEqual([
    [17, undefined, "AssertionError: 1 != 2"],
    [25, undefined, "ValueError: from the helper"],
    [34, "(index=1)", "AssertionError: 1 != 0"],
    [34, "(index=2)", "AssertionError: 2 != 0"],
    [undefined, undefined, "unexpected success"],
    [51, undefined, "RuntimeError: no device"],
  ]);
  expect(report.results.flatMap(({ skipReason }) => skipReason ?? [])).toEqual(["it's 两张卡 only", "whole class"]);
});

test("a test passes if one subtest skips, and skips if all do", async () => {
  expect((await run(sample("one_subtest_skips"))).results).toMatchObject([
    { status: "passed", skippedSubtests: [{ subtest: "(dtype='bfloat16')", reason: "no bfloat16" }] },
  ]);
  expect((await run(sample("one_subtest_skips").replace('dtype == "bfloat16"', "True"))).verdict).toBe("all-skipped");
});

describe("pytest", () => {
  const functions = `import pytest

@pytest.fixture
def broken():
    raise OSError("no fixture")

@pytest.mark.parametrize("n", [1, 2])
def test_one(n):
    assert n == 1

def test_fixture(broken): pass

@pytest.mark.xfail
def test_expected(): assert False

@pytest.mark.xfail(strict=True)
def test_strict(): pass

@pytest.mark.skip(reason="no card")
def test_skipped(): pass
`;
  const expected = {
    "test_one[1]": "passed",
    "test_one[2]": "failed",
    test_fixture: "errored",
    test_expected: "expected-failure",
    test_strict: "failed",
    test_skipped: "skipped",
  };

  test.each(["", 'if __name__ == "__main__":\n    pytest.main([__file__])\n'])(
    "runs a file that ends in %j",
    async (end) => {
      const report = await run(functions + end);
      expect([report.verdict, statuses(report)]).toEqual(["failed", expected]);
      expect(report.results[1].failures).toMatchObject([{ line: 9, message: "AssertionError: assert 2 == 1" }]);
      expect(report.results[1].source).toEqual({ className: "", test: "test_one" });
      expect(report.results[5].skipReason).toBe("no card");
    },
  );

  test.each(["torch_npu/npu/__init__.py", "op_plugin/config/op_plugin_functions.yaml"])(
    "is not used beside %s, unless the environment asks",
    async (marker) => {
      const files = { "test/test_a.py": functions, [marker]: "" };
      expect((await run(files)).verdict).toBe("nothing-ran");
      expect((await run(files, { runner: "pytest" })).verdict).toBe("failed");
    },
  );

  test("-k with a test's name takes that test alone", async () => {
    const text = "def test_to(): pass\ndef test_total(): assert False\n";
    expect(statuses(await run(text, {}, { select: "test_to" }))).toEqual({ test_to: "passed" });
    expect(statuses(await run(text, {}, { select: "tot" }))).toEqual({ test_total: "failed" });
  });

  test("its conftest.py files are recorded, and so are those that it would have loaded", async () => {
    const folder = new Folder({ "test/test_a.py": "def test_a(): pass\n", "test/conftest.py": "" }).commit();
    await runTests(folder.path("test/test_a.py"), here);
    const [{ files }] = keptLogs(folder.path("test/test_a.py"));
    expect(files).toEqual({ "test/conftest.py": expect.stringMatching(/^e3b0c442/), "conftest.py": null });
  });

  const has = (plugin: string) => spawnSync(python, ["-c", `import ${plugin}`]).status === 0;
  const using = (options: string, text: string) => ({
    "test_a.py": text,
    "pytest.ini": `[pytest]\naddopts = ${options}\n`,
  });

  test.runIf(has("pytest_rerunfailures"))("with pytest-rerunfailures, the last try counts", async () => {
    const text =
      "tries = []\ndef test_flaky(): tries.append(1); assert len(tries) == 2\ndef test_bad(): assert False\n";
    expect((await run(using("--reruns 1", text))).results).toMatchObject([
      { name: "test_flaky", status: "passed", failures: [] },
      { name: "test_bad", status: "failed", failures: [{ line: 3 }] },
    ]);
  });

  test.runIf(has("xdist"))("with xdist, -k selects and a failure has its line", async () => {
    const files = using(
      "-n 2",
      "def test_to(worker_id): assert worker_id != 'master'\ndef test_total(): assert False\n",
    );
    expect(await run(files, {}, { select: "test_to" })).toMatchObject({
      verdict: "passed",
      results: [{ name: "test_to" }],
    });
    const { detail, results } = await run(files);
    expect([detail.en, results.flatMap(({ failures }) => failures)]).toMatchObject([
      "1 passed, 1 failed",
      [{ line: 2 }],
    ]);
  });

  test("an import that fails is a crash, and one that skips is a skip", async () => {
    expect(await run("import nowhere\ndef test_a(): pass\n")).toMatchObject({ verdict: "crashed", crash: { line: 1 } });
    expect((await run('import pytest\npytest.importorskip("nowhere")\ndef test_a(): pass\n')).verdict).toBe(
      "all-skipped",
    );
  });
});

test("in a torch_npu checkout a file runs from test/, and a distributed one gets CI's variables", async () => {
  const check = `self.assertEqual([os.path.basename(os.getcwd()), sys.argv[0], os.environ["BACKEND"]], ["test", "distributed/test_a.py", "hccl"])`;
  expect((await run({ "test/distributed/test_a.py": unit(check), "torch_npu/npu/x.py": "" })).verdict).toBe("passed");
});

test.each([
  'case "$1" in test_a.py) exec PYTHON "$@";; esac',
  'exec PYTHON -c "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))" PYTHON "$@"',
  'exec PYTHON "$@" >/dev/null',
  `PYTHON "$@" 2>&1 | sed 's/$/\\r/'`,
])("the wrapper `%s` is reported on", async (line) => {
  const folder = new Folder({
    "test_a.py": unit("self.fail()"),
    wrapper: `#!/bin/sh\n${line.replaceAll("PYTHON", python)}\n`,
  });
  chmodSync(folder.path("wrapper"), 0o755);
  const report = await runTests(folder.path("test_a.py"), { ...here, python: folder.path("wrapper") });
  expect([report.detail.en, report.warnings]).toEqual(["1 failed", []]);
});

test("under a wrapper that drops PYTHONPATH the file runs once, and the error says what to mend", async () => {
  const folder = new Folder({
    "test_a.py": unit('open("runs", "a").write(".")'),
    wrapper: `#!/bin/sh\nPYTHONPATH=/mine exec ${python} "$@"\n`,
  });
  chmodSync(folder.path("wrapper"), 0o755);
  const { verdict, detail } = await runTests(folder.path("test_a.py"), { ...here, python: folder.path("wrapper") });
  expect([verdict, detail.en, folder.read("runs")]).toEqual([
    "unavailable",
    expect.stringContaining(":$PYTHONPATH"),
    ".",
  ]);
});

test("a failure that a wrapper spoils leaves no pass", async () => {
  const text = unit("pass\n    def test_b(self): self.fail()");
  const folder = new Folder({ "test_a.py": text, wrapper: `#!/bin/sh\n${python} "$@" 2>&1 | sed 's/"failed"/?/'\n` });
  chmodSync(folder.path("wrapper"), 0o755);
  const report = await runTests(folder.path("test_a.py"), { ...here, python: folder.path("wrapper") });
  expect(report.verdict).toBe("crashed");
});

test("the installation's own sitecustomize still runs", async () => {
  const folder = new Folder({ "sitecustomize.py": "import os\nos.environ['SEEN'] = 'yes'\n" });
  expect((await run(unit("os.environ['SEEN']"), { env: { PYTHONPATH: folder.root } })).verdict).toBe("passed");
});

test("each selection keeps a log of the tests that it ran", async () => {
  const file = new Folder({ "test_a.py": sample("every_status") }).path("test_a.py");
  for (const select of ["test_noisy", "test_fails", "test_noisy"]) await runTests(file, here, { select });
  expect(keptLogs(file).map(({ tests }) => tests)).toMatchObject([
    [{ name: "test_fails", status: "failed" }],
    [{ name: "test_noisy", status: "passed", source: { className: "TestA", test: "test_noisy" } }],
  ]);
  expect(keptLogs(file).map(({ isWhole }) => isWhole)).toEqual([false, false]);
});

test("several files and folders run to one summary, whatever becomes of each", () => {
  const folder = new Folder({
    "npukit.toml": `[environments.here]\npython = "${python}"\n`,
    "tests/helper.py": "raise SystemExit(1)\n",
    "tests/test_crash.py": unit("os.abort()"),
    "tests/test_good.py": unit("pass"),
    "tests/unready/conftest.py": "import no_such_package\n",
    "tests/unready/test_b.py": "def test_b(): pass\n",
    "check.py": unit("self.fail()"),
  });
  const { code, stdout, stderr } = folder.npukit(["run", "tests", "check.py", "tests/test_good.py"]);
  expect([code, stdout.trimEnd().split("\n").at(-1)]).toEqual([
    1,
    "Files: 1 passed, 1 failed, 2 crashed. Tests: 1 passed, 2 failed.",
  ]);
  expect(stderr).toContain("[2/4] tests/test_good.py: here: passed: 1 passed\n");
  expect(JSON.parse(folder.npukit(["run", "tests/unready", "--format", "json"]).stdout)).toMatchObject([
    {
      file: "tests/unready/test_b.py",
      detail: expect.stringMatching(/^tests\/unready\/conftest.py cannot be imported: .*no_such_package/),
      crash: { conftest: "tests/unready/conftest.py", missing: "no_such_package" },
    },
  ]);
});
