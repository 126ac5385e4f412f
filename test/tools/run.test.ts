import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { jobFor } from "../../server/src/features/run/io/job";
import { keptLogs } from "../../server/src/features/run/io/logs";
import { runScript } from "../../server/src/features/run/io/process";
import { type NamedEnvironment, runTests } from "../../server/src/features/run/io/run";
import { launcherOf, scriptFor } from "../../server/src/features/run/io/script";
import { loadParser } from "../../server/src/syntax/parser";
import { Folder } from "../support/cli";
import { hangingTest, isRunning, pidsIn } from "../support/processes";

const which = (program: string) => execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();
const python = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
const local: NamedEnvironment = { name: "here", python, sshOptions: [], env: {}, paths: {} };

const sample = `import os, unittest

class TestSample(unittest.TestCase):
    def test_to(self):
        print("seen", os.environ.get("FROM_SETUP"), os.environ.get("GIVEN"))

    def test_total(self):
        self.assertEqual(1, 2)

unittest.main()
`;

const keys = mkdtempSync(path.join(tmpdir(), "npukit-sshd-"));
let sshd: ChildProcess;
let sshPort: number;

function listen(onConnection?: (socket: Socket) => void) {
  const server = createServer(onConnection);
  return new Promise<{ port: number; close(): void }>((resolve) => {
    server.listen(0, "127.0.0.1", () =>
      resolve({ port: (server.address() as AddressInfo).port, close: () => server.close() }),
    );
  });
}

async function freePort() {
  const { port, close } = await listen();
  close();
  return port;
}

function overSsh(port = sshPort): Partial<NamedEnvironment> {
  const options = [
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "StrictHostKeyChecking=no",
    `UserKnownHostsFile=${keys}/known`,
  ];
  return {
    ssh: "127.0.0.1",
    sshOptions: ["-F", "none", "-p", `${port}`, "-i", `${keys}/user`, ...options.flatMap((each) => ["-o", each])],
  };
}

/** No Docker engine is needed: like the real client, this one passes on its input but no signal. */
function withMockDocker(folder: Folder): Partial<NamedEnvironment> {
  folder.write({
    "bin/docker": `#!/bin/sh
[ "$1 $2 $3" = "exec -i --" ] || exit 64
[ "$4" = "cann box" ] || { echo "Error response from daemon: No such container: $4" >&2; exit 1; }
shift 4
exec setsid --fork --wait "$@"
`,
  });
  chmodSync(folder.path("bin/docker"), 0o755);
  vi.stubEnv("PATH", `${folder.path("bin")}:${process.env.PATH}`);
  return { docker: "cann box" };
}

beforeAll(async () => {
  await loadParser("dist");
  for (const name of ["host", "user"])
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", `${keys}/${name}`]);
  sshPort = await freePort();
  const settings = [
    `ListenAddress 127.0.0.1:${sshPort}`,
    `HostKey ${keys}/host`,
    `AuthorizedKeysFile ${keys}/user.pub`,
  ];
  writeFileSync(
    `${keys}/config`,
    [...settings, "PasswordAuthentication no", "StrictModes no", "PidFile none"].join("\n"),
  );
  // As root, sshd wants its privilege separation folder, which only Debian's service makes.
  if (process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true });
  sshd = spawn(which("sshd"), ["-D", "-e", "-f", `${keys}/config`]);
  await new Promise((resolve, reject) => {
    sshd.stderr?.on("data", (text) => `${text}`.includes("listening") && resolve(undefined));
    sshd.on("exit", (code) => reject(new Error(`sshd exited with ${code}`)));
  });
});

afterAll(() => {
  sshd?.kill();
  rmSync(keys, { recursive: true });
});

afterEach(() => void vi.unstubAllEnvs());

