import { type QuickPickItem, window } from "vscode";
import { answered } from "./commands";
import { say } from "./language";
import type { Server } from "./server";

/** Nobody reads a new list and picks from it in less. */
const settleMs = 300;

/** Lets the user choose an API, starting from the one at the cursor. A name that npukit does not know can be typed. */
export async function pickApi(server: Server, title: string, placeholder: string): Promise<string> {
  const editor = window.activeTextEditor;
  const cursor =
    editor?.document.languageId === "python" && server.follows(editor.document) ? server.cursorOf(editor) : {};
  const { names, atCursor } = await server.ask("npukit/apiNames", cursor);
  const picker = window.createQuickPick();
  let listedAt = 0;

  function list(): void {
    const typed = picker.value.trim();
    const near = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
    // The shortest is most often the one that is meant: torch.abs before torch.Tensor.absolute_.
    // Of two that differ only in case, as torch.tensor and torch.Tensor do, it is the one that was typed.
    const items: QuickPickItem[] = near
      .sort((a, b) => a.length - b.length || Number(b.includes(typed)) - Number(a.includes(typed)))
      .slice(0, 200)
      .map((label) => ({ label }));
    const asTyped = { label: typed, description: say("as typed", "按输入内容") };
    // `F.silu` is the server's to resolve, and must not become a name that happens to end in "f.silu".
    const startsAPart = near.some((name) => `.${name}`.toLowerCase().includes(`.${typed.toLowerCase()}`));
    if (typed !== "" && !names.includes(typed))
      items.splice(startsAPart || !typed.includes(".") ? items.length : 0, 0, asTyped);
    picker.items = items;
    picker.activeItems = items.slice(0, 1);
    listedAt = performance.now();
  }

  Object.assign(picker, { title, placeholder, value: atCursor ?? "" });
  list();
  picker.onDidChangeValue(list);
  const chosen = new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => {
      // Enter may come before the list has caught up with the typing.
      const typed = picker.value.trim();
      const label = picker.selectedItems[0]?.label;
      // A pick of the other case is meant only if the list was there to pick from.
      const isStale = names.includes(typed) && performance.now() - listedAt < settleMs;
      resolve(!isStale && label?.toLowerCase().includes(typed.toLowerCase()) ? label : typed);
    });
    picker.onDidHide(() => resolve(undefined));
  });
  picker.show();
  return answered(chosen.finally(() => picker.dispose()));
}
