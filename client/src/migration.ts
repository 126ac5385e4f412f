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
import type { Migration, Params } from "../../server/src/protocol";
import { showProblems } from "./checks";
import { answered, command, editorCommand, tell } from "./commands";
import { applyDocumentEdit, asRange } from "./edits";
import { counted, say } from "./language";
import type { Server } from "./server";

const scheme = "npukit-migration";

const ways: (QuickPickItem & { options: Omit<Params<"npukit/migrate">, "uri"> })[] = [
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

function leftoversNote({ leftovers: { length } }: Migration): string {
  if (length === 0) return say("Nothing is left to do by hand.", "没有需要手动处理的地方。");
  return say(
    `${counted(length, "place")} left to do by hand: see Problems.`,
    `还有 ${length} 处需要手动处理，见“问题”面板。`,
  );
}

/** Migration with a preview: the diff opens first, and what is left over is listed in the Problems panel. */
export function migrationCommands(server: Server): Disposable {
  /** By the preview's URI. */
  const previews = new Map<string, Migration>();
  const leftovers = languages.createDiagnosticCollection("npukit-migration");
  let count = 0;

  async function listLeftovers(uri: Uri, migration: Migration): Promise<void> {
    const diagnostics = migration.leftovers.map(({ range, rule, reason }) =>
      Object.assign(new Diagnostic(asRange(range), reason, DiagnosticSeverity.Information), {
        source: say("npukit: not migrated", "npukit：未迁移"),
        code: rule,
      }),
    );
    leftovers.set(uri, diagnostics);
    if (diagnostics.length > 0) await showProblems();
  }

  async function preview(original: Uri): Promise<void> {
    const { options } = await answered(window.showQuickPick(ways, { title: say("Migrate to the NPU", "迁移到 NPU") }));
    const migration = await server.ask("npukit/migrate", { uri: original.toString(), ...options });
    if (migration.edits.length === 0) {
      await listLeftovers(original, migration);
      return tell(`${say("There is nothing to rewrite.", "没有可改写的内容。")} ${leftoversNote(migration)}`);
    }
    const name = posix.basename(original.path);
    // The Problems panel shows the folder, which tells the preview from the file.
    const uri = Uri.from({ scheme, path: `${say("after migration", "迁移后")}/${name}`, query: String(++count) });
    previews.set(uri.toString(), migration);
    await languages.setTextDocumentLanguage(await workspace.openTextDocument(uri), "python");
    await listLeftovers(uri, migration);
    await commands.executeCommand("vscode.diff", original, uri, say(`${name} (migration)`, `${name}（迁移预览）`));
    const apply = say("Apply", "应用");
    const question = `${say("Apply this migration?", "应用此迁移吗？")} ${leftoversNote(migration)}`;
    const choice = await window.showInformationMessage(question, apply, say("Discard", "放弃"));
    if (choice) await (choice === apply ? accept(uri) : close(uri));
  }

  async function accept(uri: Uri | undefined): Promise<void> {
    const migration = previews.get(String(uri));
    if (!uri || !migration) return;
    await applyDocumentEdit(migration);
    const original = Uri.parse(migration.uri);
    await listLeftovers(original, migration);
    // Shown first, or closing the only view of an edited file would ask to save it.
    await window.showTextDocument(original, { preview: false });
    await close(uri);
  }

  async function close(uri: Uri): Promise<void> {
    forget(uri);
    const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
    await window.tabGroups.close(
      tabs.filter(({ input }) => input instanceof TabInputTextDiff && input.modified.toString() === uri.toString()),
    );
  }

  function forget(uri: Uri): void {
    previews.delete(uri.toString());
    leftovers.delete(uri);
  }

  return Disposable.from(
    leftovers,
    workspace.registerTextDocumentContentProvider(scheme, {
      provideTextDocumentContent: (uri: Uri) => previews.get(uri.toString())?.text,
    }),
    window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) if (input instanceof TabInputTextDiff) forget(input.modified);
    }),
    // The list does not follow edits, so it must not outlive the work on them.
    workspace.onDidSaveTextDocument(({ uri }) => leftovers.delete(uri)),
    workspace.onDidCloseTextDocument(({ uri }) => leftovers.delete(uri)),
    editorCommand("migrate", ({ document }) => preview(document.uri)),
    command("applyMigration", (uri?: Uri) => accept(uri ?? window.activeTextEditor?.document.uri)),
  );
}