describe.each([
  ["locally", () => ({})],
  ["over ssh", () => overSsh()],
  ["in a mock docker", withMockDocker],
])("a run %s", (_, form) => {
  test("sources the setup, passes odd names as text and keeps its log", async () => {
    const name = 'it\'s $(touch pwned) `x`/-test_测试 "a".py';
    const folder = new Folder({ [name]: sample, "set env.sh": 'export FROM_SETUP="yes$#"\n' }).commit();
    const given = "a 'b' $HOME\\";
    const environment = { ...local, ...form(folder), setup: folder.path("set env.sh"), env: { GIVEN: given } };
    const report = await runTests(folder.path(name), environment);
    expect(report).toMatchObject({ verdict: "failed", detail: { en: "1 passed, 1 failed" }, warnings: [] });
    expect(report.results[1]?.failures[0]?.line).toBe(8);
    expect(keptLogs(folder.path(name))[0]?.output).toContain(`seen yes0 ${given}\n`);

    const injected = await runTests(folder.path(name), environment, { select: "-x'; touch pwned; '" });
    expect(injected.verdict).toBe("nothing-ran");
    expect(folder.git("status", "--porcelain").replace("?? bin/\n", "")).toBe("");
  });

  test("takes no printed word for a result, and leaves no temporary file", async () => {
    const text = readFileSync(path.join(import.meta.dirname, "../torch/verdicts/test_prints_ok.py"));
    const folder = new Folder({ "test_a.py": text, "temporary/kept": "" });
    const environment = { ...local, ...form(folder), env: { TMPDIR: folder.path("temporary") } };
    expect((await runTests(folder.path("test_a.py"), environment)).verdict).toBe("all-skipped");
    expect(readdirSync(folder.path("temporary"))).toEqual(["kept"]);
  });

  test.each(["cancelled", "timed-out"])("that is %s leaves no process", async (verdict) => {
    const folder = new Folder({ "test_hang.py": hangingTest });
    const abort = new AbortController();
    let output = "";
    const report = await runTests(
      folder.path("test_hang.py"),
      { ...local, ...form(folder) },
      {
        signal: abort.signal,
        timeout: verdict === "timed-out" ? 6 : undefined,
        onOutput(text) {
          output += text;
          if (verdict === "cancelled" && pidsIn(output).length > 0) abort.abort();
        },
      },
    );
    expect(report.verdict).toBe(verdict);
    expect(pidsIn(output)).toHaveLength(2);
    await expect.poll(() => pidsIn(output).filter(isRunning), { timeout: 20_000 }).toEqual([]);
  });

  test.each([
    [{ python: "python-that-is-not" }, "the interpreter python-that-is-not was not found"],
    [{ setup: "/no/set_env.sh" }, "the setup script /no/set_env.sh was not found"],
  ])("names what is missing: %o", async (fault, detail) => {
    const folder = new Folder({ "test_a.py": sample });
    const report = await runTests(folder.path("test_a.py"), { ...local, ...form(folder), ...fault });
    expect(report).toMatchObject({ verdict: "unavailable", detail: { en: detail }, log: undefined });
  });
});

test("a host that lacks the file is sent it with its imports, and keeps nothing", async () => {
  const folder = new Folder({
    "project/pyproject.toml": "",
    "project/it's $(here)/test_a.py": `import os, unittest, helper
class T(unittest.TestCase):
    def test_a(self):
        self.assertEqual(helper.WORD, "100% \\u00e9\\\\n")
        self.assertEqual(sorted(set(os.listdir()) - {"__pycache__"}), ["helper.py", "test_a.py"])
    def test_b(self):
        self.fail()
unittest.main()
`,
    "project/it's $(here)/helper.py": "from tools.words import WORD\n",
    "project/it's $(here)/secret.py": "",
    "project/tools/__init__.py": "",
    "project/tools/words.py": Buffer.from("# coding: latin-1\r\nWORD = r'100% é\\n'\r\n", "latin1"),
    "temporary/kept": "",
  });
  const file = folder.path("project/it's $(here)/test_a.py");
  // The host is this machine, so the project is gone for as long as a shell runs there.
  folder.write({ "bin/docker": '#!/bin/sh\ncd "$(dirname "$0")/.." && mv project away && bash -s; mv away project\n' });
  chmodSync(folder.path("bin/docker"), 0o755);
  vi.stubEnv("PATH", `${folder.path("bin")}:${process.env.PATH}`);
  const environment = { ...local, docker: "box", env: { TMPDIR: folder.path("temporary") } };

  const { results, warnings } = await runTests(file, environment);
  expect(results.map(({ status, failures }) => [status, failures[0]?.line])).toEqual([
    ["passed", undefined],
    ["failed", 7],
  ]);
  expect(warnings.map(({ en }) => en)).toEqual([expect.stringContaining("temporary folder")]);
  expect(Object.keys(keptLogs(file)[0]?.files ?? {})).toContain("tools/words.py");
  expect(readdirSync(folder.path("temporary"))).toEqual(["kept"]);

  const mapped = await runTests(file, { ...environment, paths: { [folder.path("project")]: "/elsewhere" } });
  expect([mapped.verdict, mapped.detail.en]).toEqual(["unavailable", expect.stringContaining("correct `paths`")]);
});

