import {
  type Disposable,
  type TestController,
  type TestRunProfile,
  TestRunProfileKind,
  TestRunRequest,
  type TextDocument,
  tests,
  type Uri,
  ViewColumn,
  workspace,
} from "vscode";
import { State } from "vscode-languageclient/node";
import type { Given, Result } from "../../../server/src/protocol";
import type { Audits } from "../audit";
import { editorCommand, saveFirst } from "../commands";
import { say } from "../language";
import type { Reports } from "../reports";
import type { Server } from "../server";
import { loadDetailedCoverage } from "./coverage";
import { registerDebugger } from "./debugger";
import { type FileTable, Runner, type Target } from "./runner";
import { TestTree } from "./tree";

/** The tree need not follow each keystroke. */
const settleMs = 300;

type Environments = Result<"npukit/environments">;

/** Gives a function that makes the run profiles those of these environments, and the dry run. */
function profilesOf(
  controller: TestController,
  run: (request: TestRunRequest, target: Target) => Promise<void>,
): (environments: Environments) => void {
  let profiles: TestRunProfile[] = [];
  let current = "";
  return (environments: Environments): void => {
    if (JSON.stringify(environments) === current) return;
    current = JSON.stringify(environments);
    const { names, prefersDryRun } = environments;
    for (const profile of profiles) profile.dispose();
    const profile = (label: string, target: Target, isDefault: boolean): TestRunProfile => {
      const kind = target.kind ?? TestRunProfileKind.Run;
      return controller.createRunProfile(label, kind, (request) => run(request, target), isDefault);
    };
    const dry = { environments: [], dryRun: true };
    profiles = [
      profile(say("Dry run (no NPU)", "模拟运行（无需 NPU）"), dry, prefersDryRun),
      ...names.map((name, index) => profile(name, { environments: [name] }, index === 0 && !prefersDryRun)),
      ...(names.length > 1 ? [profile(say("All environments", "所有环境"), { environments: [] }, false)] : []),
      profile(say("Debug a dry run", "调试模拟运行"), { ...dry, kind: TestRunProfileKind.Debug }, true),
      Object.assign(
        profile(
          say("Audit, with the API's coverage", "审查，并显示 API 的覆盖率"),
          { ...dry, kind: TestRunProfileKind.Coverage },
          true,
        ),
        { loadDetailedCoverage },
      ),
    ];
  };
}

/** The Test Explorer and the gutter. In an untrusted workspace tests are listed, and there is nothing to run them with. */
export function testing(server: Server, reports: Reports, audits: Audits): Disposable[] {
  const controller = tests.createTestController("npukit", "npukit");
  const tree = new TestTree(controller, server);
  const runner = new Runner(controller, tree, server, audits);

  async function showTables(tables: readonly FileTable[]): Promise<void> {
    const page = tables.map(({ file, table }) => `## \`\` ${file.label} \`\`\n\n${table}`).join("\n\n");
    if (page !== "") await reports.show(say("Results", "运行结果"), page, ViewColumn.Beside);
  }

  const setProfiles = profilesOf(controller, async (request, target) => {
    const tables = await runner.run(request, target);
    if (target.environments.length === 0 && !target.dryRun) await showTables(tables);
  });

  async function updateProfiles(): Promise<void> {
    if (workspace.isTrusted) setProfiles(await server.ask("npukit/environments", {}));
  }

  let isListed = false;
  async function listAll(): Promise<void> {
    isListed = true;
    await updateProfiles();
    await tree.listFiles();
  }
  controller.resolveHandler = (item): Promise<void> => (item?.uri ? tree.update(item.uri) : listAll());
  controller.refreshHandler = listAll;

  const timers = new Map<string, NodeJS.Timeout>();
  /** A failure here is only logged: the status item shows a bad configuration or a stopped server. */
  function soon(key: string, work: () => Promise<void>): void {
    clearTimeout(timers.get(key));
    const start = (): void => {
      timers.delete(key);
      work().catch((error: Error) => server.log.warn(error.message));
    };
    timers.set(key, setTimeout(start, settleMs));
  }

  function fileChanged(uri: Uri): void {
    if (uri.scheme === "file") soon(uri.toString(), () => tree.update(uri));
  }

  function reconfigure(): void {
    soon("configuration", isListed ? listAll : updateProfiles);
  }

  async function runFile(document: TextDocument, target: Target, given?: Given): Promise<void> {
    await saveFirst(document);
    await tree.update(document.uri);
    const file = tree.fileAt(document.uri);
    if (!file) throw new Error(say("This is not a test file with tests to run.", "这不是含有可运行测试的测试文件。"));
    const items = given?.tests?.flatMap((name) => tree.itemNamed(file, name) ?? []) ?? [];
    const request = new TestRunRequest(items.length > 0 ? items : [file], undefined, undefined, false, false);
    const tables = await runner.run(request, target);
    // The task view has the results by release itself.
    if (!target.dryRun && !given) await showTables(tables);
  }

  const sources = workspace.createFileSystemWatcher("**/*.py", false, false, true);
  const deletions = workspace.createFileSystemWatcher("**", true, true, false);
  const configuration = workspace.createFileSystemWatcher("**/{npukit,pyproject}.toml");
  return [
    controller,
    sources,
    deletions,
    configuration,
    sources.onDidCreate((uri) => isListed && fileChanged(uri)),
    sources.onDidChange((uri) => isListed && fileChanged(uri)),
    deletions.onDidDelete((uri) => tree.removeBelow(uri)),
    configuration.onDidCreate(reconfigure),
    configuration.onDidChange(reconfigure),
    configuration.onDidDelete(reconfigure),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("npukit") && reconfigure()),
    workspace.onDidChangeWorkspaceFolders(reconfigure),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      const file = contentChanges.length > 0 ? tree.fileAt(document.uri) : undefined;
      if (file) controller.invalidateTestResults(file);
    }),
    server.client.onDidChangeState(({ newState }) => newState === State.Running && reconfigure()),
    server.onDidCheck((uri) => {
      fileChanged(uri);
      soon("profiles", updateProfiles);
    }),
    registerDebugger(),
    editorCommand("dryRun", ({ document }, _, given) => runFile(document, { environments: [], dryRun: true }, given)),
    editorCommand("runEverywhere", ({ document }, _, given) => runFile(document, { environments: [] }, given)),
  ];
}
