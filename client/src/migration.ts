import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import {
  commands,
  Diagnostic,
  DiagnosticSeverity,
  Disposable,
  languages,
  type QuickPickItem,
  TabInputTextDiff,
  Uri,
  window,
  workspace,
} from "vscode";
import type * as lsp from "vscode-languageclient/node";
import type { Migration, Params } from "../../server/src/protocol";
import { pickApi } from "./api-picker";
import { checkoutOf } from "./checkouts";
import { showProblems } from "./checks";
import {
  answered,
  asText,
  command,
  editorCommand,
  offer,
  saveForRun,
  showFailure,
  taskCommand,
  tell,
} from "./commands";
import { applyDocumentEdit, asRange, outdated } from "./edits";
import { counted, say } from "./language";
import { applyPatchFirst } from "./patches";
import { editorPython } from "./python";
import type { Server } from "./server";
import { ToDoList } from "./to-do-list";

const scheme = "npukit-migration";

/** What the tab of a preview shows after a reload. */
const expired = say("# This preview has expired. Migrate the file again.\n", "# 此预览已失效。请重新迁移该文件。\n");

type Options = Omit<Params<"npukit/migrate">, "uri">;

const ways: (QuickPickItem & { options: Options })[] = [
  {
    label: say("Rewrite CUDA as NPU", "把 CUDA 改写为 NPU"),
    detail: say(
      "Devices, guards and test decorators. What reviewers prefer.",
      "改写设备、守卫条件与测试装饰器。评审者更倾向这种做法。",
    ),
    options: { strategy: "explicit", moveTensors: false },
  },
  {
    label: say("Rewrite CUDA, and move CPU tests' tensors", "改写 CUDA，并移动 CPU 测试的张量"),
    detail: say("lengths and batch_sizes stay on the CPU.", "lengths 与 batch_sizes 仍留在 CPU 上。"),
    options: { strategy: "explicit", moveTensors: true },
  },
  {
    label: say("Rewrite CUDA, and verify by a dry run", "改写 CUDA，并通过模拟运行验证"),
    detail: say(
      "Runs the file on a stand-in device, and puts back a test that fails.",
      "在替身设备上运行此文件，并还原失败的测试。",
    ),
    options: { strategy: "explicit", moveTensors: false, verify: true },
  },
  {
    label: say("Move every test that a dry run proves", "移动所有经模拟运行证实的测试"),
    detail: say(
      "Rewrites CUDA, and keeps a move if the test then passes on the stand-in.",
      "改写 CUDA；测试在替身设备上通过时才保留对张量的移动。",
    ),
    options: { strategy: "explicit", moveTensors: true, verify: true },
  },
  {
    label: say("Import transfer_to_npu", "导入 transfer_to_npu"),
    detail: say("Rewrites only what the import leaves wrong.", "只改写导入之后仍然有误的地方。"),
    options: { strategy: "transfer", moveTensors: false },
  },
  {
    label: say("Import transfer_to_npu, and move CPU tests' tensors", "导入 transfer_to_npu，并移动 CPU 测试的张量"),
    detail: say("lengths and batch_sizes stay on the CPU.", "lengths 与 batch_sizes 仍留在 CPU 上。"),
    options: { strategy: "transfer", moveTensors: true },
  },
];

const proofs: (QuickPickItem & { verify: boolean })[] = [
  {
    label: say("Verify by a dry run", "通过模拟运行验证"),
    detail: say(
      "Keeps the smallest change with which the API runs on the stand-in.",
      "保留能让该 API 在替身设备上运行的最小改动。",
    ),
    verify: true,
  },
  {
    label: say("Run nothing", "不运行任何代码"),
    detail: say("Needs no Python, and knows fewer ways.", "不需要 Python，但可用的改法较少。"),
    verify: false,
  },
];

function leftIn({ leftovers: { length } }: Migration): string {
  return length === 0
    ? say("Nothing is left to do by hand.", "没有需要手动处理的地方。")
    : say(
        `${counted(length, "place")} left to do by hand: see Problems.`,
        `还有 ${length} 处需要手动处理，见“问题”面板。`,
      );
}

function summaryOf(migration: Migration): string {
  const [{ proof }, left] = [migration, leftIn(migration)];
  return proof ? `${proof} ${say("Problems lists each test.", "“问题”面板列出了每个测试。")} ${left}` : left;
}

interface Preview {
  readonly migration: Migration;
  /** Works it out anew, if the file has changed since. */
  readonly again: () => Promise<void>;
}

