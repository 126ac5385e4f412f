import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { CancellationTokenSource, ProgressType } from "vscode-languageserver/node";
import { connect } from "./client";

const file = "test/test_a.py";
const fileWith = (...bodies: string[]) => `import atexit, os, time, unittest
class TestA(unittest.TestCase):
${bodies.map((body, index) => `    def test_${index}(self): ${body}\n`).join("")}
unittest.main()
`;

/** Gives each outcome as `test status label`, in the order sent. */
async function outcomesOf(text: string, environments: object = { a2: { python: "python3" } }) {
  const client = await connect({ files: { [file]: text } });
  await client.configure(".", { environments });
  const told: string[] = [];
  const cancellation = new CancellationTokenSource();
  client.connection.onProgress(new ProgressType(), "run", ({ outcome, output }) => {
    if (output?.includes("cancel me")) cancellation.cancel();
    if (!outcome) return;
    const notes = outcome.status === "skipped" ? [] : outcome.notes.map(({ text }) => text.split("\n")[0]);
    told.push(
      [
        outcome.name?.generated ?? outcome.name?.test ?? outcome.name?.className ?? "file",
        outcome.status,
        outcome.label ?? [],
        notes,
      ]
        .flat()
        .join(" "),
    );
  });
  const request = { uri: client.uriOf(file), tests: [], environments: [], partialResultToken: "run" };
  await client.connection.sendRequest("npukit/run", request, cancellation.token);
  return told;
}

test("what had ended stands when a run is cancelled, and each failure is told once", async () => {
  const told = await outcomesOf(fileWith("self.fail('no')", "pass", "print('cancel me'); time.sleep(600)", "pass"));
  expect(told).toEqual(["test_0 failed [a2] AssertionError: no", "test_1 passed", "test_0 failed", "test_1 passed"]);
});

test("a skip names its environment", async () => {
  const environments = { old: { python: "python3", env: { OLD: "1" } }, new: { python: "python3" } };
  const told = await outcomesOf(fileWith("'OLD' in os.environ and self.skipTest('needs 2.12')"), environments);
  expect(told).toEqual(["test_0 skipped [old] skipped: needs 2.12", "test_0 passed"]);
});

test("a crash goes to the test that it ended, and those after it did not run", async () => {
  const told = await outcomesOf(fileWith("os._exit(3)", "pass"));
  expect(told).toEqual(
    expect.arrayContaining(["test_0 errored [a2] Python exited with code 3", "test_1 skipped [a2] it did not run"]),
  );
});

test("a crash after the last test goes to the file", async () => {
  const told = await outcomesOf(fileWith("atexit.register(os._exit, 139)"));
  expect(told).toEqual(["test_0 passed", "file errored [a2] crashed: Python was ended by SIGSEGV"]);
});

test("a dry run takes the setting's Python before the editor's, and needs trust", async () => {
  const script = '#!/bin/sh\ntouch "$0.ran"\n';
  const ran = async (trusted: boolean, settings: object) => {
    const client = await connect({ trusted, files: { [file]: fileWith("pass"), editor: script, setting: script } });
    client.folder.run("chmod", ["+x", "editor", "setting"]);
    await client.configure(".", settings);
    const request = { tests: [], environments: [], dryRun: true, editorPython: client.folder.path("editor") };
    await client.ask("run", file, { ...request, partialResultToken: "run" }).catch(() => undefined);
    return ["editor", "setting"].filter((name) => existsSync(client.folder.path(`${name}.ran`)));
  };
  expect(await ran(true, { python: "./setting" })).toEqual(["setting"]);
  expect(await ran(true, {})).toEqual(["editor"]);
  expect(await ran(false, { python: "./setting" })).toEqual([]);
});

test("a tearDownClass that fails goes to its class", async () => {
  const text = fileWith("pass").replace("    def", "    @classmethod\n    def tearDownClass(cls): 1 / 0\n$&");
  expect(await outcomesOf(text)).toContain("TestA errored [a2 tearDownClass] ZeroDivisionError: division by zero");
});

test("a device-generic test that is skipped on the NPU alone does not pass", async () => {
  const text = `import unittest
class TestA(unittest.TestCase):
    def test_0(self): pass
def instantiate_device_type_tests(generic, scope):
    del scope["TestA"]
    for device, mark in ("cpu", lambda test: test), ("npu", unittest.skip("no kernel")):
        name = "TestA" + device.upper()
        scope[name] = type(name, (unittest.TestCase,), {"test_0_" + device: mark(generic.test_0)})
instantiate_device_type_tests(TestA, globals())
unittest.main()
`;
  expect(await outcomesOf(text)).toEqual([
    "test_0_cpu skipped [a2] passed, but other cases did not",
    "test_0_npu skipped [a2] skipped: no kernel",
    "test_0 skipped [a2] skipped: no kernel",
  ]);
});

test("with no environment, a Python that lacks torch is one message with a cure, and no test's error", async () => {
  const client = await connect({ files: { [file]: `import torch\n${fileWith("pass")}` } });
  client.folder.run("python3", ["-m", "venv", "--without-pip", "bare"]);
  await client.configure(".", { python: "bare/bin/python" });
  const events: object[] = [];
  client.connection.onProgress(new ProgressType(), "run", (event) => void ("output" in event || events.push(event)));
  await client.ask("run", file, { tests: [], environments: [], partialResultToken: "run" });
  expect(events).toEqual([{ obstacle: expect.stringMatching(/torch is not installed.*Choose Python/) }]);
});
