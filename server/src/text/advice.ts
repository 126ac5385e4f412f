import { type Localized, say } from "./localized";

let isEditor = false;

/** The language server calls this as it starts. A process has one front end. */
export function adviseForEditor(): void {
  isEditor = true;
}

/** How to mend something: a terminal's user is told of flags, and an editor's of settings and commands. */
export function advice(terminal: Localized, editor: Localized): Localized {
  // Chosen when it is read, since a module's constants are made before the server starts.
  return {
    get en(): string {
      return (isEditor ? editor : terminal).en;
    },
    get zh(): string {
      return (isEditor ? editor : terminal).zh;
    },
  };
}

/** The extension puts a button on each message that names this command. */
export function nameAPython(): Localized {
  return advice(
    say(
      "Name one that has PyTorch with --python or the `python` setting.",
      "请用 --python 或 `python` 设置指定装有 PyTorch 的 Python。",
    ),
    say("Use Choose Python to pick one that has PyTorch.", "请用“选择 Python”指定装有 PyTorch 的 Python。"),
  );
}