/** Migration with a preview: the diff opens first, and what is left over is listed in the Problems panel. */
export function migrationCommands(server: Server): Disposable {
  /** By the preview's URI. */
  const previews = new Map<string, Preview>();
  const leftovers = new ToDoList("npukit-migration");

  /** On the file itself, the checks list their own findings, and keep them up to date. */
  async function listLeftovers(uri: Uri, migration: Migration, before?: string): Promise<void> {
    const isPreview = uri.scheme === scheme;
    const entry = (range: lsp.Range, message: string, source: string, code?: string): Diagnostic =>
      Object.assign(new Diagnostic(asRange(range), message, DiagnosticSeverity.Information), { source, code });
    const proved = isPreview || migration.edits.length === 0 ? migration.proved : [];
    const entries = [
      ...proved.map(({ range, message }) => entry(range, message, say("npukit: dry run", "npukit：模拟运行"))),
      ...migration.leftovers
        .filter(({ isFinding }) => isPreview || !isFinding)
        .map(({ range, rule, reason }) => entry(range, reason, say("npukit: not migrated", "npukit：未迁移"), rule)),
    ];
    leftovers.set(uri, migration.text, entries, before);
    if (migration.leftovers.length + proved.length > 0) await showProblems();
  }

  async function migrate(original: Uri, options: Options): Promise<void> {
    const request = { uri: original.toString(), ...options };
    // The file's own text is sent, but its helpers are read from the disk.
    if (options.verify) await saveForRun();
    const migration = options.verify
      ? await server.askAtLength(say("Verifying on the stand-in", "正在替身设备上验证"), "npukit/migrate", {
          ...request,
          editorPython: await editorPython(original),
        })
      : await server.ask("npukit/migrate", request);
    if (migration.edits.length === 0) {
      await listLeftovers(original, migration);
      return tell(`${say("There is nothing to rewrite.", "没有可改写的内容。")} ${summaryOf(migration)}`);
    }
    await preview(migration, summaryOf(migration), () => migrate(original, options));
  }

  async function adapt(name: string, folder: string, verify: boolean): Promise<void> {
    // PyTorch's tests are searched on the disk.
    await saveForRun();
    const adapting = say(`npukit: adapting a test of ${name}`, `npukit：正在适配 ${name} 的测试`);
    const request = { name, folder, verify, editorPython: await editorPython(Uri.file(folder)) };
    const { summary, uri, change } = await server.askAtLength(adapting, "npukit/adapt", request);
    if (uri === undefined) {
      await offer(summary, say("New Test for API", "为 API 新建测试"));
      return commands.executeCommand("npukit.newTest", undefined, { given: { apis: [name] } });
    }
    if (await applyPatchFirst(server, Uri.parse(uri))) return adapt(name, folder, verify);
    if (!change) return tell(summary);
    const document = await workspace.openTextDocument(Uri.parse(uri));
    // VS Code gives a file's lines one kind of ending.
    if (document.getText().replaceAll("\r", "") !== change.before.replaceAll("\r", "")) throw outdated();
    const migration = { ...change.migration, uri: document.uri.toString(), version: document.version };
    await preview(migration, `${summary} ${leftIn(migration)}`, () => adapt(name, folder, verify));
  }

  async function preview(migration: Migration, summary: string, again: Preview["again"]): Promise<void> {
    const original = Uri.parse(migration.uri);
    const name = posix.basename(original.path);
    // The Problems panel shows the folder, which tells the preview from the file.
    const uri = Uri.from({ scheme, path: `${say("after migration", "迁移后")}/${name}`, query: randomUUID() });
    previews.set(uri.toString(), { migration, again });
    await languages.setTextDocumentLanguage(await workspace.openTextDocument(uri), "python");
    await listLeftovers(uri, migration);
    await commands.executeCommand("vscode.diff", original, uri, say(`${name} (migration)`, `${name}（迁移预览）`));
    const [apply, discard] = [say("Apply", "应用"), say("Discard", "放弃")];
    const question = `${say("Apply this migration?", "应用此迁移吗？")} ${summary}`;
    // Not awaited: the button above the diff answers too.
    void window
      .showInformationMessage(asText(question), apply, discard)
      .then((pressed) => (pressed === apply ? accept(uri) : pressed ? close(uri) : undefined))
      .then(undefined, showFailure);
  }

  async function accept(uri: Uri | undefined): Promise<void> {
    const { migration, again } = previews.get(String(uri)) ?? {};
    if (!uri || !migration || !again) return tell(say("That preview is closed.", "该预览已关闭。"));
    const original = Uri.parse(migration.uri);
    const before = (await workspace.openTextDocument(original)).getText();
    const isApplied = await applyDocumentEdit(migration).then(
      () => true,
      () => false,
    );
    if (isApplied) await listLeftovers(original, migration, before);
    // Shown first, or closing the only view of an edited file would ask to save it.
    await window.showTextDocument(original, { preview: false });
    await close(uri);
    if (isApplied) return;
    await offer(outdated().message, say("Migrate Again", "重新迁移"));
    await again();
  }

  async function close(uri: Uri): Promise<void> {
    forget(uri);
    const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
    await window.tabGroups.close(
      tabs.filter(({ input }) => input instanceof TabInputTextDiff && input.modified.toString() === uri.toString()),
    );
  }

  function forget(uri: Uri): void {
    if (!previews.delete(uri.toString())) return;
    leftovers.delete(uri);
    // An extension cannot take its question back, only out of sight.
    void commands.executeCommand("notifications.hideToasts");
  }

  return Disposable.from(
    leftovers,
    workspace.registerTextDocumentContentProvider(scheme, {
      provideTextDocumentContent: (uri: Uri) => previews.get(uri.toString())?.migration.text ?? expired,
    }),
    window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) if (input instanceof TabInputTextDiff) forget(input.modified);
    }),
    editorCommand("migrate", async ({ document }) => {
      await applyPatchFirst(server, document.uri);
      const offered = ways.filter(({ options }) => !options.verify || (workspace.isTrusted && !document.isUntitled));
      const { options } = await answered(
        window.showQuickPick(offered, { title: say("Migrate to the NPU", "迁移到 NPU") }),
      );
      await migrate(document.uri, options);
    }),
    taskCommand("adaptTest", async ([given]) => {
      const title = say("Adapt PyTorch's Test", "适配 PyTorch 的测试");
      const name = given ?? (await pickApi(server, title, "torch.Tensor.cdouble"));
      const folder = await checkoutOf(server, "upstream");
      const verify = workspace.isTrusted && (await answered(window.showQuickPick(proofs, { title }))).verify;
      await adapt(name, folder, verify);
    }),
    command("applyMigration", (uri?: Uri) => accept(uri ?? window.activeTextEditor?.document.uri)),
  );
}