test("over ssh too, a file that is not there is sent", async () => {
  const folder = new Folder({ "test_a.py": `import helper\n${sample}`, "helper.py": "", "temporary/kept": "" });
  // The host is this machine, so the file is gone for as long as the first attempt lasts.
  const hide = `cd '${folder.root}'; if mkdir once; then mv test_a.py away; trap 'mv away test_a.py' EXIT; fi\n`;
  const setup = folder.write({ "hide.sh": hide }).path("hide.sh");
  const environment = { ...local, ...overSsh(), setup, env: { TMPDIR: folder.path("temporary") } };
  const { detail, warnings } = await runTests(folder.path("test_a.py"), environment);
  expect([detail.en, warnings[0]?.en]).toEqual(["1 passed, 1 failed", expect.stringContaining("temporary folder")]);
  expect(readdirSync(folder.path("temporary"))).toEqual(["kept"]);
});

test.each([
  ["/proc, as on macOS", "/proc/"],
  ["ps, as in a small container", "ps -A"],
])("cancelling ends a child in a session of its own without %s", async (_, taken) => {
  const folder = new Folder({ "test_hang.py": hangingTest });
  const job = jobFor({ path: folder.path("test_hang.py"), runner: "script", classes: [] }, local);
  const script = scriptFor(local, job);
  expect(script).toContain(taken);
  const abort = new AbortController();
  let output = "";
  await runScript(launcherOf(local), script.replaceAll(taken, `/absent/${taken}`), {
    token: job.token,
    signal: abort.signal,
    onEvent() {},
    onOutput(text) {
      output += text;
      if (pidsIn(output).length > 0) abort.abort();
    },
  });
  expect(pidsIn(output)).toHaveLength(2);
  await expect.poll(() => pidsIn(output).filter(isRunning), { timeout: 20_000 }).toEqual([]);
});

test("nothing runs after a setup script that fails", async () => {
  const folder = new Folder({ "test_a.py": sample, "env.sh": "echo no such conda environment; false\n" });
  const report = await runTests(folder.path("test_a.py"), { ...local, setup: folder.path("env.sh") });
  expect(report.verdict).toBe("unavailable");
  expect(report.detail.en).toMatch(/env\.sh failed: no such conda environment$/);
});

test("a variable that bash cannot export is named, and the others are still set", () => {
  const bad = ["MY-VAR", "1ST", "GIVEN=x", "GIVEN+", "GIVEN ", "设备", "", "UID"];
  const env = ["GIVEN", ...bad].map((name) => `"${name}" = "${name === "GIVEN" ? "kept" : "lost"}"`).join(", ");
  const folder = new Folder({
    "test_a.py": sample,
    "npukit.toml": `[environments.here]\npython = "${python}"\nenv = { ${env} }\n`,
  });
  expect(folder.npukit(["check"]).code).toBe(0);
  const { code, stdout, stderr } = folder.npukit(["run", "test_a.py", "-k", "test_to", "--format", "json"]);
  expect(code).toBe(0);
  expect(stderr).toContain("seen None kept\n");
  expect(JSON.parse(stdout)[0].warnings).toEqual(
    bad.map((name) => expect.stringContaining(`The variable "${name}" in \`env\` was not set: `)),
  );
});

