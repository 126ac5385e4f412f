import { ThemeColor, ThemeIcon, TreeItem, TreeItemCollapsibleState, Uri } from "vscode";
import type { TaskAction, TaskStep } from "../../../server/src/protocol";
import { say } from "../language";

const looks: Readonly<Record<TaskStep["state"], { icon: string; color?: string; word: string }>> = {
  done: { icon: "pass-filled", color: "testing.iconPassed", word: say("done", "已完成") },
  todo: { icon: "circle-large-outline", word: say("to do", "待完成") },
  attention: { icon: "warning", color: "list.warningForeground", word: say("needs attention", "需要处理") },
  failed: { icon: "error", color: "testing.iconFailed", word: say("failed", "失败") },
  waiting: { icon: "circle-large-outline", color: "disabledForeground", word: say("waiting", "等待中") },
  needless: { icon: "dash", color: "disabledForeground", word: say("not needed", "无需处理") },
  busy: { icon: "loading~spin", word: say("working", "进行中") },
};

export type Row = TreeItem & { readonly children?: readonly Row[] };

/** A step that is still to be done is open, with its buttons in sight. */
export function rowOf(step: TaskStep, parentId: string): Row {
  const { title, state, detail, more, parts, actions } = step;
  const { icon, color, word } = looks[state];
  const isOpen = state !== "done";
  // VS Code remembers by the id whether a row is open, and the default must apply again when the state changes.
  const id = `${parentId}/${step.id}/${state}`;
  const children = [...parts.map((part) => rowOf(part, id)), ...actions.map((action) => buttonOf(action, id))];
  const { None, Expanded, Collapsed } = TreeItemCollapsibleState;
  return Object.assign(new TreeItem(title, children.length === 0 ? None : isOpen ? Expanded : Collapsed), {
    id,
    children,
    description: detail,
    tooltip: [`${title} (${word})`, detail, more].filter(Boolean).join("\n"),
    iconPath: new ThemeIcon(icon, color === undefined ? undefined : new ThemeColor(color)),
    accessibilityInformation: { label: `${title}, ${word}, ${detail}` },
  });
}

function buttonOf({ title, command, uri, given }: TaskAction, parentId: string): Row {
  return Object.assign(new TreeItem(title), {
    id: `${parentId}/${command}`,
    iconPath: new ThemeIcon("play", new ThemeColor("textLink.foreground")),
    command: { title, command, arguments: [uri && Uri.parse(uri), { given }] },
  });
}
