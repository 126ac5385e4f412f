import { posix } from "node:path";
import {
  commands,
  Diagnostic,
  DiagnosticSeverity,
  Disposable,
  languages,
  ProgressLocation,
  type QuickPickItem,
  Range,
  TabInputTextDiff,
  TextDocumentChangeReason,
  type TextDocumentContentChangeEvent,
  Uri,
  window,
  workspace,
} from "vscode";
import type { Migration, Params } from "../../server/src/protocol";
import { showProblems } from "./checks";
import { answered, command, editorCommand, offer, tell } from "./commands";
import { applyDocumentEdit, asRange, outdated } from "./edits";
import { counted, say } from "./language";
import { editorPython } from "./python";
import type { Server } from "./server";

const scheme = "npukit-migration";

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

function summaryOf({ leftovers: { length }, proof }: Migration): string {
  const left =
    length === 0
      ? say("Nothing is left to do by hand.", "没有需要手动处理的地方。")
      : say(
          `${counted(length, "place")} left to do by hand: see Problems.`,
          `还有 ${length} 处需要手动处理，见“问题”面板。`,
        );
  return proof ? `${proof} ${left}` : left;
}

interface Preview {
  readonly migration: Migration;
  readonly options: Options;
  /** Takes its notification away. */
  readonly dismiss: () => void;
}

/** Migration with a preview: the diff opens first, and what is left over is listed in the Problems panel. */
export function migrationCommands(server: Server): Disposable {
  /** By the preview's URI. */
  const previews = new Map<string, Preview>();
  const leftovers = languages.createDiagnosticCollection("npukit-migration");
  let count = 0;

  /** On the file itself, the checks list their own findings, and keep them up to date. */
  async function listLeftovers(uri: Uri, migration: Migration, isChecked: boolean): Promise<void> {
    const diagnostics = migration.leftovers
      .filter(({ isFinding }) => !(isChecked && isFinding))
      .map(({ range, rule, reason }) =>
        Object.assign(new Diagnostic(asRange(range), reason, DiagnosticSeverity.Information), {
          source: say("npukit: not migrated", "npukit：未迁移"),
          code: rule,
        }),
      );
    leftovers.set(uri, diagnostics);
    if (migration.leftovers.length > 0) await showProblems();
  }

  async function preview(original: Uri, options: Options): Promise<void> {
    const request = { uri: original.toString(), ...options };
    const migration = options.verify
      ? await server.askAtLength(say("Verifying on the stand-in", "正在替身设备上验证"), "npukit/migrate", {
          ...request,
          editorPython: await editorPython(original),
        })
      : await server.ask("npukit/migrate", request);
    if (migration.edits.length === 0) {
      await listLeftovers(original, migration, true);
      return tell(`${say("There is nothing to rewrite.", "没有可改写的内容。")} ${summaryOf(migration)}`);
    }
    const name = posix.basename(original.path);
    // The Problems panel shows the folder, which tells the preview from the file.
    const uri = Uri.from({ scheme, path: `${say("after migration", "迁移后")}/${name}`, query: String(++count) });
    const dismissed = new Promise<void>((dismiss) => previews.set(uri.toString(), { migration, options, dismiss }));
    await languages.setTextDocumentLanguage(await workspace.openTextDocument(uri), "python");
    await listLeftovers(uri, migration, false);
    await commands.executeCommand("vscode.diff", original, uri, say(`${name} (migration)`, `${name}（迁移预览）`));
    // Only a progress notification can be taken away again, and its one button cancels, so Apply is a link.
    const link = `command:npukit.applyMigration?${encodeURIComponent(JSON.stringify([uri.query]))}`;
    const title = `${say("Apply this migration?", "应用此迁移吗？")} ${summaryOf(migration)} [${say("Apply", "应用")}](${link})`;
    void window.withProgress({ location: ProgressLocation.Notification, title, cancellable: true }, (_, token) => {
      token.onCancellationRequested(() => close(uri));
      return dismissed;
    });
  }

  /** Takes a preview's URI, or its number. */
  async function accept(given: Uri | string | undefined): Promise<void> {
    const uri =
      typeof given === "string"
        ? [...previews.keys()].map((key) => Uri.parse(key)).find(({ query }) => query === given)
        : given;
    const { migration, options } = previews.get(String(uri)) ?? {};
    if (!uri || !migration || !options) return;
    const original = Uri.parse(migration.uri);
    const isApplied = await applyDocumentEdit(migration).then(
      () => true,
      () => false,
    );
    if (isApplied) await listLeftovers(original, migration, true);
    // Shown first, or closing the only view of an edited file would ask to save it.
    await window.showTextDocument(original, { preview: false });
    await close(uri);
    if (isApplied) return;
    await offer(outdated().message, say("Migrate Again", "重新迁移"));
    await preview(original, options);
  }

  async function close(uri: Uri): Promise<void> {
    forget(uri);
    const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
    await window.tabGroups.close(
      tabs.filter(({ input }) => input instanceof TabInputTextDiff && input.modified.toString() === uri.toString()),
    );
  }

  function forget(uri: Uri): void {
    const known = previews.get(uri.toString());
    if (!known) return;
    known.dismiss();
    previews.delete(uri.toString());
    leftovers.delete(uri);
  }

  return Disposable.from(
    leftovers,
    workspace.registerTextDocumentContentProvider(scheme, {
      provideTextDocumentContent: (uri: Uri) => previews.get(uri.toString())?.migration.text,
    }),
    window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) if (input instanceof TabInputTextDiff) forget(input.modified);
    }),
    workspace.onDidChangeTextDocument(({ document: { uri }, contentChanges, reason }) => {
      if (contentChanges.length === 0 || !leftovers.has(uri)) return;
      // An undo may take the whole migration back, and then the list is of another text.
      const kept = reason === TextDocumentChangeReason.Undo ? [] : (leftovers.get(uri) ?? []);
      leftovers.set(uri, contentChanges.reduce(followed, kept));
    }),
    workspace.onDidCloseTextDocument(({ uri }) => leftovers.delete(uri)),
    editorCommand("migrate", async ({ document }) => {
      const offered = ways.filter(({ options }) => !options.verify || (workspace.isTrusted && !document.isUntitled));
      const { options } = await answered(
        window.showQuickPick(offered, { title: say("Migrate to the NPU", "迁移到 NPU") }),
      );
      await preview(document.uri, options);
    }),
    command("applyMigration", (uri?: Uri | string) => accept(uri ?? window.activeTextEditor?.document.uri)),
  );
}

/** The list after an edit: an entry moves with its line, and goes once that line is edited. */
export function followed(list: readonly Diagnostic[], { range, text }: TextDocumentContentChangeEvent): Diagnostic[] {
  const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
  const endsAtLineStart =
    range.end.character === 0 && (text === "" ? range.start.character === 0 : text.endsWith("\n"));
  return list.flatMap((each) => {
    const { start, end } = each.range;
    if (end.line < range.start.line) return [each];
    if (start.line < range.end.line + (endsAtLineStart ? 0 : 1)) return [];
    return [Object.assign(each, { range: new Range(start.translate(added), end.translate(added)) })];
  });
}