test("paths are mapped, and a remote copy that differs is pointed out", async () => {
  const folder = new Folder({ "here/test_a.py": sample, "there/test_a.py": sample.replace("1, 2", "1, 1") });
  const run = (there: string) =>
    runTests(folder.path("here/test_a.py"), { ...local, ...overSsh(), paths: { [folder.path("here")]: there } });
  const report = await run(folder.path("there"));
  expect(report.verdict).toBe("passed");
  expect(report.warnings[0]?.en).toContain("differs from the one here");
  expect((await run("/nowhere")).detail.en).toContain("/nowhere/test_a.py is not there");
});

test("a dropped connection is named, and ends the remote processes", async () => {
  const sockets: Socket[] = [];
  const relay = await listen((client) => {
    const server = connect(sshPort, "127.0.0.1");
    for (const socket of [client, server]) sockets.push(socket.on("error", () => {}));
    client.pipe(server).pipe(client);
  });
  onTestFinished(relay.close);
  const folder = new Folder({ "test_hang.py": hangingTest });
  let output = "";
  const report = await runTests(
    folder.path("test_hang.py"),
    { ...local, ...overSsh(relay.port) },
    {
      onOutput(text) {
        output += text;
        if (pidsIn(output).length > 0) for (const socket of sockets) socket.destroy();
      },
    },
  );
  expect(report.verdict).toBe("disconnected");
  expect(pidsIn(output)).toHaveLength(2);
  await expect.poll(() => pidsIn(output).filter(isRunning), { timeout: 20_000 }).toEqual([]);
});

test("a host or a container that is not there is named", async () => {
  const folder = new Folder({ "test_a.py": sample });
  const detail = async (form: object) => (await runTests(folder.path("test_a.py"), { ...local, ...form })).detail.en;
  expect(await detail(overSsh(await freePort()))).toMatch(/^cannot reach 127\.0\.0\.1: .*refused/);
  expect(await detail({ ...withMockDocker(folder), docker: "other" })).toMatch(
    /^cannot reach other: .*No such container/,
  );
});

test.each([
  ["import no_such_module", "no_such_module is not installed: ModuleNotFoundError", 2],
  ["def broken(:", "code 1: SyntaxError", 2],
  ["import os; os.abort()", "SIGABRT: Fatal Python error", 2],
])("a file with `%s` crashes on that line", async (statement, detail, line) => {
  const folder = new Folder({
    "test_a.py": `import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n${statement}\n`,
  });
  const report = await runTests(folder.path("test_a.py"), local);
  expect(report).toMatchObject({ verdict: "crashed", crash: { line } });
  expect(report.detail.en).toContain(detail);
});

test("`npukit run` prints release by result, and one test's log spares the whole file's", () => {
  const environment = (name: string, release: string) =>
    `[environments.${name}]\npython = "${python}"\nrelease = "${release}"\n`;
  const folder = new Folder({
    "test_a.py": sample,
    "npukit.toml": environment("old", "2.7.1") + environment("new", "2.12.0"),
  });
  const whole = folder.npukit(["run", "test_a.py"]);
  expect(whole.code).toBe(1);
  expect(whole.stdout).toContain("test_a.py:8: [old] TestSample.test_total: AssertionError: 1 != 2\n");
  expect(whole.stdout).toMatch(/2\.7\.1 +old +failed +1 passed, 1 failed\n2\.12\.0 +new +failed/);

  const one = folder.npukit(["run", "test_a.py", "--env", "new", "-k", "test_to", "--format", "json"]);
  expect(one.code).toBe(0);
  expect(JSON.parse(one.stdout)).toMatchObject([{ verdict: "passed", tests: [{ name: "test_to" }] }]);
  expect(existsSync(JSON.parse(one.stdout)[0].log)).toBe(true);
  expect(readFileSync(folder.path(".npukit/logs/test_a.py/new.log"), "utf8")).toMatch(
    /^\{"version":2,.*"verdict":"failed"/,
  );
  expect(folder.npukit(["run", "test_a.py", "--env", "nwe"])).toMatchObject({ code: 2, stdout: "" });
});
