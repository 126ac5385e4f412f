import { type Command, Disposable, LanguageStatusSeverity, languages, window } from "vscode";
import type { FileStatus } from "../../server/src/protocol";
import { say } from "./language";
import { documentSelector, type Server } from "./server";

type State = FileStatus["state"] | "stopped";

const labels: Readonly<Record<State, string>> = {
  transfer: say("npukit: transfer_to_npu is in force", "npukit：transfer_to_npu 已生效"),
  "no-transfer": say("npukit: transfer_to_npu is not in force", "npukit：transfer_to_npu 未生效"),
  "not-a-test": say("npukit: not checked", "npukit：未检查"),
  off: say("npukit: off", "npukit：已关闭"),
  failed: say("npukit: cannot check this file", "npukit：无法检查此文件"),
  stopped: say("npukit: the server has stopped", "npukit：服务器已停止"),
};

function remedyFor(state: State, uri: string): Command {
  if (state === "off") return { title: say("Turn On", "开启"), command: "npukit.turnOn", arguments: [uri] };
  if (state === "stopped") return { title: say("Restart", "重启"), command: "npukit.restart" };
  return { title: say("Show Logs", "显示日志"), command: "npukit.showLogs" };
}

/** The language status item, which follows the active editor. */
export function showStatus(server: Server): Disposable {
  const item = languages.createLanguageStatusItem("npukit.status", documentSelector);
  item.name = "npukit";
  item.text = "npukit";
  let latest = 0;

  async function update(): Promise<void> {
    const document = window.activeTextEditor?.document;
    if (!document || !server.follows(document)) return;
    const uri = document.uri.toString();
    const turn = ++latest;
    const { state, detail } = await server.ask("npukit/status", { uri }).catch((error: Error) => ({
      state: server.isStopped ? ("stopped" as const) : ("failed" as const),
      detail: error.message,
    }));
    if (turn !== latest) return;
    item.text = labels[state];
    item.detail = detail;
    item.severity = ["failed", "stopped"].includes(state)
      ? LanguageStatusSeverity.Error
      : LanguageStatusSeverity.Information;
    item.command = remedyFor(state, uri);
  }

  return Disposable.from(
    item,
    window.onDidChangeActiveTextEditor(update),
    server.onDidCheck((uri) => uri.toString() === window.activeTextEditor?.document.uri.toString() && update()),
    server.client.onDidChangeState(() => server.isStopped && update()),
  );
}
