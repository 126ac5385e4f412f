import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { createProtocolConnection } from "vscode-languageserver/node";
import { cli, cpuMs } from "./processes";

// `npx tsx scripts/bench/editor.ts TORCH_NPU PYTORCH [API...]` times the editor's commands and views that run no Python,
// twice each from an empty cache, in a scratch clone of Ascend/pytorch. It needs Linux.

const [source = "", upstream = "", ...apis] = process.argv.slice(2);
const scratch = mkdtempSync(path.join(tmpdir(), "npukit-bench-"));
const checkout = path.join(scratch, "torch_npu");
const git = (...args: string[]): unknown => execFileSync("git", ["-C", checkout, ...args], { stdio: "pipe" });
const report = (name: string, seconds: readonly number[]): void =>
  console.log(`${name.padEnd(60)} ${seconds.map((each) => each.toFixed(2).padStart(6)).join(" ")}`);

async function timeRequests(api: string): Promise<void> {
  const server = spawn(process.execPath, [cli, "lsp", "--stdio"], { stdio: ["pipe", "pipe", "inherit"] });
  const connection = createProtocolConnection(server.stdout, server.stdin);
  connection.listen();
  /** Its own and its children's, such as git's, in hundredths. */
  const seconds = (): number =>
    readFileSync(`/proc/${server.pid}/stat`, "utf8")
      .split(" ")
      .slice(13, 17)
      .reduce((sum, ticks) => sum + Number(ticks) / 100, 0);
  async function time<T>(name: string, method: string, params: object, runs = 2): Promise<T> {
    const times: number[] = [];
    let result: unknown;
    while (times.length < runs) {
      const start = seconds();
      result = await connection.sendRequest(`npukit/${method}`, params);
      times.push(seconds() - start);
    }
    report(name, times);
    return result as T;
  }

  try {
    const workspaceFolders = [{ name: "torch_npu", uri: pathToFileURL(checkout).href }];
    await connection.sendRequest("initialize", { processId: process.pid, capabilities: {}, workspaceFolders });
    await connection.sendNotification("initialized", {});
    await time("Test Explorer's list", "testFiles", {});
    await time("Look Up API", "describeApi", { name: api });
    await time("Start a Task", "task", { api: "torch.no_such_api" });
    await time("Its search of PyTorch", "task", { api, waitMs: 3_600_000, searchesAgain: true });
    const file = path.join(checkout, "test/test_bench_api.py");
    await time("New Test for API", "createTest", { names: [api], path: file }, 1);
    await time("Refresh of the task view", "task", { api });
    await time("Commit", "commit", await time<object>("Its plan", "commitPlan", { api }), 1);
    await time("Draft Pull Request, with no audit", "draftPullRequest", { checkout, apis: [api] });
    await time("The release branches to choose from", "portChoices", { checkout });
    await time("Port to one branch", "port", { checkout, targets: ["v2.7.1"], apis: [api] });
    await time("Refresh of the task view, at the end", "task", { api });
  } finally {
    server.kill();
  }
}

async function main(): Promise<void> {
  process.env.XDG_CACHE_HOME = path.join(scratch, "cache");
  execFileSync("git", ["clone", "--quiet", "--shared", source, checkout]);
  git("fetch", "--quiet", "origin", "+refs/remotes/origin/*:refs/remotes/origin/*");
  git("config", "user.name", "Bench");
  git("config", "user.email", "bench@example.invalid");
  writeFileSync(
    path.join(scratch, "npukit.toml"),
    `checkout = "torch_npu"\nupstream = ${JSON.stringify(path.resolve(upstream))}\n`,
  );
  process.chdir(checkout);
  for (const api of apis) {
    const twice = (args: (run: number) => string[]): number[] =>
      [0, 1].map((run) => cpuMs([process.execPath, cli, ...args(run)]) / 1000);
    report(
      `new ${api}`,
      twice((run) => ["new", api, "--out", `../${apis.indexOf(api)}_${run}.py`]),
    );
    report(
      `api ${api} --tests .`,
      twice(() => ["api", api, "--tests", "."]),
    );
  }
  await timeRequests(apis[0] ?? "torch.add");
}

main().finally(() => rmSync(scratch, { recursive: true }));
